#include "attributes/gpu-attributes-private.h"

/**
 * GpuEvent:
 *
 * Something that happened to a card, as [signal@Gpu.Monitor::event] tells it.
 *
 * Since: 0.2
 */
struct _GpuEvent
{
  GpuRecordObject parent_instance;
};

GPU_DEFINE_RECORD_TYPE (GpuEvent, gpu_event)
