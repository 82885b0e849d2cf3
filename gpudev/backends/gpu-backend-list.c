/* The one list of the back ends. */

#include "gpu-backend-private.h"

extern const GpuBackend gpu_cuda_backend;
extern const GpuBackend gpu_cl_backend;
extern const GpuBackend gpu_vk_backend;

const GpuBackend *const gpu_backends[] = {
  &gpu_cuda_backend,
  &gpu_cl_backend,
  &gpu_vk_backend,
  NULL,
};
