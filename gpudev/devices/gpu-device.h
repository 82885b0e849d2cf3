#pragma once

#include <gpudev/gpu-enums.h>
#include <gpudev/cards/gpu-card.h>

G_BEGIN_DECLS

#define GPU_TYPE_DEVICE (gpu_device_get_type ())

GPU_PUBLIC
GPU_DECLARE_INTERNAL_TYPE (GpuDevice, gpu_device, DEVICE)

GPU_PUBLIC GpuCard *gpu_device_get_card (GpuDevice *self);
GPU_PUBLIC GpuCard *gpu_device_get_instance (GpuDevice *self);
GPU_PUBLIC gboolean gpu_device_refresh (GpuDevice *self, GError **error);
GPU_PUBLIC void gpu_device_refresh_async (GpuDevice *self, GCancellable *cancellable,
                                          GAsyncReadyCallback callback, gpointer user_data);
GPU_PUBLIC gboolean gpu_device_refresh_finish (GpuDevice *self, GAsyncResult *result,
                                               GError **error);
GPU_PUBLIC void gpu_device_load_async (GpuDevice *self, GCancellable *cancellable,
                                       GAsyncReadyCallback callback, gpointer user_data);
GPU_PUBLIC gboolean gpu_device_load_finish (GpuDevice *self, GAsyncResult *result, GError **error);
GPU_PUBLIC guint64 gpu_device_query_free_memory (GpuDevice *self, GError **error);
GPU_PUBLIC void gpu_device_query_free_memory_async (GpuDevice *self, GCancellable *cancellable,
                                                    GAsyncReadyCallback callback,
                                                    gpointer user_data);
GPU_PUBLIC guint64 gpu_device_query_free_memory_finish (GpuDevice *self, GAsyncResult *result,
                                                        GError **error);
GPU_PUBLIC char *gpu_device_to_string (GpuDevice *self);
GPU_PUBLIC char *gpu_device_to_json (GpuDevice *self);

G_END_DECLS
