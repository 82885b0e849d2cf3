#include "station.h"

#include <errno.h>
#include <poll.h>

#include "probe/pipe/gpu-codec-private.h"
#include "util/gpu-deadline-private.h"

/* While a card that has failed is tried again, a question waits this long for the outcome. */
#define RETRY_PATIENCE (500 * G_TIME_SPAN_MILLISECOND)

#define CRASH_REMEDY "It is started again. If it keeps failing, update the driver."

struct _Station
{
  GpuRecord *target;
  char *library; /* the one that the card needs now */
  Pool *pool;
  Loop *loop;

  Reader *reader; /* NULL while the card has no thread */
  GpuPipe pipe;

  gint64 read_time; /* when the read in flight began, or 0 */
  gint64 limit;
  GpuDeadline deadline;

  GBytes *answer; /* the last reading, as it came */
  gint64 answer_time;

  GpuRecord *problem; /* from a failure until the next reading */
  gboolean problem_told;
  GpuBackoff backoff;
};

Station *
station_new (GpuRecord *target, Pool *pool, Loop *loop)
{
  Station *self = g_new0 (Station, 1);

  self->target = target;
  self->library = g_strdup (gpu_record_get_pointer (target, GPU_TARGET_ROW_LIBRARY));
  self->pool = pool;
  self->loop = loop;
  self->pipe = GPU_PIPE_NONE;
  return self;
}

static void
end_thread (Station *self)
{
  gpu_pipe_close (&self->pipe);
  g_clear_pointer (&self->reader, pool_leave);
}

void
station_free (Station *self)
{
  end_thread (self);
  gpu_record_free (self->target);
  gpu_record_free (self->problem);
  g_bytes_unref (self->answer);
  g_free (self->library);
  g_free (self);
}

const GpuRecord *
station_get_target (const Station *self)
{
  return self->target;
}

gboolean
station_is_reading (const Station *self)
{
  return self->read_time != 0;
}

static void
fail (Station *self, GpuProblemCode code, const char *what, const char *remedy)
{
  const char *source = self->library ?: "The kernel's driver";
  const char *folder = gpu_record_get_pointer (self->target, GPU_TARGET_ROW_FOLDER);
  g_autofree char *card = g_path_get_basename (folder ?: "a GPU");
  g_autofree char *quote =
      self->reader != NULL ? worker_quote_last_line (self->reader->worker) : NULL;

  gpu_record_free (self->problem);
  self->problem =
      gpu_problem_record_new (0, self->library ?: card, code, "%s, asked about %s, %s.%s %s",
                              source, card, what, quote ?: "", remedy);
  self->problem_told = FALSE;
  self->read_time = 0;
  gpu_backoff_fail (&self->backoff, g_get_monotonic_time ());

  /* The worker's other cards may go on, and no new one joins a thread that is stuck. */
  if (self->reader != NULL)
    self->reader->shared = FALSE;
  end_thread (self);
}

static void
set_limit (Station *self, gboolean starting)
{
  gint64 timeout = (gint64) gpu_record_get_uint (self->target, GPU_TARGET_ROW_TIMEOUT);

  self->limit = starting ? timeout : MIN (timeout, GPU_PIPE_READ_LIMIT);
  self->deadline = gpu_deadline_start (g_get_monotonic_time (), self->limit);
}

static gboolean
start_thread (Station *self)
{
  g_autoptr (GpuRecord) target = gpu_record_copy (self->target);

  self->reader = pool_join (self->pool, self->library, self->problem != NULL, &self->pipe);
  if (self->reader == NULL)
    {
      g_autofree char *what = g_strdup_printf ("got no process: %s", g_strerror (errno));

      fail (self, GPU_PROBLEM_CODE_FAILED, what,
            "Look in the kernel's log, and check the limits on open files and processes.");
      return FALSE;
    }

  gpu_record_take (target, GPU_TARGET_ROW_LIBRARY, g_strdup (self->library));
  gpu_codec_put_record (&self->pipe, GPU_FRAME_TARGET, 0, target);
  return TRUE;
}

