#pragma once

#include <gpudev/util/gpu-error.h>

/* Sets a GPU_ERROR whose message is safe to print, whatever the arguments hold. Returns FALSE. */
gboolean gpu_set_error (GError **error, GpuError code, const char *format, ...)
    G_GNUC_PRINTF (3, 4);
