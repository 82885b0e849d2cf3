#pragma once

#include <gpudev/util/gpu-interrupt.h>

/* What unfinished work waits for: input on a descriptor, which may be -1, or a time. */
typedef struct
{
  int fd;
  gint64 until;
} GpuWait;

/* Blocks, and may return early. Returns FALSE if this thread's interrupt function says to stop. */
gboolean gpu_wait_for (GpuWait wait);
