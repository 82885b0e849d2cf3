#pragma once

#include <gpudev/devices/gpu-device.h>
#include <gpudev/backends/opencl/gpu-cl-platform.h>

G_BEGIN_DECLS

#define GPU_TYPE_CL_DEVICE (gpu_cl_device_get_type ())

/* What a cl_device_id points to, so that this header needs none of OpenCL's. */
struct _cl_device_id;

GPU_PUBLIC
GPU_DECLARE_INTERNAL_TYPE (GpuClDevice, gpu_cl_device, CL_DEVICE)

GPU_PUBLIC GpuClDevice *gpu_cl_device_from_handle (struct _cl_device_id *handle, GError **error);
GPU_PUBLIC struct _cl_device_id *gpu_cl_device_query_handle (GpuClDevice *self, GError **error);
GPU_PUBLIC GpuClDevice *gpu_cl_device_from_address (guintptr handle, GError **error);
GPU_PUBLIC guintptr gpu_cl_device_query_address (GpuClDevice *self, GError **error);

GPU_PUBLIC gboolean gpu_cl_device_has_extension (GpuClDevice *self, const char *extension);
GPU_PUBLIC gboolean gpu_cl_device_check_version (GpuClDevice *self, guint major, guint minor);

GPU_PUBLIC GPtrArray *gpu_cl_device_partition_equally (GpuClDevice *self, guint compute_units,
                                                       GError **error);
GPU_PUBLIC GPtrArray *gpu_cl_device_partition_by_counts (GpuClDevice *self, const guint *counts,
                                                         gsize n_counts, GError **error);
GPU_PUBLIC GPtrArray *
gpu_cl_device_partition_by_affinity (GpuClDevice *self, GpuClAffinityDomain domain, GError **error);

G_END_DECLS
