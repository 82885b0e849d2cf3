#include "server.h"

#include "guard.h"
#include "probe/pipe/gpu-codec-private.h"

typedef struct
{
  Loop *loop;
  GpuPipe *caller;
  Pool *pool;
  GPtrArray *guards;
} Server;

/* Takes the target. */
static Guard *
obtain_guard (Server *self, GpuRecord *target)
{
  for (guint i = 0; i < self->guards->len; i++)
    if (gpu_record_equal (guard_get_target (self->guards->pdata[i]), target))
      {
        gpu_record_free (target);
        return self->guards->pdata[i];
      }

  g_ptr_array_add (self->guards, guard_new (target, self->pool, self->loop));
  return self->guards->pdata[self->guards->len - 1];
}

/* A monitor's target is in its pipe before that is handed over. */
static void
accept_client (Server *self)
{
  GpuRecord *target;
  GpuPipe client;
  GpuFrame frame;
  int fd;

  if (!gpu_pipe_take_over (GPU_PIPE_FD, &fd) || fd < 0)
    return;

  client = gpu_pipe_open (fd, FALSE);
  if (gpu_pipe_receive (&client, &frame) == GPU_PIPE_FRAME
      && (target = gpu_codec_parse_target (&frame)) != NULL)
    guard_admit (obtain_guard (self, target), &client);
  else
    gpu_pipe_close (&client);
}

/* Returns FALSE when the caller has gone, or needs no more readings. */
static gboolean
step (Server *self)
{
  gboolean busy = FALSE;

  for (guint i = 0; i < self->guards->len; i++)
    guard_watch (self->guards->pdata[i]);
  pool_watch (self->pool);
  gpu_wait_add_fd (loop_get_wait (self->loop), GPU_PIPE_FD, G_IO_IN);

  if (!loop_wait (self->loop))
    return FALSE;

  pool_attend (self->pool);
  for (guint i = 0; i < self->guards->len; i++)
    busy |= guard_attend (self->guards->pdata[i]);
  if (busy && gpu_pipe_flush (self->caller) && !gpu_pipe_has_unsent (self->caller))
    gpu_pipe_send (self->caller, GPU_FRAME_BUSY, 0, NULL, 0);

  if (loop_is_ready (self->loop, GPU_PIPE_FD))
    accept_client (self);
  return TRUE;
}

void
server_run (Loop *loop, GpuPipe *caller)
{
  Server self = { loop, caller, pool_new (loop),
                  g_ptr_array_new_with_free_func ((GDestroyNotify) guard_free) };

  while (step (&self))
    continue;

  g_ptr_array_unref (self.guards);
  pool_end (self.pool);
}
