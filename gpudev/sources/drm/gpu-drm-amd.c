/* amdgpu, and radeon for the cards before it. */

#include "gpu-drm-amd-private.h"

#include <radeon_drm.h>
#include <string.h>

#include "gpu-amd-metrics-private.h"
#include "sources/hwmon/gpu-hwmon-private.h"
#include "util/gpu-sysfs-private.h"

#define ROW(name) GPU_MONITOR_ROW_##name

/* The version of the video block. VCN has the hardware number 12, as UVD had before it. */
#define VIDEO_MAJOR "ip_discovery/die/0/12/0/major"

static void
read_metrics (GpuDrm *drm, GpuReading *reading)
{
  gboolean wants_throttling = gpu_reading_wants (reading, ROW (THROTTLE_REASONS));
  gboolean wants_energy =
      gpu_reading_wants (reading, ROW (ENERGY)) && !gpu_record_has (reading->record, ROW (ENERGY));
  guint model = gpu_record_get_uint (drm->card->record, GPU_CARD_ROW_DEVICE_ID);
  guint8 bytes[GPU_SYSFS_MAX];
  gssize size = wants_throttling || wants_energy
                    ? gpu_sysfs_read_bytes (drm->card->folder, "gpu_metrics", bytes, sizeof bytes)
                    : 0;
  const GpuAmdMetrics metrics = { bytes, MAX (size, 0) };
  GpuThrottleReasons reasons;
  double joules;

  if (metrics.size == 0)
    return;

  /* The sensors may come after the card does. An APU has none for its hotspot. */
  if (wants_throttling && !drm->integrated && isnan (drm->hotspot_limit))
    drm->hotspot_limit = gpu_hwmon_read_hotspot_limit (drm->card);

  if (wants_throttling && gpu_amd_metrics_find_throttling (&metrics, drm->hotspot_limit, &reasons))
    gpu_record_set_uint (reading->record, ROW (THROTTLE_REASONS), reasons);
  if (wants_energy && gpu_amd_metrics_find_energy (&metrics, model, &joules))
    gpu_record_set_double (reading->record, ROW (ENERGY), joules);
}

/* The file has a line for each level of a clock, such as "1: 800Mhz *" for the present one. This
 * gives the highest of the lines that have the mark, which may be empty. */
static void
read_level (const GpuDrm *drm, const char *file, const char *mark, GpuRecord *record, guint row)
{
  g_auto (GStrv) lines = gpu_sysfs_read_lines (drm->card->folder, file);

  for (GStrv line = lines; *line != NULL; line++)
    {
      guint64 megahertz = g_ascii_strtoull ((strchr (*line, ':') ?: ":") + 1, NULL, 10);

      if (strstr (*line, mark) != NULL && megahertz > 0 && megahertz < 30000)
        gpu_record_set_uint (record, row,
                             MAX (gpu_record_get_uint (record, row), megahertz * 1000000));
    }
}

/* Vega 10, 12 and 20 are the only chips that list their blocks and have UVD, in version 7. */
static gboolean
has_uvd (const GpuFoundCard *card)
{
  guint model = gpu_record_get_uint (card->record, GPU_CARD_ROW_DEVICE_ID);

  return (model >= 0x6860 && model <= 0x687f) || (model >= 0x69a0 && model <= 0x69af)
         || (model >= 0x66a0 && model <= 0x66af);
}

static void
amdgpu_open (GpuDrm *drm)
{
  gint64 version;

  /* ROCm's work does not go through the scheduler, which keeps the counters. */
  drm->never_counted = GPU_WORK_BIT (GPU);
  drm->omits_idle_engines = TRUE;
  drm->hotspot_limit = NAN;

  if (!gpu_sysfs_read_int (drm->card->folder, VIDEO_MAJOR, &version))
    return;

  drm->has_one_video_queue = version >= 4 && !has_uvd (drm->card);
  if (!drm->has_one_video_queue)
    drm->counted |= GPU_WORK_BIT (ENCODER) | GPU_WORK_BIT (DECODER);
}

