#include "gpu-cl-reader-private.h"

#include <dlfcn.h>

static void
check_loader (GpuRecordFunc take, gpointer data)
{
  GpuRecord *problem = NULL;

  if (gpu_cl_open_loader (&problem) == NULL)
    take (problem, data);
}

static void
read_icd (const GpuDriver *driver, GpuRecordFunc take, gpointer data)
{
  g_autoptr (GpuRecord) problem = NULL;
  g_autofree char *remedy = NULL;
  GpuClListPlatforms loader;

  /* ocl-icd takes a library in the first variable. Khronos's loader finds no folder there, and
   * takes the second. So neither needs a temporary file. */
  g_setenv ("OCL_ICD_VENDORS", driver->library, TRUE);
  g_setenv ("OCL_ICD_FILENAMES", driver->library, TRUE);

  /* check_loader() reports the problem, once for all ICDs. */
  loader = gpu_cl_open_loader (&problem);
  if (loader == NULL)
    return;

  /* The loaders skip a library that does not load, and do not say why. */
  remedy =
      g_strdup_printf ("Reinstall the driver that %s names, or remove that entry.", driver->source);
  if (dlopen (driver->library, RTLD_LAZY) != NULL)
    gpu_cl_read_all (loader, driver->source, take, data);
  else
    take (gpu_problem_record_new_unloadable (GPU_API_OPENCL, driver->source, remedy), data);
}

static void
read_driver (const GpuDriver *driver, GpuRecordFunc take, gpointer data)
{
  if (driver->library == NULL)
    check_loader (take, data);
  else
    read_icd (driver, take, data);
}

const GpuBackend gpu_cl_backend = {
  .api = GPU_API_OPENCL,
  .label = "OpenCL",
  .prefix = "cl:",
  .device_table = &gpu_cl_device_table,
  .platform_table = &gpu_cl_platform_table,
  .platform_prefix = "cl-platform:",
  .platform_row = GPU_CL_DEVICE_ROW_PLATFORM,
  .find_drivers = gpu_cl_find_icds,
  .read_driver = read_driver,
};
