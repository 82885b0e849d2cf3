#pragma once

#include "gpu-process.h"
#include "sources/gpu-reading-private.h"

/* Both take one of the reading's processes. The second notifies what has changed. */
GpuProcess *gpu_process_new (const GpuReading *reading, const GpuEntry *entry);
void gpu_process_update (GpuProcess *self, const GpuReading *reading, const GpuEntry *entry);

/* That of its entries. */
guint64 gpu_process_get_key (const GpuProcess *self);
