#pragma once

#include <gpudev/util/gpu-interrupt.h>

#include "gpu-wait-private.h"

/* Blocks, and may return early. Fails as cancelled if this thread's interrupt function says so. */
gboolean gpu_interrupt_wait (GpuWait *wait, GError **error);
