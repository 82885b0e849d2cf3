/* Any query restarts a card's autosuspend timer, so steady polling keeps an idle card awake. A card
 * that could sleep, and has been idle for a while, therefore gets a rest: nothing of it is touched
 * for longer than that timer. If it is still awake then, something else holds it, and the next rest
 * comes later. */

#include "gpu-card-reader-private.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/gpu-sysfs-private.h"

#define FIRST_PATIENCE_US (3 * G_TIME_SPAN_SECOND)
#define LATER_PATIENCE_US (120 * G_TIME_SPAN_SECOND)
#define MAX_PATIENCE_US G_TIME_SPAN_HOUR

/* NVIDIA's driver keeps a timer of its own, which sysfs does not show. */
#define DEFAULT_REST_US (30 * G_TIME_SPAN_SECOND)

struct _GpuCardReader
{
  GpuCard *card;
  GpuSource *source;
  const char *driver; /* interned: the one that the source was chosen for */
  int status_fd;
  gint64 last_read;
  gint64 idle_since; /* 0 while the card is busy */
  gint64 patience;
  gint64 rest_until; /* 0 outside a rest */
};

GpuCardReader *
gpu_card_reader_new (GpuCard *card)
{
  GpuCardReader *self = g_new0 (GpuCardReader, 1);

  self->card = card;
  self->status_fd = -1;
  self->patience = FIRST_PATIENCE_US;
  return self;
}

static void
close_source (GpuCardReader *self)
{
  if (self->source != NULL)
    self->source->close (self->source);
  self->source = NULL;
}

void
gpu_card_reader_free (GpuCardReader *self)
{
  close_source (self);
  if (self->status_fd >= 0)
    close (self->status_fd);
  g_free (self);
}

static gboolean
drives_display (GpuCard *card)
{
  const char *primary = gpu_card_get_primary_node (card);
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
find_rest (GpuCard *card)
{
  const char *folder = gpu_card_get_folder (card);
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
has_never_slept (GpuCard *card)
{
  gint64 slept;

  return gpu_sysfs_read_int (gpu_card_get_folder (card), "power/runtime_suspended_time", &slept)
         && slept == 0;
}

static gboolean
uses_nvml (const GpuCardReader *self)
{
  return g_strcmp0 (self->driver, "nvidia") == 0 && gpu_card_get_pci_address (self->card) != NULL;
}

static gboolean
is_idle (const GpuReading *reading)
{
  if (reading->held)
    return FALSE;

  for (guint row = GPU_MONITOR_ROW_UTILIZATION; row <= GPU_MONITOR_ROW_DECODER_UTILIZATION; row++)
    if (row != GPU_MONITOR_ROW_MEMORY_UTILIZATION
        && gpu_record_get_double (reading->record, row) > 0)
      return FALSE;

  for (guint i = 0; i < reading->processes->len; i++)
    if (gpu_record_get_double (g_array_index (reading->processes, GpuProcessReading, i).record,
                               GPU_PROCESS_ROW_UTILIZATION)
        > 0)
      return FALSE;
  return TRUE;
}

static void
consider_rest (GpuCardReader *self, const GpuReading *reading)
{
  gint64 rest;

  if (!is_idle (reading))
    self->idle_since = 0;
  else if (self->idle_since == 0)
    self->idle_since = reading->time;

  if (self->idle_since == 0 || reading->time - self->idle_since < self->patience)
    return;

  rest = find_rest (self->card);
  if (rest > 0 && self->patience < LATER_PATIENCE_US && has_never_slept (self->card))
    {
      self->patience = LATER_PATIENCE_US;
      return;
    }

  /* Readings that are further apart than a rest give the card its chance already, unless NVML
   * holds it open between them. */
  self->idle_since = 0;
  if (rest > reading->time - self->last_read)
    self->rest_until = g_get_monotonic_time () + rest;
  if (self->rest_until != 0 || (rest > 0 && uses_nvml (self)))
    close_source (self);
}

static int
compare_pids (gconstpointer a, gconstpointer b)
{
  guint32 first = ((const GpuProcessReading *) a)->key;
  guint32 second = ((const GpuProcessReading *) b)->key;

  return (first > second) - (first < second);
}

/* Opening this file costs as much as several of NVML's calls, so it stays open between ticks. */
static gboolean
is_plainly_active (GpuCardReader *self, const char *folder)
{
  char text[sizeof "active"] = "";
  struct stat status;

  if (self->status_fd < 0 && folder != NULL)
    {
      g_autofree char *path = g_build_filename (folder, "power/runtime_status", NULL);

      self->status_fd = open (path, O_RDONLY | O_CLOEXEC);
    }
  if (self->status_fd < 0)
    return FALSE;

  if (fstat (self->status_fd, &status) == 0 && status.st_nlink > 0
      && pread (self->status_fd, text, sizeof text - 1, 0) > 0 && g_str_equal (text, "active"))
    return TRUE;

  close (self->status_fd);
  self->status_fd = -1;
  return FALSE;
}

static GpuReading *
leave_alone (GpuCardReader *self, GpuMonitorState state)
{
  close_source (self);
  self->idle_since = self->rest_until = 0;
  self->patience = FIRST_PATIENCE_US;
  return gpu_reading_new (state);
}

GpuReading *
gpu_card_reader_read (GpuCardReader *self)
{
  const char *driver = g_intern_string (gpu_card_get_kernel_driver (self->card));
  const char *folder = gpu_card_get_folder (self->card);
  GpuPowerState power = GPU_POWER_STATE_ACTIVE;
  GpuReading *reading;

  if (!is_plainly_active (self, folder) && !gpu_card_read_power_state (folder, &power)
      && (folder == NULL || access (folder, F_OK) != 0))
    return leave_alone (self, GPU_MONITOR_STATE_LOST);
  if (power == GPU_POWER_STATE_SUSPENDED)
    return leave_alone (self, GPU_MONITOR_STATE_SUSPENDED);

  reading = gpu_reading_new (GPU_MONITOR_STATE_ACTIVE);
  gpu_record_set_uint (reading->record, GPU_MONITOR_ROW_RESTING, reading->time < self->rest_until);
  if (reading->time < self->rest_until)
    return reading;
  if (self->rest_until != 0)
    self->patience = CLAMP (self->patience * 2, LATER_PATIENCE_US, MAX_PATIENCE_US);
  self->rest_until = 0;

  if (driver != self->driver)
    close_source (self);
  self->driver = driver;
  if (self->source == NULL)
    self->source =
        uses_nvml (self) ? gpu_nvml_source_new (self->card) : gpu_drm_source_new (self->card);

  self->source->read (self->source, reading);
  g_array_sort (reading->processes, compare_pids);
  if (gpu_record_get_uint (reading->record, GPU_MONITOR_ROW_STATE) == GPU_MONITOR_STATE_ACTIVE)
    consider_rest (self, reading);
  self->last_read = reading->time;
  return reading;
}
