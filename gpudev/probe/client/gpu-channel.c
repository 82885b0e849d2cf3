#include "gpu-channel-private.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "gpu-service-private.h"
#include "probe/pipe/gpu-codec-private.h"
#include "util/gpu-deadline-private.h"

/* While a card that has failed is tried again, a question waits this long for the outcome. */
constexpr GTimeSpan RETRY_PATIENCE = 500 * G_TIME_SPAN_MILLISECOND;

/* A little more than the supervisor's first delay before it tries a card again. */
constexpr GTimeSpan SECOND_TRY_DELAY = 300 * G_TIME_SPAN_MILLISECOND;

/* A pipe is closed when its card fails or changes its driver, and seldom more often for one answer.
 */
constexpr int MAX_CONNECTIONS = 5;

struct _GpuChannel
{
  GpuReading *replay; /* or NULL */
  GpuRecord *target;
  GpuService *service; /* NULL before the first pipe, and after the probe has failed */
  GpuPipe pipe;
  guint connections; /* since the last answer */

  GpuQuestion question;
  guint16 tag;
  gboolean asked_again; /* in place of a stale answer */
  GpuRecord *problem;   /* why it was last turned away; NULL once the station has answered */

  /* The supervisor times the card. These are for a probe that is stuck itself: the first starts
   * again at each of its signs. */
  GpuDeadline silence, backstop;
  guint signs;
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
  GpuChannel *self = reading != NULL ? gpu_channel_new (gpu_record_new (&gpu_target_table)) : NULL;

  if (self != NULL)
    self->replay = reading;
  return self;
}

static gboolean
is_inherited (const GpuChannel *self)
{
  return self->service != NULL && gpu_probe_is_inherited (gpu_service_get_probe (self->service));
}

static void
hang_up (GpuChannel *self)
{
  /* Closing alone would not do, since a forked child may have the socket too. */
  if (self->pipe.fd >= 0 && !is_inherited (self))
    shutdown (self->pipe.fd, SHUT_RDWR);
  gpu_pipe_close (&self->pipe);
}

static void
disconnect (GpuChannel *self)
{
  hang_up (self);
  g_clear_pointer (&self->service, gpu_service_release);
}

void
gpu_channel_free (GpuChannel *self)
{
  disconnect (self);
  g_clear_pointer (&self->replay, gpu_reading_free);
  gpu_record_free (self->target);
  gpu_record_free (self->problem);
  g_free (self);
}

static void
start_deadlines (GpuChannel *self)
{
  gint64 timeout = (gint64) gpu_record_get_uint (self->target, GPU_TARGET_ROW_TIMEOUT);
  gint64 start = MIN (MAX (self->question.due, g_get_monotonic_time ()), GPU_NEVER / 2);

  /* The probe may have to finish another's read, start a driver, and read twice. */
  self->silence = gpu_deadline_start (start, GPU_PIPE_READ_LIMIT);
  self->backstop = gpu_deadline_start (start, 4 * timeout + GPU_PROBE_GRACE);
}

static void
send_question (GpuChannel *self)
{
  start_deadlines (self);
  if (self->pipe.fd >= 0)
    gpu_pipe_send (&self->pipe, GPU_FRAME_QUESTION, ++self->tag, &self->question,
                   sizeof self->question);
}

void
gpu_channel_ask (GpuChannel *self, const GpuQuestion *question)
{
  if (is_inherited (self))
    disconnect (self);

  self->question = *question;
  self->asked_again = FALSE;
  send_question (self);
}

const GpuQuestion *
gpu_channel_get_question (const GpuChannel *self)
{
  return &self->question;
}

static GpuReading *
give_up (GpuChannel *self, gboolean silent)
{
  GpuRecord *problem = gpu_service_give_up (self->service, silent);

  disconnect (self);
  return gpu_reading_new_lost (problem);
}

/* Returns NULL unless that fails. */
static GpuReading *
connect_and_ask (GpuChannel *self)
{
  GpuRecord *problem = NULL;
  gboolean handed_over;
  GpuProbe *probe;
  int ends[2];

  if (self->service == NULL && (self->service = gpu_service_acquire (&problem)) == NULL)
    return gpu_reading_new_lost (problem);
  if (++self->connections > MAX_CONNECTIONS || !gpu_pipe_make_pair (ends))
    {
      problem = gpu_probe_explain_errno (self->connections > MAX_CONNECTIONS ? EMFILE : errno, 0);
      disconnect (self);
      return gpu_reading_new_lost (problem);
    }

  self->pipe = gpu_pipe_open (ends[0], FALSE);
  gpu_codec_put_record (&self->pipe, GPU_FRAME_TARGET, 0, self->target);
  gpu_pipe_flush (&self->pipe);
  send_question (self);

  probe = gpu_service_get_probe (self->service);
  handed_over = gpu_probe_check_greeting (probe) != GPU_PROBE_FOREIGN
                && gpu_pipe_hand_over (gpu_probe_get_pipe (probe)->fd, ends[1]);
  close (ends[1]);
  return handed_over ? NULL : give_up (self, FALSE);
}

