#pragma once

#include <gpudev/gpu-version.h>

G_BEGIN_DECLS

#define GPU_TYPE_CL_PLATFORM (gpu_cl_platform_get_type ())

/* What a cl_platform_id points to, so that this header needs none of OpenCL's. */
struct _cl_platform_id;

GPU_PUBLIC
G_DECLARE_FINAL_TYPE (GpuClPlatform, gpu_cl_platform, GPU, CL_PLATFORM, GObject)

GPU_PUBLIC GpuClPlatform *gpu_cl_platform_from_handle (struct _cl_platform_id *handle,
                                                       GError **error);
GPU_PUBLIC struct _cl_platform_id *gpu_cl_platform_query_handle (GpuClPlatform *self,
                                                                 GError **error);
GPU_PUBLIC GpuClPlatform *gpu_cl_platform_from_address (guintptr handle, GError **error);
GPU_PUBLIC guintptr gpu_cl_platform_query_address (GpuClPlatform *self, GError **error);

G_END_DECLS
