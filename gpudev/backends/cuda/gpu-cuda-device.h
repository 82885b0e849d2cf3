#pragma once

#include <gpudev/devices/gpu-device.h>

G_BEGIN_DECLS

#define GPU_TYPE_CUDA_DEVICE (gpu_cuda_device_get_type ())

GPU_PUBLIC
GPU_DECLARE_INTERNAL_TYPE (GpuCudaDevice, gpu_cuda_device, CUDA_DEVICE)

GPU_PUBLIC GpuCudaDevice *gpu_cuda_device_from_handle (int handle, GError **error);
GPU_PUBLIC int gpu_cuda_device_query_handle (GpuCudaDevice *self, GError **error);
GPU_PUBLIC gboolean gpu_cuda_device_check_compute_capability (GpuCudaDevice *self, guint major,
                                                              guint minor);
GPU_PUBLIC gboolean gpu_cuda_device_can_access_peer (GpuCudaDevice *self, GpuCudaDevice *peer);
GPU_PUBLIC int gpu_cuda_device_count_active_blocks (GpuCudaDevice *self, guint threads,
                                                    guint registers, guint64 shared_bytes,
                                                    GError **error);
GPU_PUBLIC int gpu_cuda_device_suggest_block_size (GpuCudaDevice *self, guint registers,
                                                   guint64 shared_bytes, GError **error);

G_END_DECLS
