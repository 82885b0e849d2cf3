/* Takes the terminal, and gives it back as it was. */

#include "terminal.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

/* The alternate screen, the cursor, and wrapping at the edge. A signal may come within a frame. */
#define TAKE "\033[?1049h\033[?25l\033[?7l"
#define GIVE_BACK "\033[?2026l\033[0m\033[?7h\033[?25h\033[?1049l"

/* Those that stop or end the process, and that the main loop does not handle. */
static const int signals[] = { SIGTSTP, SIGQUIT, SIGABRT, SIGSEGV, SIGBUS,  SIGFPE,
                               SIGILL,  SIGTRAP, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU };

static struct termios saved;
static volatile sig_atomic_t has_keys, is_lent;

static void
send_text (const char *text)
{
  while (write (STDOUT_FILENO, text, strlen (text)) < 0 && errno == EINTR)
    continue;
}

static gboolean
is_in_foreground (int fd)
{
  pid_t foreground = tcgetpgrp (fd);

  return foreground <= 0 || foreground == getpgrp ();
}

static void
take (void)
{
  is_lent = FALSE;

  /* A job in the background would be stopped for touching the keyboard. */
  has_keys = is_in_foreground (STDIN_FILENO) && tcgetattr (STDIN_FILENO, &saved) == 0;
  if (has_keys)
    {
      struct termios keys = saved;

      keys.c_lflag &= ~(tcflag_t) (ICANON | ECHO);
      keys.c_cc[VMIN] = 1;
      keys.c_cc[VTIME] = 0;
      tcsetattr (STDIN_FILENO, TCSANOW, &keys);
    }
  send_text (TAKE);
}

static void
give_back (void)
{
  if (has_keys)
    tcsetattr (STDIN_FILENO, TCSANOW, &saved);
  if (!is_lent)
    send_text (GIVE_BACK);
  has_keys = FALSE;
  is_lent = TRUE;
}

static void
on_signal (int number)
{
  struct sigaction usual = { .sa_handler = SIG_DFL };
  struct sigaction ours;
  int code = errno;

  give_back ();
  sigaction (number, &usual, &ours);
  raise (number);

  /* It was stopped, and goes on. */
  sigaction (number, &ours, NULL);
  raise (SIGWINCH);
  errno = code;
}

static void
set_handlers (void (*handler) (int))
{
  struct sigaction action = { .sa_handler = handler, .sa_flags = SA_NODEFER | SA_RESTART };

  for (guint i = 0; i < G_N_ELEMENTS (signals); i++)
    sigaction (signals[i], &action, NULL);
}

void
cli_terminal_enter (void)
{
  take ();
  set_handlers (on_signal);
}

void
cli_terminal_leave (void)
{
  give_back ();
  set_handlers (SIG_DFL);
}

gboolean
cli_terminal_has_keys (void)
{
  return has_keys;
}

gboolean
cli_terminal_is_lent (void)
{
  return is_lent;
}

gboolean
cli_terminal_take_back (void)
{
  if (!is_lent || !is_in_foreground (STDOUT_FILENO))
    return FALSE;

  take ();
  return TRUE;
}

void
cli_terminal_get_size (guint *columns, guint *rows)
{
  struct winsize size = {};

  ioctl (STDOUT_FILENO, TIOCGWINSZ, &size);
  *columns = size.ws_col ?: 80;
  *rows = size.ws_row ?: 24;
}
