#include "guard.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "probe/pipe/gpu-codec-private.h"
#include "station.h"
#include "util/gpu-deadline-private.h"

#define CRASH_REMEDY "It is started again. If it keeps failing, update the driver."

struct _Guard
{
  GpuRecord *target;
  char *library; /* the one that the card needs now */
  Pool *pool;
  Loop *loop;

  Reader *reader; /* NULL while the card has no station */
  GpuPipe station;
  GArray *clients; /* their pipes, which only the station reads and writes */

  int timer;
  gboolean slow; /* the timer has fired, and the deadline runs */
  gint64 limit;
  GpuDeadline deadline;

  GpuRecord *problem; /* of the last failure */
  gboolean problem_told;
  GpuBackoff backoff;
};

/* Closing alone would not do, since a station that is stuck has the socket too. */
static void
dismiss (gpointer client)
{
  shutdown (((GpuPipe *) client)->fd, SHUT_RDWR);
  gpu_pipe_close (client);
}

Guard *
guard_new (GpuRecord *target, Pool *pool, Loop *loop)
{
  Guard *self = g_new0 (Guard, 1);

  self->target = target;
  self->library = g_strdup (gpu_record_get_pointer (target, GPU_TARGET_ROW_LIBRARY));
  self->pool = pool;
  self->loop = loop;
  self->station = GPU_PIPE_NONE;
  self->clients = g_array_new (FALSE, FALSE, sizeof (GpuPipe));
  g_array_set_clear_func (self->clients, dismiss);
  self->timer = -1;
  return self;
}

static void
end_station (Guard *self)
{
  g_array_set_size (self->clients, 0);
  gpu_pipe_close (&self->station);
  g_clear_pointer (&self->reader, pool_leave);
  close (self->timer);
  self->timer = -1;
  self->slow = FALSE;
}

void
guard_free (Guard *self)
{
  end_station (self);
  g_array_unref (self->clients);
  gpu_record_free (self->target);
  gpu_record_free (self->problem);
  g_free (self->library);
  g_free (self);
}

const GpuRecord *
guard_get_target (const Guard *self)
{
  return self->target;
}

static void
fail (Guard *self, GpuProblemCode code, const char *what, const char *remedy)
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
  if (code == GPU_PROBLEM_CODE_FAILED || (self->reader != NULL && self->reader->worker->was_killed))
    gpu_problem_record_own (self->problem);
  self->problem_told = FALSE;
  gpu_backoff_fail (&self->backoff, g_get_monotonic_time ());

  /* The worker's other cards may go on, and no new one joins a thread that is stuck. */
  if (self->reader != NULL)
    self->reader->shared = FALSE;
  end_station (self);
}

static void
fail_for_want_of (Guard *self, const char *thing, int code)
{
  g_autofree char *what = g_strdup_printf ("got no %s: %s", thing, g_strerror (code));

  fail (self, GPU_PROBLEM_CODE_FAILED, what, "Check the limits on open files and processes.");
}

static void
start_station (Guard *self)
{
  g_autoptr (GpuRecord) target = gpu_record_copy (self->target);

  if ((self->timer = timerfd_create (CLOCK_MONOTONIC, TFD_CLOEXEC)) >= 0)
    self->reader = pool_join (self->pool, self->library, self->problem != NULL, &self->station);
  if (self->reader == NULL)
    {
      fail_for_want_of (self, "process", errno);
      return;
    }

  self->limit = GPU_PIPE_READ_LIMIT;
  station_set_timer (self->timer, STATION_SLOW);
  gpu_record_take (target, GPU_TARGET_ROW_LIBRARY, g_strdup (self->library));
  gpu_codec_put_record (&self->station, GPU_FRAME_TARGET, 0, target);
  gpu_pipe_flush (&self->station);
  gpu_pipe_hand_over (self->station.fd, self->timer);
}

void
guard_admit (Guard *self, GpuPipe *client)
{
  if (self->reader == NULL
      && (self->problem == NULL
          || (self->problem_told && g_get_monotonic_time () >= self->backoff.retry_time)))
    start_station (self);

  if (self->reader != NULL)
    {
      /* If this fails, the station has ended or is stuck, and the guard soon learns which. */
      gpu_pipe_hand_over (self->station.fd, client->fd);
      g_array_append_val (self->clients, *client);
      return;
    }

  gpu_codec_put_record (client, GPU_FRAME_PROBLEM, 0, self->problem);
  gpu_pipe_flush (client);
  gpu_pipe_close (client);
  self->problem_told = TRUE;
}

