/* Reads one ICD, through a loader that is shown no other. */

#include "gpu-vk-reader-private.h"

#include <dlfcn.h>
#include <string.h>

/* The loader and some drivers read these as they are loaded. */
static void
isolate (const char *manifest)
{
  static const char *const unwanted[] = {
    "DISPLAY",
    "WAYLAND_DISPLAY",
    "WAYLAND_SOCKET",
    "VK_ADD_DRIVER_FILES",
    "VK_INSTANCE_LAYERS",
    "VK_LOADER_LAYERS_ALLOW",
    "VK_LOADER_LAYERS_ENABLE",
  };

  for (guint i = 0; i < G_N_ELEMENTS (unwanted); i++)
    g_unsetenv (unwanted[i]);
  g_setenv ("VK_DRIVER_FILES", manifest, TRUE);
  g_setenv ("VK_LOADER_LAYERS_DISABLE", "~all~", TRUE);

  /* Older loaders know neither of those. Mesa's layer, at least, has a switch of its own. */
  g_setenv ("VK_ICD_FILENAMES", manifest, TRUE);
  g_setenv ("NODEVICE_SELECT", "1", TRUE);
}

static void
check_loader (GpuRecordFunc take, gpointer data)
{
  const char *remedy = "Install the Vulkan loader to list Vulkan devices.";

  if (dlopen (GPU_VK_LOADER, RTLD_LAZY) == NULL)
    take (gpu_backend_explain_no_loader (GPU_API_VULKAN, GPU_VK_LOADER, remedy), data);
}

/* The loader skips a library that does not load, and does not say why. */
static gboolean
check_library (const GpuDriver *driver, GpuRecordFunc take, gpointer data)
{
  g_autofree char *remedy =
      g_strdup_printf ("Reinstall the driver that %s names, or remove that file.", driver->source);
  gpointer library = dlopen (driver->library, RTLD_LAZY);
  g_autoptr (GpuRecord) problem = NULL;

  if (library == NULL)
    problem = gpu_problem_record_new_unloadable (GPU_API_VULKAN, driver->source, remedy);
  else if (dlsym (library, "vk_icdGetInstanceProcAddr") != NULL
           || dlsym (library, "vk_icdNegotiateLoaderICDInterfaceVersion") != NULL
           || dlsym (library, "vkGetInstanceProcAddr") != NULL)
    return TRUE;
  else
    problem = gpu_problem_record_new (GPU_API_VULKAN, driver->source, GPU_PROBLEM_CODE_FAILED,
                                      "%s is not a Vulkan driver. %s", driver->library, remedy);

  /* A library that is named without its folder may be installed for another architecture alone. */
  if (strstr (gpu_record_get_pointer (problem, GPU_PROBLEM_ROW_MESSAGE), "wrong ELF class") == NULL)
    take (g_steal_pointer (&problem), data);
  return FALSE;
}

static void
explain (const GpuDriver *driver, const char *step, VkResult code, GpuRecordFunc take,
         gpointer data)
{
  const char *source = driver->source;
  g_autofree char *flaw = gpu_vk_manifest_check_syntax (source);

  if (flaw != NULL)
    take (gpu_vk_manifest_blame (source, flaw), data);
  else if (code == VK_ERROR_INCOMPATIBLE_DRIVER || code == VK_ERROR_INITIALIZATION_FAILED)
    /* This is how a driver says that its hardware is not here. The line goes to the debug log. */
    g_printerr ("no device: %s returned Vulkan error %d\n", step, code);
  else
    take (gpu_backend_explain_failure (GPU_API_VULKAN, source, step, code), data);
}

/* Two drivers may serve one GPU, and give it the same UUID. */
static char *
identify (const GpuDriver *driver, const GpuRecord *record)
{
  g_autofree char *library = g_filename_display_basename (driver->library);
  const char *nick = gpu_row_get_nick (&record->table->rows[ROW (DRIVER_ID)],
                                       gpu_record_get_uint (record, ROW (DRIVER_ID)));
  const char *key = gpu_record_get_pointer (record, GPU_DEVICE_ROW_UUID)
                        ?: gpu_record_get_pointer (record, GPU_DEVICE_ROW_PCI_ADDRESS);

  if (key != NULL)
    return g_strdup_printf ("vk:%s:%s", nick ?: library, key);
  return g_strdup_printf ("vk:%s:%04x:%04x", nick ?: library,
                          (guint) gpu_record_get_uint (record, GPU_DEVICE_ROW_VENDOR_ID),
                          (guint) gpu_record_get_uint (record, ROW (DEVICE_ID)));
}

/* All are read before any is passed on, since an id depends on the others. */
static void
read_devices (const GpuDriver *driver, const GpuVkApi *api, const GPtrArray *handles,
              GpuRecordFunc take, gpointer data)
{
  g_autoptr (GPtrArray) records = g_ptr_array_new ();
  g_autoptr (GPtrArray) ids = g_ptr_array_new ();

  for (guint i = 0; i < handles->len; i++)
    {
      g_ptr_array_add (records, gpu_vk_read_device (api, handles->pdata[i]));
      g_ptr_array_add (ids, identify (driver, records->pdata[i]));
    }
  gpu_backend_make_ids_unique (ids);

  for (guint i = 0; i < records->len; i++)
    {
      gpu_record_take (records->pdata[i], GPU_DEVICE_ROW_ID, ids->pdata[i]);
      gpu_record_take (records->pdata[i], ROW (ICD_FILE), g_utf8_make_valid (driver->source, -1));
      take (records->pdata[i], data);
    }
}

/* The instance is not destroyed: the worker is about to end, and that would only take time. */
static void
read_icd (const GpuDriver *driver, gpointer loader, GpuRecordFunc take, gpointer data)
{
  g_autoptr (GPtrArray) handles = g_ptr_array_new ();
  VkInstance instance = NULL;
  VkResult code = gpu_vk_create_instance (loader, &instance);
  GpuVkApi api;

  if (code != VK_SUCCESS)
    {
      explain (driver, "making an instance", code, take, data);
      return;
    }

  code = gpu_vk_api_init (&api, loader, instance, handles);
  if (code != VK_SUCCESS)
    explain (driver, "listing devices", code, take, data);
  else
    read_devices (driver, &api, handles, take, data);
}

static void
read_driver (const GpuDriver *driver, GpuRecordFunc take, gpointer data)
{
  gpointer loader;

  if (driver->library == NULL)
    {
      check_loader (take, data);
      return;
    }

  isolate (driver->source);
  loader = dlopen (GPU_VK_LOADER, RTLD_LAZY);
  if (loader != NULL && check_library (driver, take, data))
    read_icd (driver, loader, take, data);
}

const GpuBackend gpu_vk_backend = {
  .api = GPU_API_VULKAN,
  .label = "Vulkan",
  .prefix = "vk:",
  .device_table = &gpu_vk_device_table,
  .node_row = ROW (RENDER_MINOR),
  .find_drivers = gpu_vk_find_icds,
  .read_driver = read_driver,
  .sort_devices = gpu_vk_sort_devices,
};
