#include "gpu-cl-reader-private.h"
#include "devices/gpu-driver-object-private.h"
#include "util/gpu-error-private.h"

/**
 * GpuClPlatform:
 *
 * One OpenCL implementation, such as PoCL or NVIDIA's.
 *
 * Each `cl_platform_info` is a property, named after its constant. There is one instance for
 * each platform.
 */
struct _GpuClPlatform
{
  GpuDriverObject parent_instance;
};

GPU_DEFINE_RECORD_TYPE (GpuClPlatform, gpu_cl_platform)

static_assert (GPU_CL_PLATFORM_ROW_ID == GPU_ID_ROW);

static GpuHandleMap handles;

/**
 * gpu_cl_platform_from_handle: (skip)
 * @handle: (nullable) (type gpointer): a `cl_platform_id` of this process
 * @error: return location for an error
 *
 * Gets the one instance for a handle: the same that the default registry lists.
 *
 * This needs no scan, and loads no other driver.
 *
 * Returns: (transfer full) (nullable): the platform; `NULL`, with no error, for a null handle
 */
GpuClPlatform *
gpu_cl_platform_from_handle (cl_platform_id handle, GError **error)
{
  GpuClPlatform *self;

  if (handle == NULL)
    return NULL;

  self = gpu_handle_map_lookup (&handles, handle);
  if (self == NULL)
    {
      g_autoptr (GpuClDriver) driver = gpu_cl_driver_new (handle);
      g_autoptr (GpuRecord) record = gpu_cl_read_platform (driver, handle);

      if (record->cells[GPU_CL_PLATFORM_ROW_NAME].code == CL_INVALID_PLATFORM)
        {
          gpu_set_error (error, GPU_ERROR_DRIVER, "%s does not know the platform %p (error %d)",
                         driver->library, handle, CL_INVALID_PLATFORM);
          return NULL;
        }

      self = gpu_driver_object_intern (record);
      gpu_handle_map_bind (&handles, handle, self);
    }
  return g_object_ref (self);
}

/**
 * gpu_cl_platform_query_handle: (skip)
 * @self: a platform
 * @error: return location for an error
 *
 * Gets the platform's `cl_platform_id` in this process.
 *
 * This makes the ICD loader load every driver. Where the last scan saw one crash or hang, it
 * fails instead, and names that driver.
 *
 * Returns: (transfer none) (type gpointer): the handle, or `NULL` on failure
 */
cl_platform_id
gpu_cl_platform_query_handle (GpuClPlatform *self, GError **error)
{
  g_autoptr (GPtrArray) platforms = NULL;
  g_autoptr (GpuRecord) problem = NULL;
  GpuClListPlatforms loader;
  cl_int code;

  g_return_val_if_fail (GPU_IS_CL_PLATFORM (self), NULL);

  if (gpu_driver_object_get_handle (self) != NULL)
    return gpu_driver_object_get_handle (self);
  if (!gpu_driver_object_check_live (self, error)
      || !gpu_driver_object_check_loadable (GPU_API_OPENCL, error))
    return NULL;

  loader = gpu_cl_open_loader (&problem);
  if (loader == NULL)
    {
      gpu_set_error (error, GPU_ERROR_NO_HANDLE, "A handle needs the OpenCL loader: %s",
                     (const char *) gpu_record_get_pointer (problem, GPU_PROBLEM_ROW_MESSAGE));
      return NULL;
    }

  platforms = gpu_cl_list_platforms (loader, &code);
  for (guint i = 0; i < platforms->len; i++)
    {
      g_autofree char *library = gpu_cl_find_library (platforms->pdata[i]);
      g_autoptr (GpuClPlatform) found = NULL;

      if (g_strcmp0 (library, gpu_cl_platform_get_library (self)) == 0)
        found = gpu_cl_platform_from_handle (platforms->pdata[i], NULL);
      if (found == self)
        return platforms->pdata[i];
    }

  gpu_set_error (error, GPU_ERROR_NO_HANDLE,
                 "The OpenCL loader of this process does not offer %s; check OCL_ICD_VENDORS",
                 gpu_cl_platform_get_id (self));
  return NULL;
}

/**
 * gpu_cl_platform_from_address: (rename-to gpu_cl_platform_from_handle)
 * @handle: a `cl_platform_id` of this process, as an integer
 * @error: return location for an error
 *
 * Gets the one instance for a handle. Bindings know this as `from_handle()`.
 *
 * Returns: (transfer full) (nullable): the platform; `NULL`, with no error, for 0
 */
GpuClPlatform *
gpu_cl_platform_from_address (guintptr handle, GError **error)
{
  return gpu_cl_platform_from_handle ((cl_platform_id) handle, error);
}

/**
 * gpu_cl_platform_query_address: (rename-to gpu_cl_platform_query_handle)
 * @self: a platform
 * @error: return location for an error
 *
 * Gets the platform's `cl_platform_id` as an integer, which loads the drivers. Bindings know this
 * as `query_handle()`.
 *
 * Returns: the handle, or 0 on failure
 */
guintptr
gpu_cl_platform_query_address (GpuClPlatform *self, GError **error)
{
  return (guintptr) gpu_cl_platform_query_handle (self, error);
}