/* A driver that crashes on one card takes down the worker of all, and each then gets its own. So
 * only a second crash tells whose it was. */
static gboolean
deserves_second_try (const GpuChannel *self, const GpuRecord *problem)
{
  return self->question.wants.patient && self->problem == NULL && problem != NULL
         && gpu_record_get_uint (problem, GPU_PROBLEM_ROW_CODE) == GPU_PROBLEM_CODE_CRASHED;
}

/* Takes the problem; NULL stands for bytes that made no sense. */
static GpuReading *
be_turned_away (GpuChannel *self, GpuRecord *problem)
{
  gboolean again = deserves_second_try (self, problem);

  hang_up (self);
  gpu_record_free (self->problem);
  self->problem = problem ?: gpu_probe_explain_damage (0);
  if (again)
    {
      self->question.due = g_get_monotonic_time () + SECOND_TRY_DELAY;
      return NULL;
    }
  return gpu_reading_new_lost (gpu_record_copy (self->problem));
}

/* Returns NULL for a stale answer, and asks again. A caller that is always slow gets the second. */
static GpuReading *
take_answer (GpuChannel *self, const GpuFrame *frame)
{
  gint64 now = g_get_monotonic_time ();
  g_autoptr (GpuReading) reading = gpu_codec_parse_reading (frame);

  if (reading == NULL || reading->finished > now)
    return be_turned_away (self, NULL);
  if (gpu_probe_is_on_host (gpu_service_get_probe (self->service)))
    reading->pid_origin = GPU_PID_ORIGIN_HOST;
  if (self->asked_again || now - reading->finished <= GPU_QUESTION_MAX_AGE)
    return g_steal_pointer (&reading);

  self->question.due = now;
  self->asked_again = TRUE;
  send_question (self);
  return NULL;
}

static GpuReading *
check_deadlines (GpuChannel *self)
{
  guint signs = gpu_probe_count_signs (gpu_service_get_probe (self->service));
  gint64 now = g_get_monotonic_time ();

  if (signs != self->signs)
    self->silence = gpu_deadline_start (now, GPU_PIPE_READ_LIMIT);
  self->signs = signs;

  if (gpu_deadline_has_passed (&self->silence, now)
      || gpu_deadline_has_passed (&self->backstop, now))
    return give_up (self, TRUE);
  if (self->problem != NULL && !self->question.wants.patient
      && now - self->question.due >= RETRY_PATIENCE)
    return gpu_reading_new_lost (gpu_record_copy (self->problem));
  return NULL;
}

static GpuReading *
listen_to_probe (GpuChannel *self)
{
  GpuReading *reading;
  GpuPipeStatus status;
  GpuFrame frame;

  gpu_pipe_flush (&self->pipe);
  while ((status = gpu_pipe_receive (&self->pipe, &frame)) == GPU_PIPE_FRAME)
    {
      if (frame.type != GPU_FRAME_READING)
        return be_turned_away (self, gpu_codec_parse_problem (&frame));

      g_clear_pointer (&self->problem, gpu_record_free);
      if (frame.tag == self->tag && (reading = take_answer (self, &frame)) != NULL)
        return reading;
    }

  if (status == GPU_PIPE_GARBLED)
    return be_turned_away (self, NULL);
  if (status == GPU_PIPE_WAITING)
    return g_get_monotonic_time () >= gpu_deadline_get_next_check (&self->silence)
               ? check_deadlines (self)
               : NULL;

  /* Coming back is how it learns why. */
  hang_up (self);
  return NULL;
}

static GpuReading *
replay (GpuChannel *self)
{
  self->replay->started = self->replay->finished =
      MAX (g_get_monotonic_time (), self->replay->started + 1);
  return gpu_reading_copy (self->replay);
}

GpuReading *
gpu_channel_receive (GpuChannel *self)
{
  GpuReading *reading = self->pipe.fd >= 0 ? listen_to_probe (self) : NULL;

  if (reading == NULL && self->pipe.fd < 0 && g_get_monotonic_time () >= self->question.due)
    reading = self->replay != NULL ? replay (self) : connect_and_ask (self);
  if (reading == NULL)
    return NULL;

  self->connections = 0;
  self->asked_again = FALSE;
  gpu_question_advance (&self->question, reading->finished);
  if (self->question.period > 0
      && g_get_monotonic_time () - reading->finished > GPU_QUESTION_MAX_AGE)
    send_question (self);
  else
    start_deadlines (self);
  return reading;
}

void
gpu_channel_watch (const GpuChannel *self, GpuWait *wait)
{
  gpu_wait_add_fd (wait, self->pipe.fd, G_IO_IN);
  gpu_wait_add_time (wait, self->pipe.fd >= 0 ? gpu_deadline_get_next_check (&self->silence)
                                              : self->question.due);
}
