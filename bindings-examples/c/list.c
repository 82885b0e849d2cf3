/* Lists the devices. */

#include <gpudev/gpudev.h>

int
main (void)
{
  g_autoptr (GPtrArray) devices =
      gpu_registry_list_devices (gpu_registry_get_default (), GPU_API_ALL, GPU_DEVICE_TYPE_ALL);

  for (guint i = 0; i < devices->len; i++)
    {
      g_autofree char *name = gpu_attributes_format (devices->pdata[i], "name");
      g_autofree char *memory = gpu_attributes_format (devices->pdata[i], "total-memory");

      g_print ("%s: %s\n", name ? name : "unnamed", memory ? memory : "unknown memory");
    }
  return 0;
}
