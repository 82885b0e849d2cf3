/* Keeps a hold's sockets outside the job, which may close its descriptors or pass them on. */

#include "keeper.h"

#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

/* Whoever looks at a hold has learnt all by connecting. */
static void
turn_away (int listener)
{
  int fd = accept (listener, NULL, NULL);

  if (fd >= 0)
    close (fd);
}

static void
keep (Loop *loop, GpuPipe *caller, const int *sockets, guint count)
{
  gboolean connected = TRUE;
  char byte;

  for (;;)
    {
      gpu_wait_add_fd (loop_get_wait (loop), connected ? caller->fd : -1, G_IO_IN);
      for (guint i = 0; i < count; i++)
        gpu_wait_add_fd (loop_get_wait (loop), sockets[i], G_IO_IN);
      if (!loop_wait_while_caller_lives (loop))
        return;

      /* The pipe closes when the caller becomes the job, and that releases nothing. */
      if (loop_is_ready (loop, caller->fd))
        {
          if (recv (caller->fd, &byte, 1, MSG_DONTWAIT) > 0)
            return;
          connected = FALSE;
        }

      for (guint i = 0; i < count; i++)
        if (loop_is_ready (loop, sockets[i]))
          turn_away (sockets[i]);
    }
}

void
keeper_run (Loop *loop, GpuPipe *caller, guint count)
{
  g_autofree int *sockets = g_new (int, count);

  /* A service manager signals all of a job's processes, and the job may take its time to end. */
  signal (SIGTERM, SIG_IGN);
  signal (SIGINT, SIG_IGN);
  signal (SIGHUP, SIG_IGN);
  signal (SIGUSR1, SIG_IGN);
  signal (SIGUSR2, SIG_IGN);

  for (guint i = 0; i < count; i++)
    if (!gpu_pipe_take_over (caller->fd, &sockets[i]) || sockets[i] < 0)
      return;

  if (gpu_pipe_send (caller, GPU_FRAME_KEPT, 0, NULL, 0))
    keep (loop, caller, sockets, count);

  /* Before the pipe, whose closing tells the caller that the devices are free. */
  for (guint i = 0; i < count; i++)
    close (sockets[i]);
}
