/* Under WSL, lists NVML's GPUs as the parts of one reading. NVML's own source then reads each. */

#include "gpu-nvml-private.h"

#include "util/gpu-sysfs-private.h"
#include "util/gpu-text-private.h"

#define ROW(name) GPU_CARD_ROW_##name

/* Far more than a PC has, so that a driver's absurd count costs little. */
constexpr int MAX_GPUS = 256;

static gboolean
serves (const GpuFoundCard *card)
{
  return card->folder == NULL && !gpu_record_has (card->record, ROW (PCI_ADDRESS))
         && g_str_equal (gpu_found_card_get_driver (card), GPU_WSL_DRIVER);
}

static gpointer
wsl_open (const GpuFoundCard *card, GpuReading *reading)
{
  return (gpointer) gpu_nvml_init (reading);
}

static void
wsl_read (gpointer nvml, GpuReading *reading)
{
  gpu_reading_set_state (reading, GPU_MONITOR_STATE_ACTIVE);
}

static void
wsl_close (gpointer nvml)
{
  ((const GpuNvml *) nvml)->Shutdown ();
}

static void
add_gpu (const GpuNvml *nvml, guint index, GpuReading *reading)
{
  GpuNvmlPciInfo info = {};
  GpuRecord *record;
  gpointer device;

  if (GPU_NVML_CALL (nvml, GetHandleByIndex, index, &device) != GPU_NVML_SUCCESS
      || GPU_NVML_CALL (nvml, GetPciInfo, device, &info) != GPU_NVML_SUCCESS)
    return;

  record = gpu_reading_add_part (reading);
  gpu_nvml_identify (nvml, device, record);
  gpu_record_take (record, ROW (PCI_ADDRESS),
                   gpu_text_from_pci_address (info.domain, info.bus, info.device, 0));
  gpu_record_take (record, ROW (VENDOR), g_strdup ("NVIDIA"));
  gpu_record_set_uint (record, ROW (VENDOR_ID), GPU_VENDOR_NVIDIA);
  gpu_record_set_uint (record, ROW (DEVICE_ID), info.ids >> 16);
}

static void
list_gpus (gpointer state, GpuReading *reading)
{
  const GpuNvml *nvml = state;
  guint count = 0;

  if (GPU_NVML_CALL (nvml, GetCount, &count) == GPU_NVML_SUCCESS)
    for (guint i = 0; i < MIN (count, MAX_GPUS); i++)
      add_gpu (nvml, i, reading);
}

const GpuSource gpu_nvml_wsl_source = {
  .library = GPU_NVML_LIBRARY,
  .serves = serves,
  .open = wsl_open,
  .read = wsl_read,
  .close = wsl_close,
  .read_parts = list_gpus,
};
