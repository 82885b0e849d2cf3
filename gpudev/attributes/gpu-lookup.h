#pragma once

#include <gpudev/devices/gpu-registry.h>
#include <gpudev/monitoring/gpu-monitor.h>

G_BEGIN_DECLS

#define GPU_TYPE_LOOKUP (gpu_lookup_get_type ())

GPU_PUBLIC
G_DECLARE_FINAL_TYPE (GpuLookup, gpu_lookup, GPU, LOOKUP, GObject)

GPU_PUBLIC GpuLookup *gpu_lookup_new (GpuRegistry *registry, const char *key,
                                      const char *const *names, GError **error);
GPU_PUBLIC GpuDevice *gpu_lookup_get_device (GpuLookup *self);
GPU_PUBLIC GpuMonitor *gpu_lookup_get_monitor (GpuLookup *self);
GPU_PUBLIC void gpu_lookup_sample (GpuLookup *self);
GPU_PUBLIC GpuAttributes *gpu_lookup_find (GpuLookup *self, const char *name, GError **error);

G_END_DECLS
