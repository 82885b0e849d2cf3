#pragma once

#include <gpudev/util/gpu-interrupt.h>

#include "gpu-wait-private.h"

/* Blocks, and may return early. Returns FALSE if this thread's interrupt function says to stop. */
gboolean gpu_interrupt_wait (GpuWait *wait);
