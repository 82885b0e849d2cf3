/* How a monitor gets its readings: once, or at each interval. */

#include "gpu-monitor-private.h"

#include <unistd.h>

#include "util/gpu-job-private.h"
#include "util/gpu-lock-private.h"

typedef struct
{
  GpuJob job;
  GpuMonitor *monitor;
  guint stops; /* the monitor's count when this began */
  GpuChannel *channel;
  guint changes; /* the monitor's count when the channel was taken */
} Sample;

struct _GpuTicker
{
  GpuJob job;
  GpuMonitor *monitor;
  GpuChannel *channel;
  GpuChannel *former; /* keeps the probe and the driver going until a new channel has answered */
  GSource *source;
  gboolean waits_for_first;
};

static GpuChannel *
make_channel (GpuMonitor *self)
{
  GpuRecord *target = gpu_card_make_target (self->card);

  if (target == NULL)
    return gpu_channel_new_replay (gpu_card_dup_reading (self->card));

  gpu_record_set_uint (target, GPU_TARGET_ROW_READINGS, self->readings);
  gpu_record_take (target, GPU_TARGET_ROW_FIELDS, g_strdupv (self->fields));
  return gpu_channel_new (target);
}

/* NULL for an inert monitor. */
static GpuChannel *
take_channel (GpuMonitor *self)
{
  GpuChannel *channel = g_steal_pointer (&self->channel);

  if (channel == NULL && self->card != NULL)
    channel = make_channel (self);
  if (channel != NULL)
    gpu_channel_ask (channel, g_get_monotonic_time ());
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

  reading = gpu_channel_receive (self->channel, wait);
  if (reading == NULL)
    return FALSE;

  if (monitor->channel == NULL && monitor->changes == self->changes)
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
static GpuJob *
start_sample (GpuMonitor *monitor)
{
  GpuChannel *channel = take_channel (monitor);
  Sample *self;

  if (channel == NULL)
    return NULL;

  self = g_new (Sample, 1);
  *self = (Sample){ { sample_advance, sample_free },
                    g_object_ref (monitor),
                    monitor->stops,
                    channel,
                    monitor->changes };
  return &self->job;
}

/**
 * gpu_monitor_sample:
 * @self: a monitor
 *
 * Reads the card once, and emits what a tick does, in the calling thread.
 *
 * This waits for the probe: up to five seconds for a reading, and for as long as a scan while the
 * driver starts. A card that is later than that is `lost`. The driver stays open for the next call,
 * until the monitor is stopped or dropped.
 */
void
gpu_monitor_sample (GpuMonitor *self)
{
  GpuJob *job;

  g_return_if_fail (GPU_IS_MONITOR (self));

  job = start_sample (self);
  if (job != NULL)
    gpu_job_run (job, NULL, NULL);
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

  gpu_job_run_async (start_sample (self), self, gpu_monitor_sample_async, cancellable, callback,
                     user_data);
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

/* Ticks fall on multiples of the interval, so that those of different monitors fall together. */
static void
ask_for_next_tick (GpuTicker *self, gint64 last)
{
  gint64 interval = llround (self->monitor->interval * G_TIME_SPAN_SECOND);

  gpu_channel_ask (self->channel, (last + interval / 2) / interval * interval + interval);
}

static gboolean
ticker_advance (GpuJob *job, GpuWait *wait)
{
  GpuTicker *self = (GpuTicker *) job;
  g_autoptr (GpuMonitor) monitor = NULL;
  g_autoptr (GpuReading) reading = NULL;
  guint stops;

  if (g_atomic_int_get (&self->monitor->abandoned))
    return TRUE;

  reading = gpu_channel_receive (self->channel, wait);
  if (reading == NULL)
    return FALSE;

  self->waits_for_first = FALSE;
  g_clear_pointer (&self->former, gpu_channel_free);
  ask_for_next_tick (self, reading->finished);

  /* A handler that stops the monitor frees the ticker, and one may drop the last reference. */
  monitor = g_object_ref (self->monitor);
  stops = monitor->stops;
  gpu_monitor_apply (monitor, reading);
  if (monitor->stops != stops)
    return TRUE;

  *wait = gpu_channel_get_wait (self->channel);
  return FALSE;
}

static void
ticker_free (GpuTicker *self)
{
  g_source_destroy (self->source);
  g_source_unref (self->source);
  gpu_channel_free (self->channel);
  g_clear_pointer (&self->former, gpu_channel_free);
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

static gboolean
is_ticking (const GpuMonitor *self)
{
  return self->ticker != NULL && self->process == getpid ();
}

void
gpu_monitor_reconnect (GpuMonitor *self)
{
  self->changes++;
  g_clear_pointer (&self->channel, gpu_channel_free);
  if (!is_ticking (self))
    return;

  if (self->ticker->former == NULL)
    self->ticker->former = self->ticker->channel;
  else
    gpu_channel_free (self->ticker->channel);
  self->ticker->channel = take_channel (self);
  self->ticker->waits_for_first = TRUE;
  g_source_set_ready_time (self->ticker->source, 0);
}

void
gpu_monitor_reschedule (GpuMonitor *self)
{
  if (!is_ticking (self) || self->ticker->waits_for_first)
    return;

  ask_for_next_tick (self->ticker, g_get_monotonic_time ());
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

  if (is_ticking (self) || (channel = take_channel (self)) == NULL)
    return;

  g_clear_pointer (&self->ticker, ticker_free);
  self->ticker = ticker = g_new0 (GpuTicker, 1);
  ticker->job.advance = ticker_advance;
  ticker->monitor = self;
  ticker->channel = channel;
  ticker->waits_for_first = TRUE;
  ticker->source = gpu_job_source_new (&ticker->job);
  set_context (self, g_main_context_ref_thread_default ());
  g_source_attach (ticker->source, self->context);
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
  g_return_if_fail (GPU_IS_MONITOR (self));

  self->stops++;
  self->events_time = 0;
  g_clear_pointer (&self->ticker, ticker_free);
  set_context (self, NULL);
  g_clear_pointer (&self->channel, gpu_channel_free);
  g_clear_pointer (&self->rates, gpu_rates_free);
}

static gboolean
stop_and_drop (gpointer self)
{
  gpu_monitor_stop (self);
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
      gpu_monitor_stop (self);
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
