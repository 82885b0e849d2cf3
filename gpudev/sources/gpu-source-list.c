/* The one list of the sources. */

#include "gpu-source-private.h"

extern const GpuSource gpu_pci_source;
extern const GpuSource gpu_nvml_source;
extern const GpuSource gpu_hwmon_source;
extern const GpuSource gpu_drm_source;

/* The bus comes last, since a driver knows a better name. */
const GpuSource *const gpu_sources[] = {
  &gpu_nvml_source, &gpu_hwmon_source, &gpu_drm_source, &gpu_pci_source, NULL,
};