static void
handle_frame (Guard *self, const GpuFrame *frame)
{
  if (frame->type == GPU_FRAME_LIMIT && frame->size == sizeof self->limit)
    {
      memcpy (&self->limit, frame->payload, frame->size);
      self->limit = CLAMP (self->limit, 0, G_TIME_SPAN_DAY);
      self->slow = FALSE;
    }
  else if (frame->type == GPU_FRAME_MOVED)
    {
      g_free (self->library);
      self->library =
          frame->size > 0 ? g_utf8_make_valid ((const char *) frame->payload, frame->size) : NULL;
      end_station (self);
    }
  else if (frame->type == GPU_FRAME_FAILED)
    fail_for_want_of (self, frame->tag == EMFILE ? "descriptor" : "thread", (int) frame->tag);
  else
    fail (self, GPU_PROBLEM_CODE_CRASHED, "wrote to a descriptor that is not its own",
          CRASH_REMEDY);
}

static void
listen_to_station (Guard *self)
{
  GpuPipeStatus status;
  GpuFrame frame;

  /* A worker's descriptors close before it can be asked how it ended. */
  while (self->station.fd >= 0
         && (status = gpu_pipe_receive (&self->station, &frame)) != GPU_PIPE_WAITING)
    if (status == GPU_PIPE_CLOSED)
      gpu_pipe_close (&self->station);
    else
      handle_frame (self, status == GPU_PIPE_FRAME ? &frame : &(GpuFrame){ 0 });
}

/* The timer is never read, so it stays readable until the station's work ends. */
static void
time_work (Guard *self)
{
  gboolean was_slow = self->slow;
  gint64 now = g_get_monotonic_time ();
  g_autofree char *what = NULL;

  self->slow = poll (&(struct pollfd){ self->timer, POLLIN, 0 }, 1, 0) > 0;
  if (self->slow && !was_slow)
    self->deadline = gpu_deadline_start (now, self->limit - STATION_SLOW);
  if (!self->slow || !gpu_deadline_has_passed (&self->deadline, now))
    return;

  what = g_strdup_printf ("did not answer within %g s", (double) self->limit / G_USEC_PER_SEC);
  fail (self, GPU_PROBLEM_CODE_TIMED_OUT, what, "Look in the kernel's log.");
}

static gboolean
is_working (const Guard *self)
{
  struct itimerspec left = {};

  timerfd_gettime (self->timer, &left);
  return left.it_value.tv_nsec != 0 || poll (&(struct pollfd){ self->timer, POLLIN, 0 }, 1, 0) > 0;
}

void
guard_watch (Guard *self)
{
  GpuWait *wait = loop_get_wait (self->loop);

  /* A station that is at work stays until that ends, to learn whether it is stuck. */
  if (self->reader != NULL && self->clients->len == 0)
    {
      if (is_working (self))
        gpu_wait_add_time (wait, g_get_monotonic_time () + STATION_SLOW / 10);
      else
        end_station (self);
    }

  gpu_wait_add_fd (wait, self->station.fd, G_IO_IN);
  for (guint i = 0; i < self->clients->len; i++)
    gpu_wait_add_fd (wait, g_array_index (self->clients, GpuPipe, i).fd, 0);

  if (self->slow)
    gpu_wait_add_time (wait, gpu_deadline_get_next_check (&self->deadline));
  else
    gpu_wait_add_fd (wait, self->timer, G_IO_IN);
}

/* Most wakes are for another card, and asking each would cost two system calls. */
static gboolean
is_quiet (const Guard *self)
{
  return !self->slow && (self->reader == NULL || self->reader->end == NULL)
         && !loop_is_ready (self->loop, self->station.fd)
         && !loop_is_ready (self->loop, self->timer);
}

gboolean
guard_attend (Guard *self)
{
  for (guint i = self->clients->len; i-- > 0;)
    if (loop_is_ready (self->loop, g_array_index (self->clients, GpuPipe, i).fd))
      g_array_remove_index_fast (self->clients, i);

  if (is_quiet (self))
    return FALSE;

  listen_to_station (self);
  if (self->reader != NULL && self->reader->end != NULL)
    fail (self, GPU_PROBLEM_CODE_CRASHED, self->reader->end, CRASH_REMEDY);
  else if (self->reader != NULL)
    time_work (self);
  return self->slow;
}
