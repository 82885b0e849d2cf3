#include "attributes/gpu-attributes-private.h"

/**
 * GpuProcess:
 *
 * A process that uses a card, as one of [property@Gpu.Monitor:processes].
 *
 * It stays the same object from one reading to the next, and notifies what changes.
 */
struct _GpuProcess
{
  GpuRecordObject parent_instance;
};

GPU_DEFINE_RECORD_TYPE (GpuProcess, gpu_process)
