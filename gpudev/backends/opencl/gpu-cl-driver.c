/* Lists an ICD's platforms and devices, and gives each the same id in every process. */

#include "gpu-cl-reader-private.h"

#include <dlfcn.h>

static void
add_new_handles (GPtrArray *handles, gpointer *found, cl_uint count)
{
  for (cl_uint i = 0; i < count; i++)
    if (found[i] != NULL && !g_ptr_array_find (handles, found[i], NULL))
      g_ptr_array_add (handles, found[i]);
}

/* Runs one of OpenCL's two-step listings: of platforms with @list, or else of devices. */
static cl_int
add_listed (GPtrArray *handles, GpuClListPlatforms list, cl_platform_id platform,
            cl_device_type type)
{
  /* The first listing starts the loader or the driver, and two threads at once crash there. */
  static GMutex lock;
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&lock);
  g_autofree gpointer found = NULL;
  cl_uint count = 0;
  cl_int code = list ? list (0, NULL, &count)
                     : GPU_CL_DISPATCH (platform)->clGetDeviceIDs (platform, type, 0, NULL, &count);

  if (code != CL_SUCCESS || count == 0)
    return code;
  if (count > GPU_MAX_DEVICES)
    return CL_INVALID_VALUE;

  found = g_new0 (gpointer, count);
  code = list ? list (count, found, NULL)
              : GPU_CL_DISPATCH (platform)->clGetDeviceIDs (platform, type, count, found, NULL);
  if (code == CL_SUCCESS)
    add_new_handles (handles, found, count);
  return code;
}

GPtrArray *
gpu_cl_list_platforms (GpuClListPlatforms loader, cl_int *code)
{
  GPtrArray *platforms = g_ptr_array_new ();

  g_assert (loader != NULL);
  *code = add_listed (platforms, loader, NULL, 0);
  return platforms;
}

char *
gpu_cl_find_library (cl_platform_id platform)
{
  g_autofree char *path =
      gpu_library_find_file (GPU_CL_DISPATCH (platform))
          ?: gpu_library_find_file (GPU_CL_DISPATCH (platform)->clGetPlatformInfo);

  return g_utf8_make_valid (path != NULL ? path : "", -1);
}

/* The loader would load the other ICDs, and sorts platforms as it likes; the ICD's own list does
 * neither. */
static GPtrArray *
list_siblings (const char *library, cl_platform_id platform)
{
  gpointer icd = *library != '\0' ? dlopen (library, RTLD_LAZY | RTLD_NOLOAD) : NULL;
  GPtrArray *platforms = g_ptr_array_new ();

  if (icd != NULL)
    {
      gpointer (*get_address) (const char *name) = dlsym (icd, "clGetExtensionFunctionAddress");
      GpuClListPlatforms list = get_address != NULL ? get_address ("clIcdGetPlatformIDsKHR") : NULL;

      if (list != NULL)
        add_listed (platforms, list, NULL, 0);
      dlclose (icd);
    }

  add_new_handles (platforms, (gpointer *) &platform, 1);
  return platforms;
}

static char *
identify (const char *library, cl_device_id device, guint platform_index, guint index)
{
  g_autoptr (GpuRecord) record = gpu_cl_read_identity (device);
  const char *name = gpu_record_get_pointer (record, GPU_DEVICE_ROW_NAME);
  const char *key = gpu_record_get_pointer (record, GPU_DEVICE_ROW_UUID)
                        ?: gpu_record_get_pointer (record, GPU_DEVICE_ROW_PCI_ADDRESS);

  if (key != NULL)
    return g_strdup_printf ("cl:%s:%s", library, key);
  return g_strdup_printf ("cl:%s:%u.%u:%s", library, platform_index, index, name ?: "");
}

