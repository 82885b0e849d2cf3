#pragma once

#include <gpudev/gpu-version.h>

G_BEGIN_DECLS

#define GPU_TYPE_CARD (gpu_card_get_type ())

GPU_PUBLIC
G_DECLARE_FINAL_TYPE (GpuCard, gpu_card, GPU, CARD, GObject)

GPU_PUBLIC GListModel *gpu_card_get_instances (GpuCard *self);
GPU_PUBLIC GPtrArray *gpu_card_dup_instances (GpuCard *self);
GPU_PUBLIC char **gpu_card_dup_launch_environment (GpuCard *self);

G_END_DECLS
