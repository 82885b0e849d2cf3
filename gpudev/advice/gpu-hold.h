#pragma once

#include <gpudev/devices/gpu-registry.h>

G_BEGIN_DECLS

#define GPU_TYPE_HOLD (gpu_hold_get_type ())

GPU_PUBLIC
G_DECLARE_FINAL_TYPE (GpuHold, gpu_hold, GPU, HOLD, GObject)

GPU_PUBLIC GpuHold *gpu_hold_new (GpuRegistry *registry, guint n, const char *const *requirements,
                                  GpuHoldFlags flags, GError **error);
GPU_PUBLIC GPtrArray *gpu_hold_list_devices (GpuHold *self);
GPU_PUBLIC const char *gpu_hold_get_caveats (GpuHold *self);
GPU_PUBLIC char **gpu_hold_dup_environment (GpuHold *self);
GPU_PUBLIC void gpu_hold_release (GpuHold *self);

G_END_DECLS