GpuClDriver *
gpu_cl_driver_new (cl_platform_id platform)
{
  GpuClDriver *self = g_new0 (GpuClDriver, 1);

  self->library = gpu_cl_find_library (platform);
  self->platforms = list_siblings (self->library, platform);
  self->codes = g_array_new (FALSE, FALSE, sizeof (cl_int));
  self->devices = g_ptr_array_new ();
  self->owners = g_ptr_array_new ();
  self->ids = g_ptr_array_new_with_free_func (g_free);

  for (guint p = 0; p < self->platforms->len; p++)
    {
      cl_platform_id owner = self->platforms->pdata[p];
      guint first = self->devices->len;
      cl_int code = add_listed (self->devices, NULL, owner, CL_DEVICE_TYPE_ALL);

      /* "All" leaves custom devices out. */
      add_listed (self->devices, NULL, owner, CL_DEVICE_TYPE_CUSTOM);
      g_array_append_val (self->codes, code);

      for (guint i = first; i < self->devices->len; i++)
        {
          g_ptr_array_add (self->owners, owner);
          g_ptr_array_add (self->ids,
                           identify (self->library, self->devices->pdata[i], p, i - first));
        }
    }
  gpu_backend_make_ids_unique (self->ids);
  return self;
}

void
gpu_cl_driver_free (GpuClDriver *self)
{
  g_free (self->library);
  g_ptr_array_unref (self->platforms);
  g_array_unref (self->codes);
  g_ptr_array_unref (self->devices);
  g_ptr_array_unref (self->owners);
  g_ptr_array_unref (self->ids);
  g_free (self);
}

static GpuRecord *
explain (const char *source, const char *what, cl_int code)
{
  return gpu_backend_explain_failure (GPU_API_OPENCL, source, what, code);
}

static void
read_driver (const GpuClDriver *driver, const char *source, GpuRecordFunc take, gpointer data)
{
  for (guint p = 0, i = 0; p < driver->platforms->len; p++)
    {
      GpuRecord *platform = gpu_cl_read_platform (driver, driver->platforms->pdata[p]);
      g_autofree char *platform_id = g_strdup (gpu_record_get_pointer (platform, GPU_ID_ROW));
      cl_int code = g_array_index (driver->codes, cl_int, p);

      take (platform, data);
      if (code != CL_SUCCESS && code != CL_DEVICE_NOT_FOUND)
        take (explain (source, "listing devices", code), data);

      for (; i < driver->devices->len && driver->owners->pdata[i] == driver->platforms->pdata[p];
           i++)
        {
          g_autoptr (GpuRecord) record = gpu_cl_read_device (driver, driver->devices->pdata[i]);

          gpu_record_set_reference (record, GPU_CL_DEVICE_ROW_PLATFORM, platform_id);
          if (gpu_record_has (record, GPU_DEVICE_ROW_NAME)
              || gpu_record_has (record, GPU_DEVICE_ROW_DEVICE_TYPE))
            take (g_steal_pointer (&record), data);
          else
            take (explain (source, "reading a device", record->cells[GPU_DEVICE_ROW_NAME].code),
                  data);
        }
    }
}

void
gpu_cl_read_all (GpuClListPlatforms loader, const char *source, GpuRecordFunc take, gpointer data)
{
  cl_int code;
  g_autoptr (GPtrArray) platforms = gpu_cl_list_platforms (loader, &code);

  if (code != CL_SUCCESS && code != CL_PLATFORM_NOT_FOUND_KHR)
    take (explain (source, "listing platforms", code), data);
  else if (platforms->len == 0)
    {
      GpuRecord *problem = gpu_problem_record_new (
          GPU_API_OPENCL, source, GPU_PROBLEM_CODE_NO_DEVICE,
          "%s offers no OpenCL platform. If this machine has a device that it serves, check that "
          "the kernel driver is loaded.",
          source);

      gpu_record_set_uint (problem, GPU_PROBLEM_ROW_HIDES_HARDWARE, FALSE);
      take (problem, data);
    }

  while (platforms->len > 0)
    {
      g_autoptr (GpuClDriver) driver = gpu_cl_driver_new (platforms->pdata[0]);

      read_driver (driver, source, take, data);
      for (guint i = 0; i < driver->platforms->len; i++)
        g_ptr_array_remove (platforms, driver->platforms->pdata[i]);
    }
}
