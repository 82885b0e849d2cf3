#pragma once

#include <gpudev/monitoring/gpu-monitor.h>
#include <gpudev/devices/gpu-registry.h>

G_BEGIN_DECLS

/* What follows from the facts and readings. */

GPU_PUBLIC GpuDistance gpu_card_get_distance (GpuCard *self, GpuCard *other);
GPU_PUBLIC guint gpu_card_count_direct_links (GpuCard *self, GpuCard *other);

GPU_PUBLIC GPtrArray *gpu_registry_pick (GpuRegistry *self, guint n,
                                         const char *const *requirements, GError **error);
GPU_PUBLIC GPtrArray *gpu_registry_pick_full (GpuRegistry *self, guint n,
                                              const char *const *requirements, char **caveats,
                                              GError **error);

G_END_DECLS
