#include "gpu-sleep-private.h"

#include <string.h>

#include "gpu-rates-private.h"
#include "gpu-source-private.h"
#include "util/gpu-sysfs-private.h"

/* The patience is how long a card must be idle before it gets a rest. */
#define FIRST_PATIENCE_US (3 * G_TIME_SPAN_SECOND)
#define LATER_PATIENCE_US (120 * G_TIME_SPAN_SECOND)
#define MAX_PATIENCE_US G_TIME_SPAN_HOUR

/* NVIDIA's driver keeps a timer of its own, which sysfs does not show. */
#define DEFAULT_REST_US (30 * G_TIME_SPAN_SECOND)

struct _GpuSleepPolicy
{
  GpuRates *rates;
  gint64 last_read;
  gint64 idle_since; /* 0 while the card is busy */
  gint64 patience;
  gint64 rest_until; /* 0 outside a rest */
};

GpuSleepPolicy *
gpu_sleep_policy_new (void)
{
  GpuSleepPolicy *self = g_new0 (GpuSleepPolicy, 1);

  self->rates = gpu_rates_new ();
  gpu_sleep_policy_reset (self);
  return self;
}

void
gpu_sleep_policy_free (GpuSleepPolicy *self)
{
  gpu_rates_free (self->rates);
  g_free (self);
}

void
gpu_sleep_policy_reset (GpuSleepPolicy *self)
{
  self->idle_since = self->rest_until = 0;
  self->patience = FIRST_PATIENCE_US;
}

static gboolean
drives_display (const GpuFoundCard *card)
{
  const char *primary = gpu_record_get_pointer (card->record, GPU_CARD_ROW_PRIMARY_NODE);
  g_autofree char *prefix = NULL;
  g_autoptr (GPtrArray) connectors = NULL;

  if (primary == NULL)
    return FALSE;

  /* Not "status", which probes the connector. */
  prefix = g_strconcat (strrchr (primary, '/') + 1, "-", NULL);
  connectors = gpu_sysfs_list ("/sys/class/drm", prefix);
  for (guint i = 0; i < connectors->len; i++)
    {
      g_autofree char *file = g_strconcat (connectors->pdata[i], "/enabled", NULL);
      char buffer[GPU_SYSFS_MAX];

      if (g_strcmp0 (gpu_sysfs_read ("/sys/class/drm", file, buffer), "enabled") == 0)
        return TRUE;
    }
  return FALSE;
}

/* How long the card needs to fall asleep; 0 if it is not going to. */
static gint64
find_rest (const GpuFoundCard *card)
{
  const char *folder = card->folder;
  char buffer[GPU_SYSFS_MAX];
  gint64 delay_ms;

  if (g_strcmp0 (gpu_sysfs_read (folder, "power/control", buffer), "auto") != 0
      || g_strcmp0 (gpu_sysfs_read (folder, "power/runtime_status", buffer), "active") != 0
      || drives_display (card))
    return 0;
  if (!gpu_sysfs_read_int (folder, "power/autosuspend_delay_ms", &delay_ms))
    return DEFAULT_REST_US;
  if (delay_ms < 0 || delay_ms > MAX_PATIENCE_US / 1000)
    return 0;
  return delay_ms * 1500 + G_TIME_SPAN_SECOND;
}

/* Distributions allow sleep for every NVIDIA card, and most outside laptops can't. */
static gboolean
has_never_slept (const GpuFoundCard *card)
{
  gint64 slept;

  return gpu_sysfs_read_int (card->folder, "power/runtime_suspended_time", &slept) && slept == 0;
}

static gboolean
is_idle (GpuSleepPolicy *self, const GpuReading *raw)
{
  static const guint loads[] = {
    GPU_MONITOR_ROW_UTILIZATION,
    GPU_MONITOR_ROW_ENCODER_UTILIZATION,
    GPU_MONITOR_ROW_DECODER_UTILIZATION,
  };
  g_autoptr (GpuReading) reading = gpu_reading_copy (raw);

  gpu_rates_apply (self->rates, reading);
  if (reading->held)
    return FALSE;

  for (guint i = 0; i < G_N_ELEMENTS (loads); i++)
    if (gpu_record_get_double (reading->record, loads[i]) > 0)
      return FALSE;

  for (guint i = 0; i < reading->processes->len; i++)
    if (gpu_record_get_double (g_array_index (reading->processes, GpuProcessReading, i).record,
                               GPU_PROCESS_ROW_UTILIZATION)
        > 0)
      return FALSE;
  return TRUE;
}

gboolean
gpu_sleep_policy_is_resting (GpuSleepPolicy *self, const GpuFoundCard *card, gint64 now)
{
  if (now < self->rest_until)
    return TRUE;

  if (self->rest_until != 0)
    self->patience = CLAMP (self->patience * 2, LATER_PATIENCE_US, MAX_PATIENCE_US);
  self->rest_until = 0;
  return FALSE;
}

gboolean
gpu_sleep_policy_note_reading (GpuSleepPolicy *self, const GpuFoundCard *card,
                               const GpuReading *reading, gint64 now)
{
  gint64 gap = now - self->last_read;
  gint64 rest;

  self->last_read = now;
  if (!is_idle (self, reading))
    self->idle_since = 0;
  else if (self->idle_since == 0)
    self->idle_since = now;

  if (self->idle_since == 0 || now - self->idle_since < self->patience)
    return FALSE;

  rest = find_rest (card);
  if (rest > 0 && self->patience < LATER_PATIENCE_US && has_never_slept (card))
    {
      self->patience = LATER_PATIENCE_US;
      return FALSE;
    }

  /* Readings that are further apart than a rest give the card its chance already, unless a
   * driver's library holds it open between them. */
  self->idle_since = 0;
  if (rest > gap)
    self->rest_until = now + rest;
  return self->rest_until != 0 || (rest > 0 && gpu_sources_get_library (card) != NULL);
}
