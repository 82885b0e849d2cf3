/* Readings from sysfs, hwmon and fdinfo, for every driver but NVIDIA's own. */

#include "gpu-drm-private.h"

#include <string.h>

#include "util/gpu-sysfs-private.h"

#define ROW(name) GPU_MONITOR_ROW_##name

typedef struct
{
  GpuSource source;
  GpuCard *card;
  GpuHwmon *hwmon;
  GpuDrmClients *clients;
} DrmSource;

static void
read_percent (const char *folder, const char *file, GpuRecord *record, guint row)
{
  gint64 value;

  if (gpu_sysfs_read_int (folder, file, &value) && value >= 0 && value <= 100)
    gpu_record_set_double (record, row, (double) value);
}

void
gpu_drm_read_memory (const char *folder, GpuRecord *record)
{
  gint64 total = -1, used = -1;

  if (gpu_sysfs_read_int (folder, "mem_info_vram_total", &total) && total >= 0)
    gpu_record_set_uint (record, ROW (MEMORY_TOTAL), total);
  if (gpu_sysfs_read_int (folder, "mem_info_vram_used", &used) && used >= 0)
    gpu_record_set_uint (record, ROW (MEMORY_USED), used);
  if (used >= 0 && total >= used)
    gpu_record_set_uint (record, ROW (MEMORY_FREE), total - used);
}

static void
read_intel_throttling (const char *folder, const char *status, const char *prefix,
                       GpuRecord *record)
{
  static const struct
  {
    const char *name;
    GpuThrottleReasons reason;
  } files[] = {
    { "pl1", GPU_THROTTLE_REASONS_POWER_CAP },
    { "pl2", GPU_THROTTLE_REASONS_POWER_CAP },
    { "pl4", GPU_THROTTLE_REASONS_POWER_CAP },
    { "thermal", GPU_THROTTLE_REASONS_THERMAL },
    { "ratl", GPU_THROTTLE_REASONS_THERMAL },
    { "prochot", GPU_THROTTLE_REASONS_HARDWARE_THERMAL },
    { "vr_thermalert", GPU_THROTTLE_REASONS_HARDWARE_THERMAL },
    { "vr_tdc", GPU_THROTTLE_REASONS_HARDWARE_SLOWDOWN },
  };
  gint64 throttled, set;
  guint reasons = 0;

  if (!gpu_sysfs_read_int (folder, status, &throttled))
    return;

  for (guint i = 0; throttled && i < G_N_ELEMENTS (files); i++)
    {
      g_autofree char *file = g_strconcat (prefix, files[i].name, NULL);

      if (gpu_sysfs_read_int (folder, file, &set) && set)
        reasons |= files[i].reason;
    }

  /* Held down for a reason that has no file here, the card is not "not throttled". */
  if (reasons != 0 || !throttled)
    gpu_record_set_uint (record, ROW (THROTTLE_REASONS), reasons);
}

static void
read_megahertz (const char *folder, const char *file, GpuRecord *record)
{
  gint64 value;

  if (gpu_sysfs_read_int (folder, file, &value) && value >= 0 && value <= G_MAXINT)
    gpu_record_set_uint (record, ROW (CLOCK_HZ), value * 1000000);
}

static void
read_driver_files (GpuCard *card, GpuRecord *record)
{
  const char *driver = gpu_card_get_kernel_driver (card) ?: "";
  const char *primary = gpu_card_get_primary_node (card);
  const char *folder = gpu_card_get_folder (card);

  /* amdgpu's pcie_bw is left alone: reading it blocks for a second. */
  if (g_str_equal (driver, "amdgpu"))
    {
      read_percent (folder, "gpu_busy_percent", record, ROW (UTILIZATION));
      read_percent (folder, "mem_busy_percent", record, ROW (MEMORY_UTILIZATION));
      gpu_drm_read_memory (folder, record);
    }
  else if (g_str_equal (driver, "xe"))
    {
      read_megahertz (folder, "tile0/gt0/freq0/act_freq", record);
      read_intel_throttling (folder, "tile0/gt0/freq0/throttle/status",
                             "tile0/gt0/freq0/throttle/reason_", record);
    }
  else if (g_str_equal (driver, "i915") && primary != NULL)
    {
      g_autofree char *node = g_strconcat ("/sys/class/drm", strrchr (primary, '/'), NULL);

      read_megahertz (node, "gt_act_freq_mhz", record);
      read_intel_throttling (node, "gt/gt0/throttle_reason_status", "gt/gt0/throttle_reason_",
                             record);
    }
}

static void
drm_source_read (GpuSource *source, GpuReading *reading)
{
  DrmSource *self = (DrmSource *) source;
  gboolean has_node = gpu_card_get_primary_node (self->card) != NULL
                      || gpu_card_get_render_node (self->card) != NULL;
  gboolean has_sensors;

  /* hwmon comes after the card does, and gets a new number when the driver is bound again. */
  if (self->hwmon == NULL)
    self->hwmon = gpu_hwmon_new (gpu_card_get_folder (self->card));
  has_sensors = gpu_hwmon_read (self->hwmon, reading);
  if (!has_sensors)
    g_clear_pointer (&self->hwmon, gpu_hwmon_free);

  read_driver_files (self->card, reading->record);
  if (has_node)
    gpu_drm_clients_read (self->clients, self->card, reading);
  else if (!has_sensors)
    gpu_record_set_uint (reading->record, ROW (STATE), GPU_MONITOR_STATE_UNSUPPORTED);
}

static void
drm_source_close (GpuSource *source)
{
  DrmSource *self = (DrmSource *) source;

  g_clear_pointer (&self->hwmon, gpu_hwmon_free);
  gpu_drm_clients_free (self->clients);
  g_free (self);
}

GpuSource *
gpu_drm_source_new (GpuCard *card)
{
  DrmSource *self = g_new0 (DrmSource, 1);

  self->source = (GpuSource){ drm_source_read, drm_source_close };
  self->card = card;
  self->clients = gpu_drm_clients_new ();
  return &self->source;
}
