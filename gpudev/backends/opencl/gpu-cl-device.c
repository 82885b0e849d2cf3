#include "gpu-cl-device-private.h"

#include "util/gpu-error-private.h"
#include "util/gpu-text-private.h"

/**
 * GpuClDevice:
 *
 * A device of an OpenCL platform.
 *
 * Each `cl_device_info` is a property, named after its constant and in the driver's unit:
 * `CL_DEVICE_MAX_COMPUTE_UNITS` is [property@Gpu.ClDevice:max-compute-units].
 *
 * A root device lives as long as the process. A sub-device lives as long as its references, and
 * holds its parent and one native reference.
 */
GPU_DEFINE_DEVICE_TYPE (GpuClDevice, gpu_cl_device)

static GpuHandleMap roots;

GpuRecord *
gpu_cl_device_read_handle (cl_device_id handle, GError **error)
{
  cl_platform_id platform_handle = gpu_cl_query_object (handle, GPU_CL_DEVICE_ROW_PLATFORM);
  g_autoptr (GpuClDriver) driver = NULL;
  GpuClPlatform *platform;
  GpuRecord *record;

  if (platform_handle == NULL)
    {
      gpu_set_error (error, GPU_ERROR_DRIVER, "The driver names no platform for the device %p",
                     handle);
      return NULL;
    }

  platform = gpu_cl_platform_from_handle (platform_handle, error);
  if (platform == NULL)
    return NULL;

  driver = gpu_cl_driver_new (platform_handle);
  record = gpu_cl_read_device (driver, handle);
  gpu_record_take (record, GPU_CL_DEVICE_ROW_PLATFORM, platform);
  return record;
}

static GpuRecord *
gpu_cl_device_read_bound (GpuDevice *device, GError **error)
{
  return gpu_cl_device_read_handle (gpu_driver_object_get_handle (device), error);
}

static gboolean
gpu_cl_device_bind (GpuDevice *device, GError **error)
{
  return gpu_cl_device_query_handle (GPU_CL_DEVICE (device), error) != NULL;
}

static void
gpu_cl_device_finalize (GObject *object)
{
  GpuClDevice *self = GPU_CL_DEVICE (object);

  if (gpu_cl_device_get_parent_device (self) != NULL)
    gpu_cl_sub_device_release (self);

  G_OBJECT_CLASS (gpu_cl_device_parent_class)->finalize (object);
}

static void
gpu_cl_device_class_init (GpuClDeviceClass *klass)
{
  gpu_record_class_install (G_OBJECT_CLASS (klass), &gpu_cl_device_table);
  G_OBJECT_CLASS (klass)->finalize = gpu_cl_device_finalize;
  klass->parent_class.bind = gpu_cl_device_bind;
  klass->parent_class.read_bound = gpu_cl_device_read_bound;
}

static GpuClDevice *
obtain_root (cl_device_id handle, GError **error)
{
  g_autoptr (GpuRecord) record = gpu_cl_device_read_handle (handle, error);
  GpuClDevice *self;

  if (record == NULL)
    return NULL;

  if (!gpu_record_has (record, GPU_DEVICE_ROW_ID))
    {
      gpu_set_error (error, GPU_ERROR_NOT_FOUND,
                     "The device %p is not listed by its platform, and has no parent", handle);
      return NULL;
    }

  self = gpu_device_intern (record);
  gpu_handle_map_bind (&roots, handle, self);
  return g_object_ref (self);
}

/**
 * gpu_cl_device_from_handle: (skip)
 * @handle: (nullable) (type gpointer): a `cl_device_id` of this process
 * @error: return location for an error
 *
 * Gets the one instance for a handle. For a root device it is the one that the default registry
 * lists, whichever came first.
 *
 * This needs no scan, and loads no other driver. The caller keeps its own native reference.
 *
 * Returns: (transfer full) (nullable): the device; `NULL`, with no error, for a null handle
 */
