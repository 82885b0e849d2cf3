#include "attributes/gpu-attributes-private.h"

/**
 * GpuProblem:
 *
 * Says why a driver could not be used, and what to do about it.
 *
 * A scan never fails as a whole. It leaves these instead; see
 * [method@Gpu.Registry.list_problems].
 */
struct _GpuProblem
{
  GpuRecordObject parent_instance;
};

GPU_DEFINE_RECORD_TYPE (GpuProblem, gpu_problem)
