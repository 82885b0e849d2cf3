/* amdgpu, and radeon for the cards before it. */

#include "gpu-drm-private.h"

#include <radeon_drm.h>
#include <string.h>

#include "util/gpu-sysfs-private.h"

#define ROW(name) GPU_MONITOR_ROW_##name

/* The version of the video block, whose hardware number is 12. */
#define VCN_MAJOR "ip_discovery/die/0/12/0/major"

#define BITS(first, last) (((guint64) 2 << (last)) - ((guint64) 1 << (first)))

/* RDNA 3 sets this bit at any temperature. */
#define HOTSPOT_BIT BITS (36, 36)
#define HOTSPOT_OFFSET 6
#define LOWEST_HOTSPOT_LIMIT 85

typedef struct
{
  guint64 power, thermal, hardware;
} ThrottleBits;

/* The driver's own numbering, and that of the firmware of the APUs whose table lacks it. */
static const ThrottleBits common_bits = { BITS (0, 23), BITS (32, 43), BITS (44, 47) };
static const ThrottleBits apu_bits = { BITS (0, 3) | BITS (7, 8) | BITS (11, 12), BITS (4, 6),
                                       BITS (9, 10) };

/* The versions of gpu_metrics that say what holds the clocks down; see kgd_pp_interface.h. */
static const struct
{
  guint8 format, first, last;
  gsize offset, size;
  const ThrottleBits *bits;
} throttle_fields[] = {
  { 1, 3, 3, 112, 8, &common_bits },
  { 2, 1, 1, 108, 4, &apu_bits },
  { 2, 2, 4, 120, 8, &common_bits },
};

static guint64
get_little_endian (const guint8 *bytes, gsize size)
{
  guint64 number = 0;

  memcpy (&number, bytes, size);
  return GUINT64_FROM_LE (number);
}

static void
set_throttling (GpuRecord *record, guint64 status, const ThrottleBits *bits)
{
  guint reasons = ((status & bits->power) ? GPU_THROTTLE_REASONS_POWER_CAP : 0)
                  | ((status & bits->thermal) ? GPU_THROTTLE_REASONS_THERMAL : 0)
                  | ((status & bits->hardware) ? GPU_THROTTLE_REASONS_HARDWARE_THERMAL : 0);

  /* Held down for a reason that has no name here, the card is not "not throttled". */
  if (reasons != 0 || status == 0)
    gpu_record_set_uint (record, ROW (THROTTLE_REASONS), reasons);
}

static void
read_throttling (const GpuDrm *drm, GpuRecord *record)
{
  guint8 table[GPU_SYSFS_MAX];
  gssize length = gpu_sysfs_read_bytes (drm->card->folder, "gpu_metrics", table, sizeof table);

  for (guint i = 0; i < G_N_ELEMENTS (throttle_fields); i++)
    {
      gsize offset = throttle_fields[i].offset, size = throttle_fields[i].size;
      guint64 status;

      /* The table starts with its size in two bytes, its format and that format's revision. */
      if (length < (gssize) (offset + size) || table[2] != throttle_fields[i].format
          || table[3] < throttle_fields[i].first || table[3] > throttle_fields[i].last)
        continue;

      /* A field that the firmware does not fill is all ones. */
      status = get_little_endian (table + offset, size);
      if (status == BITS (0, 8 * size - 1))
        return;

      if (table[2] == 1 && get_little_endian (table + HOTSPOT_OFFSET, 2) < LOWEST_HOTSPOT_LIMIT)
        status &= ~HOTSPOT_BIT;
      set_throttling (record, status, throttle_fields[i].bits);
    }
}

/* An APU has no sensor for this. The file has a line for each level, such as "1: 800Mhz *". */
static void
read_memory_clock (const GpuDrm *drm, GpuRecord *record)
{
  char buffer[GPU_SYSFS_MAX];
  g_auto (GStrv) lines =
      g_strsplit (gpu_sysfs_read (drm->card->folder, "pp_dpm_mclk", buffer) ?: "", "\n", -1);

  for (GStrv line = lines; *line != NULL; line++)
    {
      guint64 megahertz = g_ascii_strtoull ((strchr (*line, ':') ?: ":") + 1, NULL, 10);

      if (strchr (*line, '*') != NULL && megahertz > 0 && megahertz < 30000)
        gpu_record_set_uint (record, ROW (MEMORY_CLOCK_HZ), megahertz * 1000000);
    }
}

static void
amdgpu_open (GpuDrm *drm)
{
  gint64 version;

  /* ROCm's work does not go through the scheduler, which keeps the counters. */
  drm->never_counted = GPU_WORK_BIT (GPU);
  drm->omits_idle_engines = TRUE;

  if (!gpu_sysfs_read_int (drm->card->folder, VCN_MAJOR, &version))
    return;

  drm->has_one_video_queue = version >= 4;
  if (!drm->has_one_video_queue)
    drm->counted |= GPU_WORK_BIT (ENCODER) | GPU_WORK_BIT (DECODER);
}

/* pcie_bw is left alone: reading it blocks for a second. */
static void
amdgpu_read (GpuDrm *drm, GpuReading *reading)
{
  gpu_drm_read_percent (drm, "gpu_busy_percent", reading->record, ROW (UTILIZATION));
  gpu_drm_read_percent (drm, "mem_busy_percent", reading->record, ROW (MEMORY_UTILIZATION));
  gpu_drm_read_percent (drm, "vcn_busy_percent", reading->record, ROW (VIDEO_UTILIZATION));
  read_throttling (drm, reading->record);
  if (!gpu_record_has (reading->record, ROW (MEMORY_CLOCK_HZ)))
    read_memory_clock (drm, reading->record);
}

static void
amdgpu_read_memory (GpuDrm *drm, GpuRecord *record)
{
  gpu_drm_read_bytes (drm, "mem_info_vram_used", record, ROW (MEMORY_USED));
  gpu_drm_read_bytes (drm, "mem_info_vram_total", record, ROW (MEMORY_TOTAL));
  gpu_drm_read_bytes (drm, "mem_info_gtt_used", record, ROW (SYSTEM_MEMORY_USED));
  gpu_drm_read_bytes (drm, "mem_info_gtt_total", record, ROW (SYSTEM_MEMORY_TOTAL));
}

const GpuDrmDriver gpu_drm_amdgpu = { "amdgpu", GPU_WORK_BIT (VIDEO), amdgpu_open, amdgpu_read,
                                      amdgpu_read_memory };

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

  if (ask_radeon (drm, RADEON_INFO_CURRENT_GPU_MCLK, &megahertz) && megahertz > 0)
    gpu_record_set_uint (reading->record, ROW (MEMORY_CLOCK_HZ), (guint64) megahertz * 1000000);
}

static void
radeon_read_memory (GpuDrm *drm, GpuRecord *record)
{
  struct drm_radeon_gem_info sizes = { 0 };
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
