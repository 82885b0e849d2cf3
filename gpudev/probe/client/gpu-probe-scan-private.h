#pragma once

#include "probe/pipe/gpu-codec-private.h"

/* Takes all the records of one source, which is one driver. Sources are numbered in a fixed order
 * and arrive in any. Returns FALSE to end the run. */
typedef gboolean (*GpuBatchFunc) (guint source, GPtrArray *records, gpointer data);

/* Runs the probe to its end, or until it is cancelled. Failures arrive as problems. Starts no
 * thread, and leaves no child and no descriptor. */
void gpu_probe_run (GpuApi apis, GCancellable *cancellable, GpuBatchFunc deliver, gpointer data);
