/* amdgpu, and radeon for the cards before it. */

#include "gpu-drm-amd-private.h"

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

/* The versions that count energy in 64 bits, and the models for which they do. The others' counts
 * wrap within minutes. */
static const struct
{
  guint8 revision;
  gsize offset;
  guint16 first_model, last_model;
} energy_fields[] = {
  { 3, 24, 0x7408, 0x7410 }, /* MI200 */
  { 4, 24, 0, 0xffff },
  { 5, 88, 0, 0xffff },
};

#define ENERGY_STEPS_IN_A_JOULE 65536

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

static void
read_energy (const GpuDrm *drm, GpuRecord *record)
{
  guint8 table[GPU_SYSFS_MAX];
  gssize length = gpu_sysfs_read_bytes (drm->card->folder, "gpu_metrics", table, sizeof table);
  guint64 model = gpu_record_get_uint (drm->card->record, GPU_CARD_ROW_DEVICE_ID);

  for (guint i = 0; i < G_N_ELEMENTS (energy_fields); i++)
    {
      guint64 steps;

      if (length < (gssize) (energy_fields[i].offset + sizeof steps) || table[2] != 1
          || table[3] != energy_fields[i].revision || model < energy_fields[i].first_model
          || model > energy_fields[i].last_model)
        continue;

      /* The second die of an MI250 gives 0, since the first counts for both. */
      steps = get_little_endian (table + energy_fields[i].offset, sizeof steps);
      if (steps != 0 && steps != G_MAXUINT64)
        gpu_record_set_double (record, ROW (ENERGY), (double) steps / ENERGY_STEPS_IN_A_JOULE);
    }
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
  gpu_drm_read_number (drm, "gpu_busy_percent", reading->record, ROW (UTILIZATION));
  gpu_drm_read_number (drm, "mem_busy_percent", reading->record, ROW (MEMORY_UTILIZATION));
  gpu_drm_read_number (drm, "vcn_busy_percent", reading->record, ROW (VIDEO_UTILIZATION));
  gpu_amd_read_errors (drm, reading);

  if (gpu_reading_wants (reading, ROW (THROTTLE_REASONS)))
    read_throttling (drm, reading->record);
  if (gpu_reading_wants (reading, ROW (ENERGY)) && !gpu_record_has (reading->record, ROW (ENERGY)))
    read_energy (drm, reading->record);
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
