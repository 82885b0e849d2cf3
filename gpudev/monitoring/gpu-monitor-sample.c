/* How a monitor gets its readings: once, or at each interval. */

#include "gpu-monitor-private.h"

#include <unistd.h>

#include "util/gpu-lock-private.h"

typedef struct
{
  GpuJob job;
  GpuMonitor *monitor;
  guint stops; /* the monitor's count when this began */
  GpuChannel *channel;

} Sample;

struct _GpuTicker
{
  GpuJob job;
  GpuMonitor *monitor;
  GpuChannel *channel;

  GSource *source;
};

static GpuChannel *
make_channel (GpuMonitor *self)
{
  GpuRecord *target;

  if (self->target != NULL)
    return gpu_channel_new (gpu_record_copy (self->target));
  if (self->card == NULL)
    return NULL;

  target = gpu_card_make_target (self->card);
  return target != NULL ? gpu_channel_new (target)
                        : gpu_channel_new_replay (gpu_card_dup_reading (self->card));
}

/* The facts are asked for until they have come. */
static GpuQuestion
make_question (const GpuMonitor *self, gint64 due, gboolean ticking)
{
  GpuQuestion question = { due, ticking ? llround (self->interval * G_TIME_SPAN_SECOND) : 0,
                           self->wants };

  if (self->has_facts)
    question.wants.flags &= ~GPU_READINGS_ANY_FACTS;
  if (self->card != NULL && gpu_card_awaits_facts (self->card))
    question.wants.flags |= GPU_READINGS_FACTS;
  return question;
}

/* Asks for a reading at once. NULL for an inert monitor. */
static GpuChannel *
take_channel (GpuMonitor *self, gboolean ticking)
{
  GpuChannel *channel = g_steal_pointer (&self->channel) ?: make_channel (self);
  GpuQuestion question = make_question (self, g_get_monotonic_time (), ticking);

  if (self->events_time == 0)
    self->events_time = question.due - 1;
  if (channel != NULL)
    gpu_channel_ask (channel, &question);
  return channel;
}

static gboolean
sample_advance (GpuJob *job, GpuWait *wait)
{
  Sample *self = (Sample *) job;
  GpuMonitor *monitor = self->monitor;
  g_autoptr (GpuReading) reading = NULL;

  if (monitor->stops != self->stops)
    {
      g_set_error_literal (&job->error, G_IO_ERROR, G_IO_ERROR_CANCELLED,
                           "The monitor was stopped");
      return TRUE;
    }

  reading = gpu_channel_receive (self->channel);
  if (reading == NULL)
    {
      gpu_channel_watch (self->channel, wait);
      return FALSE;
    }

  if (monitor->channel == NULL)
    monitor->channel = g_steal_pointer (&self->channel);
  gpu_monitor_apply (monitor, reading);
  return TRUE;
}

static void
sample_free (GpuJob *job)
{
  Sample *self = (Sample *) job;

  g_clear_pointer (&self->channel, gpu_channel_free);
  g_object_unref (self->monitor);
  g_free (self);
}

/* Each sample has a channel to itself, so that nothing else takes its answer. */
GpuJob *
gpu_monitor_start_sample (GpuMonitor *monitor)
{
  GpuChannel *channel = take_channel (monitor, FALSE);
  Sample *self;

  if (channel == NULL)
    return NULL;

  self = g_new (Sample, 1);
  *self =
      (Sample){ { sample_advance, sample_free }, g_object_ref (monitor), monitor->stops, channel };
  return &self->job;
}

/**
 * gpu_monitor_sample:
 * @self: a monitor
 *
 * Reads the card once, and emits what a tick does, in the calling thread.
 *
 * The reading is whole: where a rate has no earlier sample, the card is read again 0.1 s later.
 *
 * This waits for the probe: up to five seconds for a reading, and for as long as a scan while the
 * driver starts. A card that is later than that is `lost`. The driver stays open for the next call,
 * until the monitor is stopped or dropped.
 */
void
gpu_monitor_sample (GpuMonitor *self)
{
  g_return_if_fail (GPU_IS_MONITOR (self));

  gpu_job_run (gpu_monitor_start_sample (self), NULL, NULL);
}

