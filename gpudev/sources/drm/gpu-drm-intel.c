/* i915 and xe, and ivpu for the NPU. */

#include "gpu-drm-private.h"

#include <i915_drm.h>
#include <string.h>

#include "gpu-drm-uapi-private.h"
#include "util/gpu-sysfs-private.h"

#define ROW(name) GPU_MONITOR_ROW_##name

constexpr int MILLISECOND_NS = 1000000;
constexpr int MAX_ANSWER = 65536;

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
add_bytes (GpuRecord *record, guint row, guint64 bytes)
{
  gpu_record_set_uint (record, row,
                       gpu_record_get_uint (record, row) + MIN (bytes, 2 * GPU_DRM_MAX_BYTES));
}

/* The paths of the entries of one of the card's folders, from the card's own. A card has one or
 * more tiles, and each a GT for graphics and, from Meteor Lake on, one for video. */
static GPtrArray *
list_parts (const GpuDrm *drm, const char *parent, const char *prefix)
{
  g_autofree char *folder = g_build_filename (drm->card->folder, parent, NULL);
  g_autoptr (GPtrArray) names = gpu_sysfs_list (folder, prefix);
  GPtrArray *paths = g_ptr_array_new_with_free_func (g_free);

  for (guint i = 0; i < names->len; i++)
    g_ptr_array_add (paths, g_build_filename (parent, names->pdata[i], NULL));
  return paths;
}

static void
read_rc6 (const GpuDrm *drm, const char *folder, GpuReading *reading)
{
  g_autofree char *switch_file = g_build_filename (folder, "rc6_enable", NULL);
  g_autofree char *counter_file = g_build_filename (folder, "rc6_residency_ms", NULL);
  gint64 enabled;

  if (!gpu_sysfs_read_int (drm->card->folder, switch_file, &enabled) || enabled != 0)
    gpu_drm_read_counter (drm, counter_file, MILLISECOND_NS, GPU_COUNTER_POWERED_DOWN, reading);
}

/* i915's files are in the folder of its primary node. */
static char *
name_i915_file (const GpuDrm *drm, const char *name)
{
  const char *primary = gpu_record_get_pointer (drm->card->record, GPU_CARD_ROW_PRIMARY_NODE);

  return g_build_filename ("drm", strrchr (primary ?: "/", '/'), name, NULL);
}

static void
i915_read (GpuDrm *drm, GpuReading *reading)
{
  g_autofree char *clock = name_i915_file (drm, "gt_act_freq_mhz");
  g_autofree char *video_clock = name_i915_file (drm, "gt/gt1/rps_act_freq_mhz");
  g_autofree char *first_gt = name_i915_file (drm, "gt/gt0");
  g_autofree char *throttle = g_build_filename (drm->card->folder, first_gt, NULL);

  gpu_drm_read_number (drm, clock, reading->record, ROW (CLOCK_HZ));
  if (gpu_reading_wants (reading, ROW (THROTTLE_REASONS)))
    read_intel_throttling (throttle, "throttle_reason_status", "throttle_reason_", reading->record);

  /* On a discrete card, a second GT is a second tile. */
  if (drm->integrated)
    gpu_drm_read_number (drm, video_clock, reading->record, ROW (VIDEO_CLOCK_HZ));
}

static void
i915_read_time_off (GpuDrm *drm, GpuReading *reading)
{
  g_autofree char *parent = name_i915_file (drm, "gt");
  g_autoptr (GPtrArray) gts = list_parts (drm, parent, "gt");
  g_autofree char *before_gts = name_i915_file (drm, "power");
  guint n_counters = reading->counters->len;

  for (guint i = 0; i < gts->len; i++)
    read_rc6 (drm, gts->pdata[i], reading);
  if (reading->counters->len == n_counters)
    read_rc6 (drm, before_gts, reading);
}

static void
i915_read_memory (GpuDrm *drm, GpuRecord *record)
{
  struct drm_i915_query_item item = { .query_id = DRM_I915_QUERY_MEMORY_REGIONS };
  struct drm_i915_query query = { .num_items = 1, .items_ptr = (guintptr) &item };
  g_autofree struct drm_i915_query_memory_regions *answer = NULL;

  /* The driver keeps no account of system memory. The first call gives the answer's size. */
  if (drm->integrated || !gpu_drm_ioctl (drm, DRM_IOCTL_I915_QUERY, &query)
      || item.length < (int) sizeof *answer || item.length > MAX_ANSWER)
    return;

  answer = g_malloc0 (MAX_ANSWER);
  item.data_ptr = (guintptr) answer;
  if (!gpu_drm_ioctl (drm, DRM_IOCTL_I915_QUERY, &query) || item.length < 0
      || answer->num_regions > (MAX_ANSWER - sizeof *answer) / sizeof *answer->regions)
    return;

  for (guint i = 0; i < answer->num_regions; i++)
    {
      const struct drm_i915_memory_region_info *region = &answer->regions[i];

      if (region->region.memory_class != I915_MEMORY_CLASS_DEVICE)
        continue;

      /* Without CAP_PERFMON, all of it is said to be free. */
      add_bytes (record, ROW (MEMORY_TOTAL), region->probed_size);
      if (region->unallocated_size < region->probed_size)
        add_bytes (record, ROW (MEMORY_USED), region->probed_size - region->unallocated_size);
    }
}

