#include "gpu-sampler-private.h"

#include "sources/gpu-card-reader-private.h"
#include "record/gpu-problem-record-private.h"
#include "util/gpu-library-private.h"

/* A reading that is this late means that the card, or its driver, is stuck. */
#define STUCK_S 5

struct _GpuSampler
{
  GpuCard *card;
  GMutex reader_lock; /* held over calls to the driver, so never taken under the other lock */
  GpuCardReader *reader;

  /* Under the samplers lock. */
  guint users;
  gboolean has_thread;
  GCond wake;
  GPtrArray *subscriptions;
  GpuReading *latest;
};

typedef struct
{
  GSource source;
  GpuSampler *sampler;
  GpuReadingFunc func;
  gpointer data;

  /* Under the samplers lock. */
  gint64 interval;
  gint64 due;
  GpuReading *waiting;
} Subscription;

static GMutex samplers_lock;
static GHashTable *samplers;

GpuSampler *
gpu_sampler_acquire (GpuCard *card)
{
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&samplers_lock);
  GpuSampler *self;

  if (samplers == NULL)
    samplers = g_hash_table_new (NULL, NULL);

  self = g_hash_table_lookup (samplers, card);
  if (self == NULL)
    {
      self = g_new0 (GpuSampler, 1);
      self->card = g_object_ref (card);
      self->reader = gpu_card_reader_new (card);
      self->subscriptions = g_ptr_array_new ();
      g_mutex_init (&self->reader_lock);
      g_cond_init (&self->wake);
      g_hash_table_insert (samplers, card, self);
    }
  self->users++;
  return self;
}

/* Drops the lock, and frees the sampler if neither a monitor nor its thread has it any more. */
static void
unlock_and_collect (GpuSampler *self)
{
  gboolean unused = self->users == 0 && !self->has_thread;

  if (unused)
    g_hash_table_remove (samplers, self->card);
  g_mutex_unlock (&samplers_lock);

  if (!unused)
    return;

  gpu_card_reader_free (self->reader);
  g_clear_pointer (&self->latest, gpu_reading_unref);
  g_ptr_array_unref (self->subscriptions);
  g_mutex_clear (&self->reader_lock);
  g_cond_clear (&self->wake);
  g_object_unref (self->card);
  g_free (self);
}

void
gpu_sampler_release (GpuSampler *self, GSource *subscription)
{
  g_mutex_lock (&samplers_lock);
  self->users--;
  g_ptr_array_remove (self->subscriptions, subscription);
  g_cond_signal (&self->wake);
  unlock_and_collect (self);

  if (subscription != NULL)
    {
      g_source_destroy (subscription);
      g_source_unref (subscription);
    }
}

GpuReading *
gpu_sampler_read (GpuSampler *self, GSource *source)
{
  Subscription *subscription = (Subscription *) source;
  GpuReading *reading;

  g_mutex_lock (&self->reader_lock);
  reading = gpu_card_reader_read (self->reader);
  g_mutex_unlock (&self->reader_lock);

  if (subscription != NULL)
    {
      g_mutex_lock (&samplers_lock);
      g_clear_pointer (&subscription->waiting, gpu_reading_unref);
      g_mutex_unlock (&samplers_lock);
    }
  return reading;
}

/* Ticks fall on multiples of the interval, so that those of different cards fall together. */
static void
schedule (Subscription *subscription, gint64 last)
{
  gint64 interval = subscription->interval;

  subscription->due = (last + interval / 2) / interval * interval + interval;
}

static void
offer (Subscription *subscription, GpuReading *reading)
{
  g_clear_pointer (&subscription->waiting, gpu_reading_unref);
  subscription->waiting = g_atomic_rc_box_acquire (reading);
  schedule (subscription, reading->time);
  g_source_set_ready_time (&subscription->source, 0);
}

