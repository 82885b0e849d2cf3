#pragma once

#include <gpudev/gpu-version.h>

G_BEGIN_DECLS

GPU_PUBLIC gboolean gpu_save_text (const char *filename, const char *text, GError **error);

G_END_DECLS
