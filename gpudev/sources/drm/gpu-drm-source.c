/* Readings from the files of the kernel's DRM drivers, and from their clients' fdinfo. */

#include "gpu-drm-private.h"

#include <string.h>

#include "util/gpu-sysfs-private.h"

#define ROW(name) GPU_MONITOR_ROW_##name

typedef struct
{
  const GpuFoundCard *card;
  guint walk_serial;
} Drm;

static void
read_percent (const char *folder, const char *file, GpuRecord *record, guint row)
{
  gint64 value;

  if (gpu_sysfs_read_int (folder, file, &value) && value >= 0 && value <= 100)
    gpu_record_set_double (record, row, (double) value);
}

static void
read_vram (const char *folder, GpuRecord *record)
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
read_driver_files (const GpuFoundCard *card, GpuRecord *record)
{
  const char *driver = gpu_record_get_pointer (card->record, GPU_CARD_ROW_KERNEL_DRIVER) ?: "";
  const char *primary = gpu_record_get_pointer (card->record, GPU_CARD_ROW_PRIMARY_NODE);
  const char *folder = card->folder;

  /* amdgpu's pcie_bw is left alone: reading it blocks for a second. */
  if (g_str_equal (driver, "amdgpu"))
    {
      read_percent (folder, "gpu_busy_percent", record, ROW (UTILIZATION));
      read_percent (folder, "mem_busy_percent", record, ROW (MEMORY_UTILIZATION));
      read_vram (folder, record);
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

static gboolean
serves (const GpuFoundCard *card)
{
  return card->folder != NULL;
}

static gpointer
drm_open (const GpuFoundCard *card, GpuReading *reading)
{
  return g_memdup2 (&(Drm){ card, 0 }, sizeof (Drm));
}

static void
drm_read (gpointer state, GpuReading *reading)
{
  Drm *self = state;

  read_driver_files (self->card, reading->record);
  if (gpu_record_has (self->card->record, GPU_CARD_ROW_PRIMARY_NODE)
      || gpu_record_has (self->card->record, GPU_CARD_ROW_RENDER_NODE))
    {
      gpu_drm_read_clients (self->card, &self->walk_serial, reading);
      gpu_reading_set_state (reading, GPU_MONITOR_STATE_ACTIVE);
    }
}

static void
drm_read_memory (const GpuFoundCard *card, const char *uuid, GpuReading *reading)
{
  read_vram (card->folder, reading->record);
}

const GpuSource gpu_drm_source = {
  .serves = serves,
  .open = drm_open,
  .read = drm_read,
  .close = g_free,
  .read_memory = drm_read_memory,
};
