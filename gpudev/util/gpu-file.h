#pragma once

#if !defined(GPUDEV_INSIDE) && !defined(GPUDEV_COMPILATION)
#error "Only <gpudev/gpudev.h> can be included directly."
#endif

#include <gpudev/gpu-version.h>

G_BEGIN_DECLS

GPU_PUBLIC gboolean gpu_save_text (const char *filename, const char *text, GError **error);

G_END_DECLS
