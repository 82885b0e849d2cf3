#pragma once

#include "gpu-probe-private.h"

/* The one probe that serves all of this process's monitors. It runs while anything holds it. Safe
 * from any thread. */
typedef struct _GpuService GpuService;

/* Whether the next probe is to be started outside Flatpak's sandbox, where that works. */
void gpu_service_set_on_host (gboolean on_host);

/* Starts the probe if need be. After a failure, this gives the same problem for a while, and for
 * longer after each further one. */
GpuService *gpu_service_acquire (GpuRecord **problem);
void gpu_service_release (GpuService *self);

GpuProbe *gpu_service_get_probe (const GpuService *self);

/* For a probe that takes no pipe, or with @silent, one that does not answer. It is given no
 * more pipes. Returns the problem. */
GpuRecord *gpu_service_give_up (GpuService *self, gboolean silent);
