#include "attributes/gpu-attributes-private.h"

/**
 * GpuFinding:
 *
 * Something that is wrong with a card, with the evidence and the remedy.
 *
 * Since: 0.2
 */
struct _GpuFinding
{
  GpuRecordObject parent_instance;
};

GPU_DEFINE_RECORD_TYPE (GpuFinding, gpu_finding)
