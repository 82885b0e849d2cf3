#include "gpu-channel-private.h"

#include <sys/socket.h>

#include "gpu-service-private.h"
#include "probe/pipe/gpu-codec-private.h"
#include "util/gpu-deadline-private.h"

/* An answer that has waited longer than this, because the caller was paused or busy, is stale. */
#define MAX_AGE (100 * G_TIME_SPAN_MILLISECOND)

struct _GpuChannel
{
  GpuReading *replay; /* or NULL */
  GpuRecord *target;
  GpuService *service; /* NULL while there is no pipe */
  GpuPipe pipe;

  guint16 tag;
  gint64 due;
  GpuDeadline deadline;
  gboolean asked_again; /* in place of a stale answer */
};

GpuChannel *
gpu_channel_new (GpuRecord *target)
{
  GpuChannel *self = g_new0 (GpuChannel, 1);

  self->target = target;
  self->pipe = GPU_PIPE_NONE;
  gpu_record_set_uint (target, GPU_TARGET_ROW_TIMEOUT, gpu_probe_get_timeout (0, NULL));
  return self;
}

GpuChannel *
gpu_channel_new_replay (GpuReading *reading)
{
  GpuChannel *self;

  if (reading == NULL)
    return NULL;

  self = g_new0 (GpuChannel, 1);
  self->replay = reading;
  return self;
}

static void
disconnect (GpuChannel *self)
{
  if (self->service == NULL)
    return;

  /* Closing alone would not do, since a forked child may have the socket too. */
  if (!gpu_service_is_inherited (self->service))
    shutdown (self->pipe.fd, SHUT_RDWR);
  gpu_pipe_close (&self->pipe);
  g_clear_pointer (&self->service, gpu_service_release);
}

void
gpu_channel_free (GpuChannel *self)
{
  disconnect (self);
  g_clear_pointer (&self->replay, gpu_reading_free);
  gpu_record_free (self->target);
  g_free (self);
}

static void
send_question (GpuChannel *self)
{
  gint64 timeout = (gint64) gpu_record_get_uint (self->target, GPU_TARGET_ROW_TIMEOUT);

  /* The probe may have to start a driver, and to finish a read that began too early. */
  self->deadline =
      gpu_deadline_start (MAX (self->due, g_get_monotonic_time ()),
                          timeout + 2 * MIN (timeout, GPU_PIPE_READ_LIMIT) + GPU_PROBE_GRACE);
  gpu_pipe_send (&self->pipe, GPU_FRAME_ASK, ++self->tag, &self->due, sizeof self->due);
}

void
gpu_channel_ask (GpuChannel *self, gint64 due)
{
  if (self->service != NULL && gpu_service_is_inherited (self->service))
    disconnect (self);

  self->due = due;
  self->asked_again = FALSE;
  if (self->service != NULL)
    send_question (self);
}

/* Returns the problem, or NULL. */
static GpuRecord *
connect_and_ask (GpuChannel *self)
{
  GpuRecord *problem = NULL;

  self->service = gpu_service_connect (&self->pipe, &problem);
  if (self->service == NULL)
    return problem;

  gpu_codec_put_record (&self->pipe, GPU_FRAME_TARGET, 0, self->target);
  send_question (self);
  return NULL;
}

static GpuReading *
give_up (GpuChannel *self, gboolean silent)
{
  GpuRecord *problem = gpu_service_give_up (self->service, silent);

  disconnect (self);
  return gpu_reading_new_lost (problem);
}

/* Returns NULL for a stale answer, and asks again. A caller that is always slow gets the second. */
static GpuReading *
take_answer (GpuChannel *self, const GpuFrame *frame)
{
  g_autoptr (GpuReading) reading = gpu_codec_parse_reading (frame);
  gint64 now = g_get_monotonic_time ();

  if (reading == NULL || reading->finished > now)
    return gpu_reading_new_lost (gpu_probe_explain_damage (0));
  if (self->asked_again || now - reading->finished <= MAX_AGE)
    return g_steal_pointer (&reading);

  gpu_channel_ask (self, now);
  self->asked_again = TRUE;
  return NULL;
}

static GpuReading *
listen_to_probe (GpuChannel *self)
{
  GpuReading *reading = NULL;
  GpuPipeStatus status;
  GpuFrame frame;

  gpu_pipe_flush (&self->pipe);
  while ((status = gpu_pipe_receive (&self->pipe, &frame)) == GPU_PIPE_FRAME)
    if (frame.type == GPU_FRAME_READING && frame.tag == self->tag
        && (reading = take_answer (self, &frame)) != NULL)
      return reading;

  if (status != GPU_PIPE_WAITING)
    return give_up (self, FALSE);
  if (gpu_deadline_has_passed (&self->deadline, g_get_monotonic_time ()))
    return give_up (self, TRUE);
  return NULL;
}

GpuWait
gpu_channel_get_wait (const GpuChannel *self)
{
  if (self->service == NULL)
    return (GpuWait){ -1, self->due };
  return (GpuWait){ self->pipe.fd, gpu_deadline_get_next_check (&self->deadline) };
}

/* Returns NULL unless the answer is there at once. */
static GpuReading *
begin (GpuChannel *self)
{
  GpuRecord *problem;

  if (self->replay != NULL)
    {
      self->replay->started = self->replay->finished =
          MAX (g_get_monotonic_time (), self->replay->started + 1);
      return gpu_reading_copy (self->replay);
    }

  problem = connect_and_ask (self);
  return problem != NULL ? gpu_reading_new_lost (problem) : NULL;
}

GpuReading *
gpu_channel_receive (GpuChannel *self, GpuWait *wait)
{
  GpuReading *reading = NULL;

  if (self->service != NULL)
    reading = listen_to_probe (self);
  else if (g_get_monotonic_time () >= self->due)
    reading = begin (self);

  *wait = gpu_channel_get_wait (self);
  return reading;
}
