#pragma once

#include <glib.h>

/* Enough for the 4096 devices that gpudev takes from a driver. */
#define GPU_SNAPSHOT_MAX_MIB 64

/* Says which limit keeps the JSON from opening as a snapshot, or returns NULL. It goes by the text
 * alone, so whatever saves one asks the same question as what opens it. */
const char *gpu_snapshot_find_excess (const char *text, gsize length);
