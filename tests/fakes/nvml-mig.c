/* The fake NVML's MIG instances. A [device N] whose uuid starts with MIG- is one, of the device
 * that its "parent" numbers, or of the first. It has the place "slot" there, or else the next. */

#include "fake.h"

#include "sources/nvml/gpu-nvml-private.h"

#define SLOTS 7

FAKE_EXPORT int
nvmlDeviceGetMaxMigDeviceCount (gpointer device, guint *count)
{
  *count = fake_get_int (device, "mig", 0) ? SLOTS : 0;
  return fake_enter (device, G_STRFUNC);
}

FAKE_EXPORT int
nvmlDeviceGetMigDeviceHandleByIndex (gpointer device, guint index, gpointer *instance)
{
  guint next = 0;

  FAKE_ENTER (device);
  if (!fake_get_int (device, "mig", 0))
    return GPU_NVML_NOT_SUPPORTED;
  if (index >= SLOTS)
    return GPU_NVML_INVALID_ARGUMENT;

  for (int i = 0; i < fake_count ("device"); i++)
    {
      const char *group = fake_device (i);

      if (g_str_has_prefix (fake_get (group, "uuid") ?: "", "MIG-")
          && g_str_equal (fake_device ((int) fake_get_int (group, "parent", 0)), device)
          && fake_get_int (group, "slot", next++) == index)
        {
          *instance = (gpointer) group;
          return fake_enter (group, "nvmlDeviceGetHandle");
        }
    }
  return GPU_NVML_NOT_FOUND;
}

FAKE_EXPORT int
nvmlDeviceGetName (gpointer device, char *name, guint length)
{
  g_strlcpy (name, fake_get (device, "name") ?: "NVIDIA H100 80GB HBM3", length);
  return fake_enter (device, G_STRFUNC);
}
