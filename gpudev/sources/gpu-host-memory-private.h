#pragma once

#include "gpu-reading-private.h"
#include "sources/pci/gpu-found-card-private.h"

/* NVIDIA's integrated GPUs allocate from the host's memory, and their drivers report none. For
 * those, this sets the total and what is free. */
void gpu_host_memory_fill_in (const GpuFoundCard *card, GpuReading *reading);
