#pragma once

#include "gpu-cuda-api-private.h"

/* The devices that the driver shows in this process, by ordinal. */
typedef struct
{
  const GpuCudaApi *api;
  GArray *handles;
  GPtrArray *ids; /* NULL for a device that does not answer */
  GArray *codes;  /* why not */
  int runtime_version;
} GpuCudaReader;

/* Loads the driver, or gives the problem with that. @runtime is a libcudart's path, or NULL. */
GpuCudaReader *gpu_cuda_reader_new (const char *runtime, GpuRecord **problem);
void gpu_cuda_reader_free (GpuCudaReader *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GpuCudaReader, gpu_cuda_reader_free)

/* Returns the device's record or, where it does not answer, a problem's. */
GpuRecord *gpu_cuda_reader_read (GpuCudaReader *self, guint ordinal);

/* Fills the rows that follow from the driver's attributes. */
void gpu_cuda_derive (GpuRecord *record);

/* The row that has the most shared memory that a block can get. */
guint gpu_cuda_choose_shared_memory_row (const GpuRecord *record);
