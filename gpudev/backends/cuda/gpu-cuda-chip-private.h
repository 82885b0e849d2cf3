#pragma once

#include "record/gpu-record-private.h"

/* What the driver does not tell about one compute capability. */
typedef struct
{
  int major, minor;
  const char *architecture;
  guint cores; /* of one multiprocessor, as the next two are */
  guint register_files;
  guint max_blocks;
  GpuMatrixTypes matrix_types;
} GpuCudaChip;

/* Returns NULL for a capability that is missing, or that gpudev does not know. */
const GpuCudaChip *gpu_cuda_chip_find (const GpuRecord *device);
