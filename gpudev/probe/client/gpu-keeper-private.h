#pragma once

#include "gpu-probe-private.h"

/* A keeper is a probe that keeps sockets open for as long as this process lives, whatever that
 * closes or executes. */

/* Waits until it has them, so the caller may close its own. */
GpuProbe *gpu_keeper_start (const GArray *sockets, GError **error);

/* Waits until it has closed them, and frees it. A forked child only frees it. */
void gpu_keeper_stop (GpuProbe *keeper);
