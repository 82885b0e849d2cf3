#pragma once

#include <gpudev/cards/gpu-card-list.h>
#include <gpudev/devices/gpu-device.h>

G_BEGIN_DECLS

#define GPU_TYPE_REGISTRY (gpu_registry_get_type ())

GPU_PUBLIC
G_DECLARE_FINAL_TYPE (GpuRegistry, gpu_registry, GPU, REGISTRY, GObject)

GPU_PUBLIC GpuRegistry *gpu_registry_get_default (void);
GPU_PUBLIC GpuRegistry *gpu_registry_peek_default (void);

GPU_PUBLIC void gpu_registry_scan (GpuRegistry *self, GpuApi apis);
GPU_PUBLIC void gpu_registry_scan_async (GpuRegistry *self, GpuApi apis, GCancellable *cancellable,
                                         GAsyncReadyCallback callback, gpointer user_data);
GPU_PUBLIC gboolean gpu_registry_scan_finish (GpuRegistry *self, GAsyncResult *result,
                                              GError **error);

GPU_PUBLIC GPtrArray *gpu_registry_list_devices (GpuRegistry *self, GpuApi apis,
                                                 GpuDeviceType types);
GPU_PUBLIC GPtrArray *gpu_registry_list_devices_for_card (GpuRegistry *self, GpuCard *card);
GPU_PUBLIC GPtrArray *gpu_registry_list_platforms (GpuRegistry *self);
GPU_PUBLIC GPtrArray *gpu_registry_list_problems (GpuRegistry *self);
GPU_PUBLIC GpuCardList *gpu_registry_get_cards (GpuRegistry *self);

GPU_PUBLIC GpuDevice *gpu_registry_find (GpuRegistry *self, const char *key, GError **error);
GPU_PUBLIC GpuApi gpu_api_from_key (const char *key);
GPU_PUBLIC const char *gpu_api_get_label (GpuApi api);
GPU_PUBLIC char *gpu_registry_dup_key (GpuRegistry *self, GpuDevice *device);

GPU_PUBLIC GpuRegistry *gpu_registry_new_from_snapshot (const char *filename, GError **error);
GPU_PUBLIC gboolean gpu_registry_capture (GpuRegistry *self, GError **error);
GPU_PUBLIC void gpu_registry_capture_async (GpuRegistry *self, GCancellable *cancellable,
                                            GAsyncReadyCallback callback, gpointer user_data);
GPU_PUBLIC gboolean gpu_registry_capture_finish (GpuRegistry *self, GAsyncResult *result,
                                                 GError **error);
GPU_PUBLIC gboolean gpu_registry_save_snapshot (GpuRegistry *self, const char *filename,
                                                GError **error);
GPU_PUBLIC char *gpu_registry_to_json (GpuRegistry *self);
GPU_PUBLIC GDateTime *gpu_registry_dup_time (GpuRegistry *self);
GPU_PUBLIC void gpu_registry_set_identify (GpuRegistry *self, gboolean identify);

G_END_DECLS
