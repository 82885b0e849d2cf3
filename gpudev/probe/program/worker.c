#include "worker.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/gpu-text-private.h"

/* How much of what a driver prints is kept, from the end. */
constexpr int MAX_PRINTED = 65536;
/* How much of that goes into a problem's message. */
constexpr int MAX_QUOTED = 200;

static void
become_worker (pid_t supervisor, int pipe, int output, int lifeline)
{
  sigset_t none;

  /* A group of its own, so that what a driver starts is ended with it. */
  setpgid (0, 0);
  prctl (PR_SET_PDEATHSIG, SIGKILL);
  if (getppid () != supervisor)
    _exit (EXIT_FAILURE);

  sigemptyset (&none);
  sigprocmask (SIG_SETMASK, &none, NULL);
  dup2 (output, STDOUT_FILENO);
  dup2 (output, STDERR_FILENO);
  dup3 (pipe, GPU_PIPE_FD, O_CLOEXEC);
  dup3 (lifeline, GPU_PIPE_FD + 1, O_CLOEXEC);
  closefrom (GPU_PIPE_FD + 2);
  loop_signal_on_input (GPU_PIPE_FD + 1, -getpid (), SIGKILL);
  setvbuf (stdout, NULL, _IONBF, 0);
}

static void
close_if_open (int fd)
{
  int saved = errno;

  if (fd >= 0)
    close (fd);
  errno = saved;
}

Worker *
worker_start (void (*run) (gconstpointer data), gconstpointer data)
{
  int pipe[2], output[2] = { -1, -1 }, lifeline[2] = { -1, -1 };
  pid_t supervisor = getpid (), pid;
  Worker *self;

  if (!gpu_pipe_make_pair (pipe))
    return NULL;

  pid = pipe2 (output, O_CLOEXEC) == 0 && pipe2 (lifeline, O_CLOEXEC) == 0 ? fork () : -1;
  if (pid == 0)
    {
      become_worker (supervisor, pipe[1], output[1], lifeline[0]);
      run (data);

      /* The drivers' exit handlers are slow at best. */
      _exit (EXIT_SUCCESS);
    }

  close_if_open (pipe[1]);
  close_if_open (output[1]);
  close_if_open (lifeline[0]);
  if (pid < 0)
    {
      close_if_open (pipe[0]);
      close_if_open (output[0]);
      close_if_open (lifeline[1]);
      return NULL;
    }

  setpgid (pid, pid);
  fcntl (output[0], F_SETFL, O_NONBLOCK);
  self = g_new (Worker, 1);
  *self =
      (Worker){ pid, gpu_pipe_open (pipe[0], FALSE), output[0], g_byte_array_new (), lifeline[1] };
  return self;
}

void
worker_free (Worker *self)
{
  gpu_pipe_close (&self->pipe);
  close_if_open (self->output);
  close (self->lifeline);
  g_byte_array_unref (self->printed);
  g_free (self);
}

void
worker_read_output (Worker *self)
{
  /* A full pipe's worth and no more, since a driver may never stop. */
  guint8 chunk[MAX_PRINTED];
  gssize size = self->output >= 0 ? read (self->output, chunk, sizeof chunk) : -1;

  if (size > 0)
    g_byte_array_append (self->printed, chunk, size);
  if (self->printed->len > MAX_PRINTED)
    g_byte_array_remove_range (self->printed, 0, self->printed->len - MAX_PRINTED);

  if (size == 0)
    {
      close (self->output);
      self->output = -1;
    }
}

GStrv
worker_dup_printed_lines (Worker *self)
{
  g_autofree char *text = NULL;

  worker_read_output (self);
  text = gpu_text_from_bytes ((const char *) self->printed->data, self->printed->len);
  return g_strsplit (text, "\n", -1);
}

char *
worker_quote_last_line (Worker *self)
{
  g_auto (GStrv) lines = worker_dup_printed_lines (self);
  guint n_lines = g_strv_length (lines);

  if (n_lines == 0)
    return g_strdup ("");
  return g_strdup_printf (" It last printed “%.*s”.", MAX_QUOTED, lines[n_lines - 1]);
}

char *
worker_describe_end (Worker *self)
{
  siginfo_t info = {};

  if (waitid (P_PID, self->pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid == 0)
    return NULL;
  self->was_killed = info.si_code == CLD_KILLED && info.si_status == SIGKILL;
  if (info.si_code == CLD_EXITED)
    return g_strdup_printf ("ended its process with status %d", info.si_status);
  return g_strdup_printf ("crashed (%s)", strsignal (info.si_status));
}

void
worker_kill (const Worker *self)
{
  kill (-self->pid, SIGKILL);
}

static gboolean
has_ended (Worker *self)
{
  g_autofree char *end = worker_describe_end (self);

  return end != NULL;
}

void
worker_end_all (GPtrArray *workers, Loop *loop)
{
  gint64 deadline = g_get_monotonic_time () + WORKER_EXIT_LIMIT;
  pid_t reaped;

  for (guint i = 0; i < workers->len; i++)
    gpu_pipe_close (&((Worker *) workers->pdata[i])->pipe);

  for (guint i = 0; i < workers->len; i++)
    {
      while (!has_ended (workers->pdata[i]) && loop_wait_for_child (loop, deadline))
        continue;
      worker_kill (workers->pdata[i]);
    }

  deadline = g_get_monotonic_time () + WORKER_EXIT_LIMIT;
  while ((reaped = waitpid (-1, NULL, WNOHANG)) >= 0)
    if (reaped == 0 && !loop_wait_for_child (loop, deadline))
      break;
}
