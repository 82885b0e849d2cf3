#include "gpu-sleep-private.h"

#include "gpu-holders-private.h"
#include "gpu-rates-private.h"
#include "gpu-source-private.h"
#include "util/gpu-sysfs-private.h"

/* How long a card must be idle before it gets a rest. */
constexpr GTimeSpan PATIENCE_US = 3 * G_TIME_SPAN_SECOND;
constexpr GTimeSpan NEVER_SLEPT_PATIENCE_US = 120 * G_TIME_SPAN_SECOND;

/* NVIDIA's driver keeps a timer of its own, which sysfs does not show. */
constexpr GTimeSpan DEFAULT_REST_US = 30 * G_TIME_SPAN_SECOND;
#define REST_MARGIN_US G_TIME_SPAN_SECOND

/* Most cards can't sleep, and asking whether that has changed takes as long as a reading. */
constexpr GTimeSpan SLEEPLESS_US = 10 * G_TIME_SPAN_SECOND;

constexpr int RESTS_IN_FIRST_PERIOD = 4;
#define MAX_PERIOD_US G_TIME_SPAN_HOUR

struct _GpuSleepPolicy
{
  GpuRates *rates;
  gint64 last_tick;
  gint64 idle_since; /* 0 unless the card is known to be idle */
  gint64 sleepless_until;
  gint64 rest; /* how long one takes */
  guint rests_in_vain;
  gint64 last_rest_end;

  GpuSleepBlocker blocker;
  gint64 blocker_until; /* when that is too old to show */
  gboolean managed;     /* whether the kernel tells of the card's power management at all */

  gint64 rest_from, rest_until; /* both 0 unless a rest is near or under way */
  GpuHolders *holders;          /* from the last reading before it */
};

GpuSleepPolicy *
gpu_sleep_policy_new (void)
{
  GpuSleepPolicy *self = g_new0 (GpuSleepPolicy, 1);

  self->rates = gpu_rates_new ();
  return self;
}

static void
forget_rest (GpuSleepPolicy *self)
{
  self->rest_from = self->rest_until = 0;
  g_clear_pointer (&self->holders, gpu_holders_free);
}

void
gpu_sleep_policy_free (GpuSleepPolicy *self)
{
  forget_rest (self);
  gpu_rates_free (self->rates);
  g_free (self);
}

void
gpu_sleep_policy_reset (GpuSleepPolicy *self)
{
  forget_rest (self);
  self->idle_since = 0;
  self->sleepless_until = 0;
  self->rests_in_vain = 0;
}

static gboolean
drives_display (const GpuFoundCard *card)
{
  gboolean in_use;

  return gpu_found_card_read_display (card, &in_use) && in_use;
}

/* Sets @rest to how long the card needs to fall asleep, unless something keeps it from that. */
static GpuSleepBlocker
find_blocker (const GpuFoundCard *card, gint64 *rest)
{
  const GpuSource *vendors = gpu_sources_find_vendors (card);
  const char *folder = card->folder;
  gint64 delay_ms;

  if (!gpu_sysfs_holds (folder, "power/control", "auto"))
    return GPU_SLEEP_BLOCKER_POWER_CONTROL;
  if (drives_display (card))
    return GPU_SLEEP_BLOCKER_DISPLAY;
  if (!gpu_sysfs_holds (folder, "power/runtime_status", "active")
      || (vendors != NULL && vendors->forbids_sleep (card)))
    return GPU_SLEEP_BLOCKER_DRIVER;

  if (!gpu_sysfs_read_int (folder, "power/autosuspend_delay_ms", &delay_ms))
    *rest = DEFAULT_REST_US;
  else if (delay_ms < 0 || delay_ms > MAX_PERIOD_US / 1000)
    return GPU_SLEEP_BLOCKER_POWER_CONTROL;
  else
    *rest = delay_ms * 1500 + REST_MARGIN_US;
  return GPU_SLEEP_BLOCKER_NONE;
}

static void
look_for_blocker (GpuSleepPolicy *self, const GpuFoundCard *card, gint64 now)
{
  self->blocker = find_blocker (card, &self->rest);
  self->blocker_until = now + SLEEPLESS_US;
  self->managed = self->blocker != GPU_SLEEP_BLOCKER_POWER_CONTROL
                  || (card->folder != NULL && gpu_sysfs_exists (card->folder, "power/control"));
}

