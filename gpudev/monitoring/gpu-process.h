#pragma once

#if !defined(GPUDEV_INSIDE) && !defined(GPUDEV_COMPILATION)
#error "Only <gpudev/gpudev.h> can be included directly."
#endif

#include <gpudev/gpu-version.h>

G_BEGIN_DECLS

#define GPU_TYPE_PROCESS (gpu_process_get_type ())

GPU_PUBLIC
G_DECLARE_FINAL_TYPE (GpuProcess, gpu_process, GPU, PROCESS, GObject)

G_END_DECLS