/**
 * gpu_monitor_sample_all:
 * @monitors: (array length=n_monitors): monitors
 * @n_monitors: their number
 * @error: return location for an error
 *
 * Like [method@Gpu.Monitor.sample] for each monitor, side by side.
 *
 * Returns: `FALSE` if the wait was ended through [func@Gpu.interrupt_push]
 *
 * Since: 0.3
 */
gboolean
gpu_monitor_sample_all (GpuMonitor **monitors, gsize n_monitors, GError **error)
{
  GpuJob *join;

  for (gsize i = 0; i < n_monitors; i++)
    g_return_val_if_fail (GPU_IS_MONITOR (monitors[i]), FALSE);

  join = gpu_job_new_join (NULL, NULL);
  for (gsize i = 0; i < n_monitors; i++)
    gpu_job_join (join, gpu_monitor_start_sample (monitors[i]));
  return gpu_job_run (join, NULL, error);
}

/**
 * gpu_monitor_sample_async:
 * @self: a monitor
 * @cancellable: (nullable): a cancellable
 * @callback: (scope async): called when the monitor has the reading
 * @user_data: data for @callback
 *
 * Like [method@Gpu.Monitor.sample], without blocking. Signals are emitted in the caller's
 * thread-default main context.
 *
 * Since: 0.2
 */
void
gpu_monitor_sample_async (GpuMonitor *self, GCancellable *cancellable, GAsyncReadyCallback callback,
                          gpointer user_data)
{
  g_return_if_fail (GPU_IS_MONITOR (self));

  gpu_job_run_async (gpu_monitor_start_sample (self), self, gpu_monitor_sample_async, cancellable,
                     callback, user_data);
}

/**
 * gpu_monitor_sample_finish:
 * @self: a monitor
 * @result: the result that the callback was given
 * @error: return location for an error
 *
 * Finishes [method@Gpu.Monitor.sample_async]. A driver's failure is a state and a problem, not an
 * error.
 *
 * Returns: `FALSE` if the sample was cancelled, or the monitor was stopped
 *
 * Since: 0.2
 */
gboolean
gpu_monitor_sample_finish (GpuMonitor *self, GAsyncResult *result, GError **error)
{
  return gpu_job_finish (self, gpu_monitor_sample_async, result, NULL, error);
}

/* Keeps the time of the next tick. */
static void
renew_question (GpuTicker *self)
{
  const GpuQuestion *asked = gpu_channel_get_question (self->channel);
  GpuQuestion question = make_question (self->monitor, asked->due, TRUE);

  if (question.wants.flags != asked->wants.flags)
    gpu_channel_ask (self->channel, &question);
}

static gboolean
ticker_advance (GpuJob *job, GpuWait *wait)
{
  GpuTicker *self = (GpuTicker *) job;
  g_autoptr (GpuMonitor) monitor = NULL;
  g_autoptr (GpuReading) reading = NULL;

  if (g_atomic_int_get (&self->monitor->abandoned))
    return TRUE;

  reading = gpu_channel_receive (self->channel);
  if (reading != NULL)
    {
      guint stops = self->monitor->stops;

      /* A handler that stops the monitor frees the ticker, and one may drop the last reference. */
      monitor = g_object_ref (self->monitor);
      gpu_monitor_apply (monitor, reading);
      if (monitor->stops != stops)
        return TRUE;
      renew_question (self);
    }

  gpu_channel_watch (self->channel, wait);
  return FALSE;
}

static void
ticker_free (GpuTicker *self)
{
  g_source_destroy (self->source);
  g_source_unref (self->source);
  gpu_channel_free (self->channel);
  g_free (self);
}

/* Takes the context, which may be NULL. */
static void
set_context (GpuMonitor *self, GMainContext *context)
{
  GMainContext *old;

  gpu_lock ();
  old = self->context;
  self->context = context;
  self->process = getpid ();
  g_atomic_int_set (&self->abandoned, FALSE);
  gpu_unlock ();

  g_clear_pointer (&old, g_main_context_unref);
}

