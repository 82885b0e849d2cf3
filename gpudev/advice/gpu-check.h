#pragma once

/* GpuReport is generated, and gpudev.h has declared it by now. */
#include <gpudev/devices/gpu-registry.h>

G_BEGIN_DECLS

GPU_PUBLIC GpuReport *gpu_registry_check (GpuRegistry *self, GpuCard **cards, gsize n_cards,
                                          guint expected, GError **error);
GPU_PUBLIC void gpu_registry_check_async (GpuRegistry *self, GpuCard **cards, gsize n_cards,
                                          guint expected, GCancellable *cancellable,
                                          GAsyncReadyCallback callback, gpointer user_data);
GPU_PUBLIC GpuReport *gpu_registry_check_finish (GpuRegistry *self, GAsyncResult *result,
                                                 GError **error);

G_END_DECLS
