/* nouveau counts no load. Its sensors are in hwmon. */

#include "gpu-drm-private.h"

#include "gpu-drm-uapi-private.h"

static void
read_parameter (GpuDrm *drm, guint64 parameter, GpuRecord *record, guint row)
{
  GpuNouveauParam query = { .param = parameter };

  if (gpu_drm_ioctl (drm, GPU_IOCTL_NOUVEAU_GETPARAM, &query))
    gpu_record_set_uint (record, row, query.value);
}

static void
nouveau_read_memory (GpuDrm *drm, GpuRecord *record)
{
  read_parameter (drm, GPU_NOUVEAU_FB_SIZE, record, GPU_MONITOR_ROW_MEMORY_TOTAL);
  read_parameter (drm, GPU_NOUVEAU_VRAM_USED, record, GPU_MONITOR_ROW_MEMORY_USED);
}

const GpuDrmDriver gpu_drm_nouveau = { "nouveau", .read_memory = nouveau_read_memory };
