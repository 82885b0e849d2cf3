/* The probe loads the drivers, so that the library's caller need not. It talks on descriptor 3.
 *
 *   gpudev-probe GREETING scan APIS TIMEOUT HINT...
 *   gpudev-probe GREETING monitor
 *   gpudev-probe GREETING monitor-host     for a caller in Flatpak's sandbox, from outside it
 *   gpudev-probe GREETING keep COUNT
 *
 * The process that the library starts is the launcher, which forks the supervisor and leaves. The
 * supervisor touches no driver: its workers do. It enforces the deadlines, reports a worker that
 * crashes or hangs, and exits when the caller does, which it learns through a pidfd.
 *
 *   the caller     supervisor              workers
 *   a scan ------- one for the scan ------ one for each driver
 *                  one for all monitors    (starts them, and watches their timers)
 *   monitor A --+------------------------- NVML: a station for each card
 *   monitor B --+
 *   monitor C ---------------------------- the kernel's files: a station for each card
 *
 * gpu-pipe-private.h lists the messages. The greeting compares the pipe's format and the tables, so
 * a running program keeps monitoring through an upgrade that changes neither. */

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "keeper.h"
#include "scan.h"
#include "server.h"
#include "util/gpu-proc-private.h"

constexpr int EXIT_USAGE = 2;

static void
greet (GpuPipe *caller)
{
  pid_t pid = getpid ();

  gpu_pipe_put (caller, GPU_FRAME_HELLO, 0, GPU_PIPE_GREETING, strlen (GPU_PIPE_GREETING));
  gpu_pipe_send (caller, GPU_FRAME_PID, 0, &pid, sizeof pid);
}

static void
become_supervisor (Loop *loop)
{
  struct rlimit limit;

  /* The library reaps the launcher at once, so the application's wait() meets no stranger. */
  pid_t child = fork ();

  if (child != 0)
    _exit (child < 0 ? EXIT_FAILURE : EXIT_SUCCESS);

  signal (SIGPIPE, SIG_IGN);
  setrlimit (RLIMIT_CORE, &(struct rlimit){ 0, 0 });
  if (getrlimit (RLIMIT_NOFILE, &limit) == 0)
    setrlimit (RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
  loop_adopt_children (loop);

  /* If something has stopped this process, it goes on when the library calls or leaves. */
  loop_signal_on_input (GPU_PIPE_FD, getpid (), SIGCONT);
}

/* While the caller is the parent, its number can't have been reused. */
static Loop *
start_as_child (void)
{
  pid_t caller = getppid ();
  Loop *loop = loop_new (caller, gpu_proc_open_pidfd (caller));

  become_supervisor (loop);
  return loop;
}

/* The parent is Flatpak's session helper. The caller sends its own pidfd, and a lifeline by which
 * it kills this process, whose number means nothing to it. */
static Loop *
start_on_host (void)
{
  int caller, lifeline;
  Loop *loop;

  if (!gpu_pipe_take_over (GPU_PIPE_FD, &caller) || !gpu_pipe_take_over (GPU_PIPE_FD, &lifeline)
      || caller < 0 || lifeline < 0)
    _exit (EXIT_FAILURE);

  loop = loop_new (0, caller);
  become_supervisor (loop);
  loop_signal_on_input (lifeline, getpid (), SIGKILL);

  /* The helper interrupts the launcher's group when flatpak-spawn ends. */
  setsid ();
  return loop;
}

int
main (int argc, char **argv)
{
  GpuPipe caller;
  Loop *loop;

  if (argc < 3 || fcntl (GPU_PIPE_FD, F_GETFD) < 0)
    {
      g_printerr (GPU_PIPE_GREETING "\nThe gpudev library starts this program. Run gpudev.\n");
      return EXIT_USAGE;
    }

  /* A library of another version learns so from the greeting. Its other arguments mean nothing. */
  caller = gpu_pipe_open (GPU_PIPE_FD, FALSE);
  if (!g_str_equal (argv[1], GPU_PIPE_GREETING))
    {
      const GpuFrameHeader hello = { 0, GPU_FRAME_HELLO, 0 };

      _exit (write (GPU_PIPE_FD, &hello, sizeof hello) > 0 ? EXIT_USAGE : EXIT_FAILURE);
    }

  /* Lists of a card's processes leave out a probe by this name, which its file may not have. */
  prctl (PR_SET_NAME, "gpudev-probe");
  closefrom (GPU_PIPE_FD + 1);
  loop = g_str_equal (argv[2], "monitor-host") ? start_on_host () : start_as_child ();
  greet (&caller);

  if (g_str_has_prefix (argv[2], "monitor"))
    server_run (loop, &caller);
  else if (g_str_equal (argv[2], "keep"))
    keeper_run (loop, &caller, strtoul (argv[3], NULL, 10));
  else
    scan_run (loop, &caller, strtoul (argv[3], NULL, 10), g_ascii_strtoll (argv[4], NULL, 10),
              argv + 5);
  _exit (EXIT_SUCCESS);
}
