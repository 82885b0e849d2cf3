#include "gpu-wait-private.h"

#include <poll.h>

static_assert (sizeof (GPollFD) == sizeof (struct pollfd));

GpuWait
gpu_wait_make (void)
{
  return (GpuWait){ g_array_new (FALSE, FALSE, sizeof (GPollFD)), GPU_NEVER };
}

void
gpu_wait_clear (GpuWait *self)
{
  g_array_unref (self->fds);
}

void
gpu_wait_reset (GpuWait *self)
{
  g_array_set_size (self->fds, 0);
  self->until = GPU_NEVER;
}

void
gpu_wait_add_fd (GpuWait *self, int fd, GIOCondition events)
{
  GPollFD watch = { fd, events, 0 };

  if (fd >= 0)
    g_array_append_val (self->fds, watch);
}

void
gpu_wait_add_time (GpuWait *self, gint64 time)
{
  self->until = MIN (self->until, time);
}

void
gpu_wait_block (GpuWait *self)
{
  gint64 left = MAX (self->until - g_get_monotonic_time (), 0);
  struct timespec timeout = { left / G_USEC_PER_SEC, left % G_USEC_PER_SEC * 1000 };

  ppoll ((struct pollfd *) self->fds->data, self->fds->len,
         self->until != GPU_NEVER ? &timeout : NULL, NULL);

  for (guint i = self->fds->len; i-- > 0;)
    if (g_array_index (self->fds, GPollFD, i).revents == 0)
      g_array_remove_index_fast (self->fds, i);
}

GIOCondition
gpu_wait_get_events (const GpuWait *self, int fd)
{
  for (guint i = 0; i < self->fds->len; i++)
    if (g_array_index (self->fds, GPollFD, i).fd == fd)
      return g_array_index (self->fds, GPollFD, i).revents;
  return 0;
}
