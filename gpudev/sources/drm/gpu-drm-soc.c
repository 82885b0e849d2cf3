/* The GPUs of systems-on-chip. Their clocks are in devfreq. */

#include "gpu-drm-private.h"

#include "util/gpu-sysfs-private.h"

#define ROW(name) GPU_MONITOR_ROW_##name

/* Mali's drivers count only after an administrator has switched that on. Panthor's file is a
 * mask: 1 counts cycles, and 2 time. */
static void
pan_open (GpuDrm *drm)
{
  gint64 profiling;

  if (gpu_sysfs_read_int (drm->card->folder, "profiling", &profiling) && profiling != 0)
    drm->counted = GPU_WORK_BIT (GPU);
}

/* Rockchip's kernels add this to devfreq, as in "23@300000000Hz". */
static void
read_devfreq_load (GpuDrm *drm, GpuReading *reading)
{
  g_autofree char *folder = gpu_sysfs_find_first (drm->card->folder, "devfreq", "");
  char buffer[GPU_SYSFS_MAX];
  const char *text = gpu_sysfs_read (folder, "load", buffer) ?: "";
  char *end;
  guint64 percent = g_ascii_strtoull (text, &end, 10);

  if (end != text && *end == '@' && percent <= 100)
    gpu_record_set_double (reading->record, ROW (UTILIZATION), (double) percent);
}

const GpuDrmDriver gpu_drm_panfrost = { "panfrost", 0, pan_open, read_devfreq_load };
const GpuDrmDriver gpu_drm_panthor = { "panthor", 0, pan_open, read_devfreq_load };

/* Arm's own driver, which has no DRM node. */
static void
mali_read (GpuDrm *drm, GpuReading *reading)
{
  read_devfreq_load (drm, reading);
  gpu_drm_read_number (drm, "utilisation", reading->record, ROW (UTILIZATION));
}

const GpuDrmDriver gpu_drm_mali = { "mali", .read = mali_read };

const GpuDrmDriver gpu_drm_adreno = { "adreno", GPU_WORK_BIT (GPU) };
const GpuDrmDriver gpu_drm_msm = { "msm", GPU_WORK_BIT (GPU) };

/* After a heading, each line has a queue's name, a clock, its jobs and its nanoseconds of work. */
static void
v3d_read (GpuDrm *drm, GpuReading *reading)
{
  g_auto (GStrv) lines = gpu_sysfs_read_lines (drm->card->folder, "gpu_stats");

  for (GStrv line = lines; *line != NULL; line++)
    {
      g_auto (GStrv) fields = g_strsplit (*line, "\t", -1);
      GpuCounter counter = { .kind = GPU_COUNTER_BUSY };

      if (g_strv_length (fields) != 4 || g_str_equal (fields[0], "cpu")
          || !g_ascii_string_to_unsigned (fields[1], 10, 1, G_MAXUINT64, &counter.clock, NULL)
          || !g_ascii_string_to_unsigned (fields[3], 10, 0, G_MAXUINT64, &counter.value, NULL))
        continue;

      counter.channel = g_str_hash (fields[0]);
      gpu_reading_add_counter (reading, counter);
    }
}

const GpuDrmDriver gpu_drm_v3d = { "v3d", GPU_WORK_BIT (GPU), .read = v3d_read };

/* Jetson's driver, which has no DRM node, gives its load in thousandths. */
static void
nvgpu_read (GpuDrm *drm, GpuReading *reading)
{
  gint64 load;

  if (gpu_sysfs_read_bounded (drm->card->folder, "load", 0, 1000, &load))
    gpu_record_set_double (reading->record, ROW (UTILIZATION), (double) load / 10);
}

const GpuDrmDriver gpu_drm_gk20a = { "gk20a", .read = nvgpu_read };
const GpuDrmDriver gpu_drm_nvgpu = { "nvgpu", .read = nvgpu_read };
