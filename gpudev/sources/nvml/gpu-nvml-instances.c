/* The MIG instances of an NVIDIA card. */

#include "gpu-nvml-private.h"

#include <string.h>

#include "util/gpu-text-private.h"

/* NVML's UUIDs and names take up to 96 bytes. */
constexpr int TEXT_SIZE = 128;

/* Far more than a card has, so that a driver's absurd count costs little. */
constexpr int MAX_INSTANCES = 256;

static int
read_uuid (const GpuNvml *nvml, gpointer device, char uuid[TEXT_SIZE])
{
  memset (uuid, 0, TEXT_SIZE);
  return GPU_NVML_CALL (nvml, GetUUID, device, uuid, TEXT_SIZE - 1);
}

gboolean
gpu_nvml_identify (const GpuNvml *nvml, gpointer device, GpuRecord *record)
{
  const gsize prefix = strlen ("MIG-");
  char text[TEXT_SIZE];

  if (read_uuid (nvml, device, text) != GPU_NVML_SUCCESS || strlen (text) <= prefix)
    return FALSE;

  gpu_record_take (record, GPU_CARD_ROW_UUID,
                   gpu_text_from_bytes (text + prefix, sizeof text - prefix));
  if (GPU_NVML_CALL (nvml, GetName, device, text, sizeof text) == GPU_NVML_SUCCESS)
    gpu_record_take (record, GPU_CARD_ROW_NAME, gpu_text_from_bytes (text, sizeof text));
  return TRUE;
}

gboolean
gpu_nvml_instances_are_enabled (gpointer card)
{
  const GpuNvmlCard *self = card;
  guint current = 0, pending = 0;

  return GPU_NVML_ASK (self, GetMigMode, &current, &pending) == GPU_NVML_SUCCESS && current != 0;
}

void
gpu_nvml_instances_list (gpointer card, GpuReading *reading)
{
  const GpuNvmlCard *self = card;
  guint count = 0;

  if (!gpu_record_get_uint (reading->facts, GPU_CARD_ROW_MIG_ENABLED)
      || GPU_NVML_ASK (self, GetMaxMigDeviceCount, &count) != GPU_NVML_SUCCESS)
    return;

  /* An index may have no instance, or one that this process was not given. */
  for (guint i = 0; i < MIN (count, MAX_INSTANCES); i++)
    {
      gpointer instance;

      if (GPU_NVML_ASK (self, GetMigDeviceHandleByIndex, i, &instance) == GPU_NVML_SUCCESS)
        gpu_nvml_identify (self->nvml, instance, gpu_reading_add_part (reading));
    }
}

static gboolean
find_instance (GpuNvmlCard *self, GpuReading *reading)
{
  int code = GPU_NVML_CALL (self->nvml, GetHandleByUUID, self->instance, &self->memory_device);

  if (code == GPU_NVML_NOT_FOUND)
    gpu_reading_fail (reading, GPU_MONITOR_STATE_LOST,
                      gpu_problem_record_new (
                          0, GPU_NVML_LIBRARY, GPU_PROBLEM_CODE_FAILED,
                          "%s has no instance %s any more. A new scan lists those that it has.",
                          self->address, self->instance));
  else if (code != GPU_NVML_SUCCESS)
    gpu_nvml_fail (self->nvml, self->instance, code, reading);
  return code == GPU_NVML_SUCCESS;
}

/* An instance has its card's address, and a UUID of its own. */
gboolean
gpu_nvml_instances_open (GpuNvmlCard *self, const char *uuid, GpuReading *reading)
{
  char board[TEXT_SIZE];
  int code;

  self->memory_device = self->device;
  if (uuid == NULL || self->nvml->GetUUID == NULL)
    return TRUE;

  code = read_uuid (self->nvml, self->device, board);
  if (code != GPU_NVML_SUCCESS)
    gpu_nvml_fail (self->nvml, self->address, code, reading);
  if (code != GPU_NVML_SUCCESS || g_str_has_suffix (board, uuid))
    return code == GPU_NVML_SUCCESS;

  self->instance = g_strconcat ("MIG-", uuid, NULL);
  return find_instance (self, reading);
}

/* NVML gives the handle of an instance that was destroyed to a later one. */
gboolean
gpu_nvml_instances_confirm (GpuNvmlCard *self, GpuReading *reading)
{
  char uuid[TEXT_SIZE];

  return self->instance == NULL
         || (read_uuid (self->nvml, self->memory_device, uuid) == GPU_NVML_SUCCESS
             && g_str_equal (uuid, self->instance))
         || find_instance (self, reading);
}