static gpointer
run_thread (gpointer data)
{
  GpuSampler *self = data;

  g_mutex_lock (&samplers_lock);
  while (self->subscriptions->len > 0)
    {
      gint64 due = G_MAXINT64, now = g_get_monotonic_time ();
      GpuReading *reading;

      for (guint i = 0; i < self->subscriptions->len; i++)
        due = MIN (due, ((Subscription *) self->subscriptions->pdata[i])->due);
      if (due > now)
        {
          g_cond_wait_until (&self->wake, &samplers_lock, due);
          continue;
        }

      g_mutex_unlock (&samplers_lock);
      reading = gpu_sampler_read (self, NULL);
      g_mutex_lock (&samplers_lock);

      g_clear_pointer (&self->latest, gpu_reading_unref);
      self->latest = reading;
      for (guint i = 0; i < self->subscriptions->len; i++)
        if (((Subscription *) self->subscriptions->pdata[i])->due <= now)
          offer (self->subscriptions->pdata[i], reading);
    }

  self->has_thread = FALSE;
  unlock_and_collect (self);
  return NULL;
}

static GpuReading *
new_stuck_reading (GpuCard *card)
{
  GpuReading *reading = gpu_reading_new (GPU_MONITOR_STATE_LOST);
  const char *driver = gpu_card_get_kernel_driver (card) ?: "The driver";

  gpu_reading_fail (reading, GPU_MONITOR_STATE_LOST,
                    gpu_problem_record_new (0, driver, GPU_PROBLEM_CODE_TIMED_OUT,
                                            "%s has not answered for %s within %d s. Look in the "
                                            "kernel's log.",
                                            driver, gpu_card_get_id (card) ?: "a card", STUCK_S));
  return reading;
}

/* The source is ready when a reading waits, or when one is overdue. */
static gboolean
dispatch (GSource *source, GSourceFunc callback, gpointer user_data)
{
  Subscription *subscription = (Subscription *) source;
  g_autoptr (GpuReading) reading = NULL;
  gint64 now = g_get_monotonic_time ();
  gint64 overdue;

  g_mutex_lock (&samplers_lock);
  reading = g_steal_pointer (&subscription->waiting);
  overdue = subscription->due + STUCK_S * G_TIME_SPAN_SECOND;
  g_source_set_ready_time (source, now < overdue ? overdue : now + subscription->interval);
  g_mutex_unlock (&samplers_lock);

  if (reading == NULL && now >= overdue)
    reading = new_stuck_reading (subscription->sampler->card);
  if (reading != NULL)
    subscription->func (reading, subscription->data);
  return G_SOURCE_CONTINUE;
}

static void
finalize (GSource *source)
{
  g_clear_pointer (&((Subscription *) source)->waiting, gpu_reading_unref);
}

GSource *
gpu_sampler_subscribe (GpuSampler *self, gint64 interval_us, GpuReadingFunc func, gpointer data)
{
  static GSourceFuncs funcs = { .dispatch = dispatch, .finalize = finalize };
  GSource *source = g_source_new (&funcs, sizeof (Subscription));
  Subscription *subscription = (Subscription *) source;

  subscription->sampler = self;
  subscription->func = func;
  subscription->data = data;
  subscription->interval = interval_us;
  subscription->due = g_get_monotonic_time ();
  g_source_set_static_name (source, "gpudev monitor");
  g_source_set_ready_time (source, subscription->due + STUCK_S * G_TIME_SPAN_SECOND);
  g_source_attach (source, g_main_context_get_thread_default ());

  g_mutex_lock (&samplers_lock);
  g_ptr_array_add (self->subscriptions, source);

  /* An extra reading right after a tick would give rates over next to no time. */
  if (self->has_thread && self->latest != NULL
      && subscription->due - self->latest->time < interval_us)
    offer (subscription, self->latest);

  if (!self->has_thread)
    g_thread_unref (g_thread_new ("gpudev-sampler", run_thread, self));
  self->has_thread = TRUE;
  g_cond_signal (&self->wake);
  g_mutex_unlock (&samplers_lock);

  return source;
}

void
gpu_sampler_set_interval (GpuSampler *self, GSource *source, gint64 interval_us)
{
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&samplers_lock);
  Subscription *subscription = (Subscription *) source;
  gint64 now = g_get_monotonic_time ();

  subscription->interval = interval_us;
  if (subscription->due > now)
    schedule (subscription, now);
  g_source_set_ready_time (source, 0);
  g_cond_signal (&self->wake);
}