static void
begin_read (Station *self)
{
  gboolean starting = self->reader == NULL;

  if (starting && !start_thread (self))
    return;

  self->read_time = g_get_monotonic_time ();
  set_limit (self, starting);
  if (self->pipe.fd >= 0)
    gpu_pipe_send (&self->pipe, GPU_FRAME_ASK, 0, &self->read_time, sizeof self->read_time);
}

static void
take_answer (Station *self, const GpuFrame *frame)
{
  g_bytes_unref (self->answer);
  self->answer = g_bytes_new (frame->payload, frame->size);
  self->answer_time = self->read_time;
  self->read_time = 0;
  g_clear_pointer (&self->problem, gpu_record_free);
}

static void
move (Station *self, const GpuFrame *frame)
{
  g_free (self->library);
  self->library =
      frame->size > 0 ? g_utf8_make_valid ((const char *) frame->payload, frame->size) : NULL;
  end_thread (self);
  begin_read (self);
}

/* Returns FALSE for a frame that has no place here. */
static gboolean
handle_frame (Station *self, const GpuFrame *frame)
{
  if (!station_is_reading (self))
    return FALSE;

  if (frame->type == GPU_FRAME_READING)
    take_answer (self, frame);
  else if (frame->type == GPU_FRAME_MOVED)
    move (self, frame);
  else if (frame->type == GPU_FRAME_STARTING || frame->type == GPU_FRAME_STARTED)
    set_limit (self, frame->type == GPU_FRAME_STARTING);
  else
    return FALSE;
  return TRUE;
}

static void
listen_to_thread (Station *self)
{
  GpuPipeStatus status = GPU_PIPE_WAITING;
  GpuFrame frame;

  while (self->pipe.fd >= 0 && (status = gpu_pipe_receive (&self->pipe, &frame)) == GPU_PIPE_FRAME)
    {
      if (!handle_frame (self, &frame))
        {
          status = GPU_PIPE_GARBLED;
          break;
        }
      if (!station_is_reading (self))
        return;
    }

  /* A worker's descriptors close before it can be asked how it ended. */
  if (status == GPU_PIPE_CLOSED)
    gpu_pipe_close (&self->pipe);
  else if (status == GPU_PIPE_GARBLED)
    fail (self, GPU_PROBLEM_CODE_CRASHED, "wrote to a descriptor that is not its own",
          CRASH_REMEDY);
}

void
station_watch (Station *self)
{
  loop_watch (self->loop, self->pipe.fd, POLLIN);
  if (station_is_reading (self))
    loop_wake_at (self->loop, gpu_deadline_get_next_check (&self->deadline));
}

void
station_attend (Station *self)
{
  if (loop_is_ready (self->loop, self->pipe.fd))
    listen_to_thread (self);

  if (self->reader != NULL && self->reader->end != NULL)
    fail (self, GPU_PROBLEM_CODE_CRASHED, self->reader->end, CRASH_REMEDY);
  else if (station_is_reading (self)
           && gpu_deadline_has_passed (&self->deadline, g_get_monotonic_time ()))
    {
      g_autofree char *what =
          g_strdup_printf ("did not answer within %g s", (double) self->limit / G_USEC_PER_SEC);

      fail (self, GPU_PROBLEM_CODE_TIMED_OUT, what, "Look in the kernel's log.");
    }
}

static gboolean
may_begin_read (const Station *self, gint64 now)
{
  if (station_is_reading (self))
    return FALSE;
  return self->problem == NULL || (self->problem_told && now >= self->backoff.retry_time);
}

gboolean
station_answer (Station *self, gint64 due, GpuPipe *pipe, guint tag)
{
  gint64 now = g_get_monotonic_time ();
  g_autoptr (GpuReading) failure = NULL;

  if (self->answer != NULL && self->answer_time >= due)
    {
      gpu_pipe_put (pipe, GPU_FRAME_READING, tag, g_bytes_get_data (self->answer, NULL),
                    g_bytes_get_size (self->answer));
      return TRUE;
    }

  if (may_begin_read (self, now))
    begin_read (self);
  if (self->problem == NULL
      || (station_is_reading (self) && now - self->read_time < RETRY_PATIENCE))
    return FALSE;

  failure = gpu_reading_new_lost (gpu_record_copy (self->problem));
  gpu_codec_put_reading (pipe, tag, failure);
  self->problem_told = TRUE;
  return TRUE;
}
