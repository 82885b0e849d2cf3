/* A device's free memory, which no record holds: it would be stale at once. */

#include "gpu-device-private.h"
#include "sources/drm/gpu-drm-private.h"
#include "util/gpu-error-private.h"
#include "util/gpu-sysfs-private.h"
#include "sources/nvml/gpu-nvml-private.h"

static int
find_nvml_device (const GpuNvml *nvml, GpuDevice *device, gpointer *handle)
{
  const char *address = gpu_device_get_pci_address (device);
  const char *uuid = gpu_device_get_uuid (device);
  g_autofree char *instance = NULL;
  char board[96] = "";
  int code = address != NULL ? nvml->GetHandleByPciBusId (address, handle) : GPU_NVML_NOT_FOUND;

  /* A MIG instance has its card's address, and a UUID of its own. */
  if (code != GPU_NVML_SUCCESS || uuid == NULL || nvml->GetUUID == NULL)
    return code;
  code = nvml->GetUUID (*handle, board, sizeof board - 1);
  if (code != GPU_NVML_SUCCESS || g_str_has_suffix (board, uuid))
    return code;

  instance = g_strconcat ("MIG-", uuid, NULL);
  return nvml->GetHandleByUUID != NULL ? nvml->GetHandleByUUID (instance, handle)
                                       : GPU_NVML_FUNCTION_NOT_FOUND;
}

static GpuRecord *
read_with_nvml (GpuDevice *device, GpuRecord *record)
{
  GpuRecord *problem = NULL;
  const GpuNvml *nvml = gpu_nvml_init (&problem);
  gpointer handle = NULL;
  int code;

  if (nvml == NULL)
    return problem;

  code = find_nvml_device (nvml, device, &handle) ?: gpu_nvml_read_memory (nvml, handle, record);
  if (code != GPU_NVML_SUCCESS)
    problem = gpu_nvml_explain (nvml, gpu_device_get_id (device), code);
  nvml->Shutdown ();
  return problem;
}

/**
 * gpu_device_query_free_memory:
 * @self: a device
 * @error: return location for an error
 *
 * Asks how much of the device's memory is free now; for a MIG instance, of its own share.
 *
 * This goes through NVML or sysfs, and makes no context, so a child forked afterwards can still use
 * CUDA. It fails for a card that is suspended, rather than wake it.
 *
 * Returns: the free bytes, or 0 on failure
 */
guint64
gpu_device_query_free_memory (GpuDevice *self, GError **error)
{
  g_autoptr (GpuRecord) record = gpu_record_new (&gpu_monitor_table);
  g_autoptr (GpuRecord) problem = NULL;
  GpuPowerState power = GPU_POWER_STATE_ACTIVE;
  GpuCard *card;

  g_return_val_if_fail (GPU_IS_DEVICE (self), 0);

  card = gpu_device_get_card (self);
  if (card != NULL)
    gpu_card_read_power_state (gpu_card_get_folder (card), &power);

  if (power == GPU_POWER_STATE_SUSPENDED)
    {
      gpu_set_error (error, GPU_ERROR_MISSING, "The card %s is suspended, and is left alone",
                     gpu_card_get_id (card));
      return 0;
    }

  if (self->parent_instance.live && gpu_device_get_vendor_id (self) == GPU_VENDOR_NVIDIA)
    problem = read_with_nvml (self, record);
  else if (card != NULL)
    gpu_drm_read_memory (gpu_card_get_folder (card), record);

  if (problem != NULL)
    gpu_set_error (error, GPU_ERROR_DRIVER, "%s",
                   (const char *) gpu_record_get_pointer (problem, GPU_PROBLEM_ROW_MESSAGE));
  else if (!gpu_record_has (record, GPU_MONITOR_ROW_MEMORY_FREE))
    gpu_set_error (error, GPU_ERROR_MISSING,
                   "Nothing on this machine reports the free memory of %s",
                   gpu_device_get_name (self) ?: "this device");
  return gpu_record_get_uint (record, GPU_MONITOR_ROW_MEMORY_FREE);
}
