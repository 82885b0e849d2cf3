#pragma once

#include <gpudev/util/gpu-error.h>

#include "gpu-nearest-private.h"

/* Sets a GPU_ERROR whose message is safe to print, whatever the arguments hold. Returns FALSE. */
gboolean gpu_set_error (GError **error, GpuError code, const char *format, ...)
    G_GNUC_PRINTF (3, 4);

/* Ends the search with such an error. Returns NULL. */
gpointer gpu_set_nearest_error (GError **error, GpuError code, GpuNearest *nearest,
                                const char *what);
