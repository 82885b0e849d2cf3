#pragma once

#include <gpudev/gpu-version.h>

G_BEGIN_DECLS

GPU_PUBLIC char *gpu_enum_to_label (GType type, gint64 value);

G_END_DECLS