GpuClDevice *
gpu_cl_device_from_handle (cl_device_id handle, GError **error)
{
  g_autoptr (GpuClDevice) parent = NULL;
  cl_device_id parent_handle;
  GpuClDevice *self;

  if (handle == NULL)
    return NULL;
  if ((self = gpu_handle_map_lookup (&roots, handle)) != NULL)
    return g_object_ref (self);
  if ((self = gpu_cl_sub_device_lookup (handle)) != NULL)
    return self;

  parent_handle = gpu_cl_query_object (handle, GPU_CL_DEVICE_ROW_PARENT_DEVICE);
  if (parent_handle == NULL || parent_handle == handle)
    return obtain_root (handle, error);

  parent = gpu_cl_device_from_handle (parent_handle, error);
  return parent != NULL ? gpu_cl_sub_device_obtain (handle, parent, FALSE, error) : NULL;
}

/**
 * gpu_cl_device_query_handle: (skip)
 * @self: an OpenCL device
 * @error: return location for an error
 *
 * Gets the device's `cl_device_id` in this process. It is valid for as long as @self.
 *
 * This makes the ICD loader load every driver. Where the last scan saw one crash or hang, it
 * fails instead, and names that driver.
 *
 * Returns: (transfer none) (type gpointer): the handle, or `NULL` on failure
 */
cl_device_id
gpu_cl_device_query_handle (GpuClDevice *self, GError **error)
{
  g_autoptr (GpuClDriver) driver = NULL;
  cl_platform_id platform;
  const char *id;
  guint index;

  g_return_val_if_fail (GPU_IS_CL_DEVICE (self), NULL);

  if (gpu_driver_object_get_handle (self) != NULL)
    return gpu_driver_object_get_handle (self);
  if (!gpu_driver_object_check_live (self, error))
    return NULL;

  platform = gpu_cl_platform_query_handle (gpu_cl_device_get_platform (self), error);
  if (platform == NULL)
    return NULL;

  id = gpu_device_get_id (GPU_DEVICE (self));
  driver = gpu_cl_driver_new (platform);
  if (!g_ptr_array_find_with_equal_func (driver->ids, id, g_str_equal, &index))
    {
      gpu_set_error (error, GPU_ERROR_NO_HANDLE, "The driver does not show %s in this process", id);
      return NULL;
    }

  gpu_handle_map_bind (&roots, driver->devices->pdata[index], self);
  return driver->devices->pdata[index];
}

/**
 * gpu_cl_device_from_address: (rename-to gpu_cl_device_from_handle)
 * @handle: a `cl_device_id` of this process, as an integer
 * @error: return location for an error
 *
 * Gets the one instance for a handle. Bindings know this as `from_handle()`.
 *
 * Returns: (transfer full) (nullable): the device; `NULL`, with no error, for 0
 */
GpuClDevice *
gpu_cl_device_from_address (guintptr handle, GError **error)
{
  return gpu_cl_device_from_handle ((cl_device_id) handle, error);
}

/**
 * gpu_cl_device_query_address: (rename-to gpu_cl_device_query_handle)
 * @self: an OpenCL device
 * @error: return location for an error
 *
 * Gets the device's `cl_device_id` as an integer, which loads the drivers. Bindings know this as
 * `query_handle()`.
 *
 * Returns: the handle, or 0 on failure
 */
guintptr
gpu_cl_device_query_address (GpuClDevice *self, GError **error)
{
  return (guintptr) gpu_cl_device_query_handle (self, error);
}

/**
 * gpu_cl_device_has_extension:
 * @self: an OpenCL device
 * @extension: an extension's whole name, such as `cl_khr_fp16`
 *
 * Checks whether the device advertises an extension.
 *
 * Returns: `TRUE` if it does
 */
gboolean
gpu_cl_device_has_extension (GpuClDevice *self, const char *extension)
{
  g_return_val_if_fail (GPU_IS_CL_DEVICE (self) && extension != NULL, FALSE);

  return gpu_record_has_word (gpu_record_of (self), GPU_CL_DEVICE_ROW_EXTENSIONS, extension);
}

/**
 * gpu_cl_device_check_version:
 * @self: an OpenCL device
 * @major: the part before the dot
 * @minor: the part after the dot
 *
 * Checks that the device's version of OpenCL is at least the one given.
 *
 * Returns: `FALSE` if it is lower or missing
 */
gboolean
gpu_cl_device_check_version (GpuClDevice *self, guint major, guint minor)
{
  g_return_val_if_fail (GPU_IS_CL_DEVICE (self), FALSE);

  return gpu_text_version_at_least (gpu_device_get_api_version (GPU_DEVICE (self)), major, minor);
}