void
gpu_monitor_ask_anew (GpuMonitor *self, gboolean at_once)
{
  GpuQuestion question = make_question (self, GPU_NEVER, FALSE);
  gint64 now = g_get_monotonic_time ();

  if (self->channel != NULL)
    gpu_channel_ask (self->channel, &question);
  if (!gpu_monitor_get_running (self))
    return;

  /* A reading that is due already stays so. */
  question = make_question (self, now, TRUE);
  if (!at_once && gpu_channel_get_question (self->ticker->channel)->due > now)
    gpu_question_advance (&question, now);
  gpu_channel_ask (self->ticker->channel, &question);
  g_source_set_ready_time (self->ticker->source, 0);
}

/**
 * gpu_monitor_start:
 * @self: a monitor
 *
 * Has the card read at once, and then at each interval.
 *
 * Properties change, and signals are emitted, in the caller's thread-default main context. While
 * that does not run, the card is not read, and the next reading is a fresh one. Keep a reference to
 * the monitor: dropping the last one stops it. In a forked child it is stopped too.
 */
void
gpu_monitor_start (GpuMonitor *self)
{
  GpuChannel *channel;
  GpuTicker *ticker;

  g_return_if_fail (GPU_IS_MONITOR (self));

  if (gpu_monitor_get_running (self) || (channel = take_channel (self, TRUE)) == NULL)
    return;

  g_clear_pointer (&self->ticker, ticker_free);
  self->ticker = ticker = g_new0 (GpuTicker, 1);
  ticker->job.advance = ticker_advance;
  ticker->monitor = self;
  ticker->channel = channel;
  ticker->source = gpu_job_source_new (&ticker->job);
  set_context (self, g_main_context_ref_thread_default ());
  g_source_attach (ticker->source, self->context);
  g_object_notify (G_OBJECT (self), "running");
}

/**
 * gpu_monitor_get_running: (get-property running)
 * @self: a monitor
 *
 * Gets whether the monitor has been started, and not stopped.
 *
 * Returns: `TRUE` if it reads at each interval
 *
 * Since: 0.3
 */
gboolean
gpu_monitor_get_running (GpuMonitor *self)
{
  g_return_val_if_fail (GPU_IS_MONITOR (self), FALSE);

  return self->ticker != NULL && self->process == getpid ();
}

static void
stop (GpuMonitor *self)
{
  self->stops++;
  self->events_time = 0;
  self->has_facts = FALSE;
  g_clear_pointer (&self->ticker, ticker_free);
  set_context (self, NULL);
  g_clear_pointer (&self->channel, gpu_channel_free);
}

/**
 * gpu_monitor_stop:
 * @self: a monitor
 *
 * Stops reading, and lets the driver go if no other monitor has the card.
 *
 * No further reading is applied, and the last values stay.
 */
void
gpu_monitor_stop (GpuMonitor *self)
{
  gboolean was_running;

  g_return_if_fail (GPU_IS_MONITOR (self));

  was_running = self->ticker != NULL;
  stop (self);
  if (was_running)
    g_object_notify (G_OBJECT (self), "running");
}

static gboolean
stop_and_drop (gpointer self)
{
  stop (self);
  g_object_unref (self);
  return G_SOURCE_REMOVE;
}

gboolean
gpu_monitor_stop_from_any_thread (GpuMonitor *self)
{
  g_autoptr (GMainContext) context = NULL;
  g_autoptr (GSource) idle = NULL;

  gpu_lock ();
  if (self->context != NULL && self->process == getpid ())
    context = g_main_context_ref (self->context);
  g_atomic_int_set (&self->abandoned, TRUE);
  gpu_unlock ();

  /* While this thread owns the context, no other is in the ticker. */
  if (context == NULL || g_main_context_acquire (context))
    {
      stop (self);
      if (context != NULL)
        g_main_context_release (context);
      return TRUE;
    }

  idle = g_idle_source_new ();
  g_source_set_priority (idle, G_PRIORITY_DEFAULT);
  g_source_set_callback (idle, stop_and_drop, g_object_ref (self), NULL);
  g_source_attach (idle, context);
  return FALSE;
}
