#pragma once

#if !defined(GPUDEV_INSIDE) && !defined(GPUDEV_COMPILATION)
#error "Only <gpudev/gpudev.h> can be included directly."
#endif

#include <gpudev/gpu-version.h>

G_BEGIN_DECLS

GPU_PUBLIC char *gpu_enum_to_label (GType type, gint64 value);

G_END_DECLS
