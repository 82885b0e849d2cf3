#pragma once

#include "gpu-drm-private.h"

/* The wanted error counts and bad pages, and an event if more errors went uncorrected. */
void gpu_amd_read_errors (GpuDrm *drm, GpuReading *reading);
void gpu_amd_read_ecc_mode (const GpuFoundCard *card, GpuRecord *facts);

/* The architecture and the direct links, where the compute driver knows the card. */
void gpu_amd_read_topology (const GpuFoundCard *card, GpuRecord *facts);