static void
i915_read_facts (const GpuDrm *drm, GpuRecord *facts)
{
  g_autofree char *file = name_i915_file (drm, "gt_RP0_freq_mhz");

  gpu_drm_read_number (drm, file, facts, GPU_CARD_ROW_MAX_CLOCK_HZ);
}

const GpuDrmDriver gpu_drm_i915 = {
  .name = "i915",
  .counted = GPU_WORK_BIT (GPU) | GPU_WORK_BIT (VIDEO),
  .read = i915_read,
  .read_memory = i915_read_memory,
  .read_time_off = i915_read_time_off,
  .read_facts = i915_read_facts,
};

static void
xe_read (GpuDrm *drm, GpuReading *reading)
{
  g_autofree char *throttle =
      g_build_filename (drm->card->folder, "tile0/gt0/freq0/throttle", NULL);

  gpu_drm_read_number (drm, "tile0/gt0/freq0/act_freq", reading->record, ROW (CLOCK_HZ));
  if (gpu_reading_wants (reading, ROW (THROTTLE_REASONS)))
    read_intel_throttling (throttle, "status", "reason_", reading->record);
  gpu_drm_read_number (drm, "tile0/gt1/freq0/act_freq", reading->record, ROW (VIDEO_CLOCK_HZ));
}

static void
xe_read_time_off (GpuDrm *drm, GpuReading *reading)
{
  g_autoptr (GPtrArray) tiles = list_parts (drm, "", "tile");

  for (guint tile = 0; tile < tiles->len; tile++)
    {
      g_autoptr (GPtrArray) gts = list_parts (drm, tiles->pdata[tile], "gt");

      for (guint i = 0; i < gts->len; i++)
        {
          g_autofree char *file = g_strconcat (gts->pdata[i], "/gtidle/idle_residency_ms", NULL);

          gpu_drm_read_counter (drm, file, MILLISECOND_NS, GPU_COUNTER_POWERED_DOWN, reading);
        }
    }
}

static void
xe_read_memory (GpuDrm *drm, GpuRecord *record)
{
  GpuXeQuery query = { .query = GPU_XE_QUERY_MEM_REGIONS };
  g_autofree GpuXeRegions *answer = NULL;

  /* The first call gives the answer's size. */
  if (!gpu_drm_ioctl (drm, GPU_IOCTL_XE_QUERY, &query) || query.size < sizeof *answer
      || query.size > MAX_ANSWER)
    return;

  answer = g_malloc0 (query.size);
  query.data = (guintptr) answer;
  if (!gpu_drm_ioctl (drm, GPU_IOCTL_XE_QUERY, &query)
      || answer->num_mem_regions > (query.size - sizeof *answer) / sizeof *answer->mem_regions)
    return;

  for (guint i = 0; i < answer->num_mem_regions; i++)
    {
      const GpuXeRegion *region = &answer->mem_regions[i];
      gboolean system = region->mem_class == GPU_XE_CLASS_SYSMEM;

      if (!system && region->mem_class != GPU_XE_CLASS_VRAM)
        continue;

      /* Early versions of the driver give 0 to whoever lacks CAP_PERFMON. */
      add_bytes (record, system ? ROW (SYSTEM_MEMORY_TOTAL) : ROW (MEMORY_TOTAL),
                 region->total_size);
      if (region->used != 0)
        add_bytes (record, system ? ROW (SYSTEM_MEMORY_USED) : ROW (MEMORY_USED), region->used);
    }
}

static void
xe_read_facts (const GpuDrm *drm, GpuRecord *facts)
{
  gpu_drm_read_number (drm, "tile0/gt0/freq0/rp0_freq", facts, GPU_CARD_ROW_MAX_CLOCK_HZ);
}

const GpuDrmDriver gpu_drm_xe = {
  .name = "xe",
  .counted = GPU_WORK_BIT (GPU) | GPU_WORK_BIT (VIDEO),
  .read = xe_read,
  .read_memory = xe_read_memory,
  .read_time_off = xe_read_time_off,
  .read_facts = xe_read_facts,
};

static void
ivpu_read (GpuDrm *drm, GpuReading *reading)
{
  gpu_drm_read_counter (drm, "npu_busy_time_us", 1000, GPU_COUNTER_BUSY, reading);
  gpu_drm_read_number (drm, "npu_current_frequency_mhz", reading->record, ROW (CLOCK_HZ));
}

static void
ivpu_read_memory (GpuDrm *drm, GpuRecord *record)
{
  gpu_drm_read_number (drm, "npu_memory_utilization", record, ROW (MEMORY_USED));
}

const GpuDrmDriver gpu_drm_ivpu = { "intel_vpu", 0, NULL, ivpu_read, ivpu_read_memory };
