#include "gpu-card-private.h"

/**
 * GpuCard:
 *
 * One physical GPU, as the kernel shows it in sysfs.
 *
 * Listing cards loads no driver and wakes no card. [property@Gpu.Device:card] leads here from a
 * CUDA or OpenCL device, and [class@Gpu.Monitor] reads what the card is doing.
 */
struct _GpuCard
{
  GpuRecordObject parent_instance;
  const char *folder; /* interned */
};

GPU_DEFINE_RECORD_TYPE (GpuCard, gpu_card)

GpuCard *
gpu_card_new (GpuFoundCard *found)
{
  GpuCard *self;

  gpu_card_read_names (found->record, found->folder);
  self = gpu_record_object_new (g_steal_pointer (&found->record));
  self->folder = g_intern_string (found->folder);
  return self;
}

const char *
gpu_card_get_folder (GpuCard *self)
{
  return self->folder;
}

void
gpu_card_set_power_state (GpuCard *self, GpuPowerState state)
{
  g_autoptr (GpuRecord) fresh = NULL;

  if (!gpu_record_has (gpu_record_of (self), GPU_CARD_ROW_POWER_STATE)
      || gpu_card_get_power_state (self) == state)
    return;

  fresh = gpu_record_copy (gpu_record_of (self));
  gpu_record_set_uint (fresh, GPU_CARD_ROW_POWER_STATE, state);
  gpu_record_object_update (self, fresh);
}
