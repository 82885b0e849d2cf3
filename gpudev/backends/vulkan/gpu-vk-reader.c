/* Reads one physical device. */

#include "gpu-vk-reader-private.h"

#include "util/gpu-text-private.h"

GpuRecord *
gpu_vk_read_device (const GpuVkApi *api, VkPhysicalDevice handle)
{
  GpuVkReader reader = { .api = api, .handle = handle };

  reader.record = gpu_record_new (&gpu_vk_device_table);
  api->GetProperties (handle, &reader.properties);
  gpu_record_take (reader.record, GPU_DEVICE_ROW_API_VERSION,
                   gpu_text_from_version (reader.properties.apiVersion));

  gpu_vk_read_extensions (&reader);
  gpu_vk_read_members (&reader);
  gpu_vk_read_memory (&reader);
  gpu_vk_read_queues (&reader);
  gpu_vk_read_matrices (&reader);
  gpu_vk_derive (&reader);
  return reader.record;
}