/* pcie_bw is left alone: reading it blocks for a second. */
static void
amdgpu_read (GpuDrm *drm, GpuReading *reading)
{
  gpu_drm_read_number (drm, "gpu_busy_percent", reading->record, ROW (UTILIZATION));
  gpu_drm_read_number (drm, "mem_busy_percent", reading->record, ROW (MEMORY_UTILIZATION));
  gpu_drm_read_number (drm, "vcn_busy_percent", reading->record, ROW (VIDEO_UTILIZATION));
  gpu_amd_read_errors (drm, reading);
  read_metrics (drm, reading);

  if (gpu_reading_wants (reading, ROW (VIDEO_CLOCK_HZ)))
    read_level (drm, "pp_dpm_vclk", "*", reading->record, ROW (VIDEO_CLOCK_HZ));

  /* An APU has no sensor for this. */
  if (gpu_reading_wants (reading, ROW (MEMORY_CLOCK_HZ))
      && !gpu_record_has (reading->record, ROW (MEMORY_CLOCK_HZ)))
    read_level (drm, "pp_dpm_mclk", "*", reading->record, ROW (MEMORY_CLOCK_HZ));
}

static void
amdgpu_read_facts (const GpuDrm *drm, GpuRecord *facts)
{
  /* ROCm's UUID is "GPU-" and these 16 digits. */
  gpu_drm_read_text (drm, "unique_id", facts, GPU_CARD_ROW_UUID);
  gpu_drm_read_text (drm, "serial_number", facts, GPU_CARD_ROW_SERIAL);
  gpu_drm_read_text (drm, "vbios_version", facts, GPU_CARD_ROW_VBIOS_VERSION);
  read_level (drm, "pp_dpm_sclk", "", facts, GPU_CARD_ROW_MAX_CLOCK_HZ);
  read_level (drm, "pp_dpm_mclk", "", facts, GPU_CARD_ROW_MAX_MEMORY_CLOCK_HZ);
  gpu_amd_read_ecc_mode (drm->card, facts);
  gpu_amd_read_topology (drm->card, facts);
}

static void
amdgpu_read_memory (GpuDrm *drm, GpuRecord *record)
{
  gpu_drm_read_number (drm, "mem_info_vram_used", record, ROW (MEMORY_USED));
  gpu_drm_read_number (drm, "mem_info_vram_total", record, ROW (MEMORY_TOTAL));
  gpu_drm_read_number (drm, "mem_info_gtt_used", record, ROW (SYSTEM_MEMORY_USED));
  gpu_drm_read_number (drm, "mem_info_gtt_total", record, ROW (SYSTEM_MEMORY_TOTAL));
}

const GpuDrmDriver gpu_drm_amdgpu = {
  .name = "amdgpu",
  .counted = GPU_WORK_BIT (VIDEO),
  .open = amdgpu_open,
  .read = amdgpu_read,
  .read_memory = amdgpu_read_memory,

  .read_facts = amdgpu_read_facts,
};

/* The request says how wide the answer is. */
static gboolean
ask_radeon (GpuDrm *drm, guint request, gpointer answer)
{
  struct drm_radeon_info info = { .request = request, .value = (guintptr) answer };

  return gpu_drm_ioctl (drm, DRM_IOCTL_RADEON_INFO, &info);
}

static void
radeon_read (GpuDrm *drm, GpuReading *reading)
{
  guint32 megahertz = 0;

  if (gpu_reading_wants (reading, ROW (MEMORY_CLOCK_HZ))
      && ask_radeon (drm, RADEON_INFO_CURRENT_GPU_MCLK, &megahertz) && megahertz > 0)
    gpu_record_set_uint (reading->record, ROW (MEMORY_CLOCK_HZ), (guint64) megahertz * 1000000);
}

static void
radeon_read_memory (GpuDrm *drm, GpuRecord *record)
{
  struct drm_radeon_gem_info sizes = {};
  guint64 used = 0;

  if (gpu_drm_ioctl (drm, DRM_IOCTL_RADEON_GEM_INFO, &sizes))
    {
      gpu_record_set_uint (record, ROW (MEMORY_TOTAL), sizes.vram_size);
      gpu_record_set_uint (record, ROW (SYSTEM_MEMORY_TOTAL), sizes.gart_size);
    }
  if (ask_radeon (drm, RADEON_INFO_VRAM_USAGE, &used))
    gpu_record_set_uint (record, ROW (MEMORY_USED), used);
  if (ask_radeon (drm, RADEON_INFO_GTT_USAGE, &used))
    gpu_record_set_uint (record, ROW (SYSTEM_MEMORY_USED), used);
}

const GpuDrmDriver gpu_drm_radeon = { "radeon", 0, NULL, radeon_read, radeon_read_memory };
