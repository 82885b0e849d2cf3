#include "gpu-keeper-private.h"

#include <gio/gio.h>
#include <poll.h>
#include <sys/stat.h>

#include "util/gpu-deadline-private.h"
#include "util/gpu-interrupt-private.h"
#include "util/gpu-text-private.h"

constexpr int STOP_LIMIT_MS = 1000;

/* Takes the problem. */
static gboolean
fail (GpuRecord *problem, GError **error)
{
  g_autofree char *message =
      gpu_text_escape (gpu_record_get_pointer (problem, GPU_PROBLEM_ROW_MESSAGE));

  g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED, "The devices could not be held. %s", message);
  gpu_record_free (problem);
  return FALSE;
}

static gboolean
wait_until_kept (GpuProbe *keeper, GError **error)
{
  GpuPipe *pipe = gpu_probe_get_pipe (keeper);
  GpuDeadline deadline = gpu_deadline_start (g_get_monotonic_time (),
                                             gpu_probe_get_timeout (0, NULL) + GPU_PROBE_GRACE);
  g_auto (GpuWait) wait = gpu_wait_make ();

  do
    {
      GpuProbeState state = gpu_probe_check_greeting (keeper);
      GpuPipeStatus status = GPU_PIPE_WAITING;
      GpuFrame frame;

      if (state == GPU_PROBE_GREETED)
        status = gpu_pipe_receive (pipe, &frame);
      else if (state != GPU_PROBE_SILENT)
        return fail (gpu_probe_explain (state, 0), error);

      if (status == GPU_PIPE_FRAME && frame.type == GPU_FRAME_KEPT)
        return TRUE;
      if (status != GPU_PIPE_WAITING)
        return fail (gpu_probe_explain (GPU_PROBE_ENDED, 0), error);
      if (gpu_deadline_has_passed (&deadline, g_get_monotonic_time ()))
        return fail (gpu_probe_explain (GPU_PROBE_SILENT, 0), error);

      gpu_wait_reset (&wait);
      gpu_wait_add_fd (&wait, pipe->fd, G_IO_IN);
      gpu_wait_add_time (&wait, gpu_deadline_get_next_check (&deadline));
    }
  while (gpu_interrupt_wait (&wait, error));
  return FALSE;
}

GpuProbe *
gpu_keeper_start (const GArray *sockets, GError **error)
{
  g_autofree char *count = g_strdup_printf ("%u", sockets->len);
  GpuRecord *problem = NULL;
  GpuProbe *keeper = gpu_probe_start ((const char *[]){ "keep", count, NULL }, 0, &problem);

  if (keeper == NULL)
    {
      fail (problem, error);
      return NULL;
    }

  /* If one does not get through, the keeper does not answer, and the wait finds out why. */
  for (guint i = 0; i < sockets->len; i++)
    if (!gpu_pipe_hand_over (gpu_probe_get_pipe (keeper)->fd, g_array_index (sockets, int, i)))
      break;

  if (wait_until_kept (keeper, error))
    return keeper;

  gpu_keeper_stop (keeper);
  return NULL;
}

void
gpu_keeper_stop (GpuProbe *keeper)
{
  GpuPipe *pipe = gpu_probe_get_pipe (keeper);
  struct stat status;

  /* A daemon that has closed all its descriptors has another file under that number by now. */
  if (fstat (pipe->fd, &status) != 0 || status.st_ino != pipe->inode)
    pipe->fd = -1;
  else if (!gpu_probe_is_inherited (keeper))
    {
      gpu_pipe_send (pipe, GPU_FRAME_RELEASE, 0, NULL, 0);
      if (TEMP_FAILURE_RETRY (poll (&(struct pollfd){ pipe->fd, 0, 0 }, 1, STOP_LIMIT_MS)) == 0)
        gpu_probe_kill (keeper);
    }
  gpu_probe_free (keeper);
}