void
gpu_sleep_policy_explain (GpuSleepPolicy *self, const GpuFoundCard *card, GpuReading *reading)
{
  gboolean resting = gpu_record_get_uint (reading->record, GPU_MONITOR_ROW_RESTING);

  if (resting && gpu_reading_wants (reading, GPU_MONITOR_ROW_PROCESSES))
    gpu_holders_list (self->holders, card, reading);
  if (!gpu_reading_wants (reading, GPU_MONITOR_ROW_SLEEP_BLOCKER))
    return;

  /* In a rest, the driver is asked nothing. */
  if (!resting && reading->started >= self->blocker_until)
    look_for_blocker (self, card, reading->started);
  if (self->managed)
    gpu_record_set_uint (reading->record, GPU_MONITOR_ROW_SLEEP_BLOCKER, self->blocker);
}

gboolean
gpu_sleep_policy_may_rest (GpuSleepPolicy *self, const GpuFoundCard *card, gint64 now)
{
  if (now < self->sleepless_until)
    return FALSE;
  look_for_blocker (self, card, now);
  if (self->blocker == GPU_SLEEP_BLOCKER_NONE)
    return TRUE;

  gpu_sleep_policy_reset (self);
  self->sleepless_until = now + SLEEPLESS_US;
  return FALSE;
}

/* Distributions allow sleep for many cards whose boards can't. */
static gboolean
has_never_slept (const GpuFoundCard *card)
{
  gint64 slept;

  return gpu_sysfs_read_int (card->folder, "power/runtime_suspended_time", &slept) && slept == 0;
}

static gboolean
is_idle (GpuSleepPolicy *self, const GpuReading *raw)
{
  g_autoptr (GpuReading) reading = gpu_reading_copy (raw);

  /* A missing load is NaN, and so is not 0. */
  gpu_rates_apply (self->rates, reading);
  if (reading->held || gpu_record_get_double (reading->record, GPU_MONITOR_ROW_UTILIZATION) != 0
      || gpu_record_get_double (reading->record, GPU_MONITOR_ROW_VIDEO_UTILIZATION) > 0)
    return FALSE;

  for (guint i = 0; i < reading->processes->len; i++)
    {
      const GpuRecord *process = gpu_entry_at (reading->processes, i)->record;

      if (gpu_record_get_double (process, GPU_PROCESS_ROW_UTILIZATION) > 0
          || gpu_record_get_double (process, GPU_PROCESS_ROW_VIDEO_UTILIZATION) > 0)
        return FALSE;
    }
  return TRUE;
}

/* The first rest starts at once. If it was in vain, another program may be reading the card, so the
 * later ones start at multiples of a period of the clock that all programs share. Each period is a
 * multiple of the shorter ones, so programs that have tried unequally often still meet. */
static gint64
find_start (const GpuSleepPolicy *self, gint64 rest, gint64 now)
{
  gint64 period = RESTS_IN_FIRST_PERIOD * rest;
  gint64 earliest = MAX (now, self->last_rest_end + 2 * rest);

  if (self->rests_in_vain == 0)
    return now;

  for (guint i = 1; i < self->rests_in_vain && 2 * period <= MAX_PERIOD_US; i++)
    period *= 2;
  return (earliest + period - 1) / period * period;
}

gboolean
gpu_sleep_policy_is_resting (GpuSleepPolicy *self, const GpuFoundCard *card, gint64 now)
{
  if (self->rest_until == 0 || now < self->rest_from)
    return FALSE;

  if (now < self->rest_until && !gpu_holders_have_grown (self->holders, card))
    {
      self->last_tick = now;
      return TRUE;
    }

  if (now >= self->rest_until)
    self->rests_in_vain++;
  self->last_rest_end = now;
  self->idle_since = 0;
  forget_rest (self);
  return FALSE;
}

gboolean
gpu_sleep_policy_note_reading (GpuSleepPolicy *self, const GpuFoundCard *card,
                               const GpuReading *reading, gint64 now)
{
  gint64 gap = now - self->last_tick;
  gint64 rest = self->rest, start;

  self->last_tick = now;
  forget_rest (self);
  if (!is_idle (self, reading))
    self->idle_since = 0;
  else if (self->idle_since == 0)
    self->idle_since = now;

  if (self->idle_since == 0 || now - self->idle_since < PATIENCE_US)
    return FALSE;

  if (now - self->idle_since < NEVER_SLEPT_PATIENCE_US && has_never_slept (card))
    return FALSE;

  /* Readings that are so far apart give the card its chance already, unless a driver's library
   * holds it open between them. */
  if (gap >= rest - REST_MARGIN_US)
    return gpu_sources_get_library (card) != NULL;

  start = find_start (self, rest, now);
  if (start - now > rest)
    return FALSE;

  self->rest_from = start;
  self->rest_until = start + rest;
  self->holders = gpu_holders_new (card);
  return start == now;
}
