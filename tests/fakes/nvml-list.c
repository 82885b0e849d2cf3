/* The fake NVML's list of GPUs: each [device N] that has "pci". */

#include "fake.h"

#include "sources/nvml/gpu-nvml-private.h"

FAKE_EXPORT int
nvmlDeviceGetHandleByIndex_v2 (guint index, gpointer *device)
{
  for (int i = 0; i < fake_count ("device"); i++)
    if (fake_get (fake_device (i), "pci") != NULL && index-- == 0)
      {
        *device = (gpointer) fake_device (i);
        return fake_enter (*device, "nvmlDeviceGetHandle");
      }
  return GPU_NVML_INVALID_ARGUMENT;
}

FAKE_EXPORT int
nvmlDeviceGetCount_v2 (guint *count)
{
  *count = 0;
  for (int i = 0; i < fake_count ("device"); i++)
    *count += fake_get (fake_device (i), "pci") != NULL;
  return fake_enter ("driver", G_STRFUNC);
}

FAKE_EXPORT int
nvmlDeviceGetPciInfo_v3 (gpointer device, GpuNvmlPciInfo *info)
{
  g_auto (GStrv) numbers = g_strsplit_set (fake_get (device, "pci"), ":.", -1);

  info->domain = g_ascii_strtoull (numbers[0], NULL, 16);
  info->bus = g_ascii_strtoull (numbers[1], NULL, 16);
  info->device = g_ascii_strtoull (numbers[2], NULL, 16);
  info->ids = 0x233010de;
  return fake_enter (device, G_STRFUNC);
}
