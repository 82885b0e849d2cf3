#include "gpu-vk-reader-private.h"

#include <dlfcn.h>

#include "devices/gpu-device-private.h"
#include "probe/client/gpu-probe-scan-private.h"
#include "util/gpu-error-private.h"
#include "util/gpu-intern-private.h"
#include "util/gpu-text-private.h"

/**
 * GpuVkDevice:
 *
 * A physical device of a Vulkan driver.
 *
 * Each property, limit and feature is named after its member of Vulkan's structures:
 * `maxImageDimension2D` is [property@Gpu.VkDevice:max-image-dimension2d]. Queries take either name.
 *
 * A Vulkan 1.0 device has the values of 1.0 alone. Those of [class@Gpu.Device] are filled in so:
 *
 * - `driver-version` is `driverVersion`, unpacked as that driver packs it. NVIDIA's is spelled as
 *   `nvidia-smi` spells it.
 * - `total-memory` is the sum of the device-local heaps; on NVIDIA's cards, where they overlap, the
 *   largest.
 * - `compute-units` comes from NVIDIA's, AMD's or Arm's extension, and is missing for other makers.
 * - `simd-width` is `subgroupSize`.
 * - `local-mem-size` is `maxComputeSharedMemorySize`, and `constant-mem-size` is
 *   `maxUniformBufferRange`.
 * - `card` is found by the PCI address, or else by the DRM render node.
 * - `max-clock-hz` and `ecc-enabled` are always missing.
 *
 * A `VkPhysicalDevice` belongs to the `VkInstance` that listed it, so this has no handle of its
 * own, and [method@Gpu.Device.load_async] fails. [method@Gpu.Device.refresh] always asks the probe.
 *
 * Since: 0.2
 */
GPU_DEFINE_DEVICE_TYPE (GpuVkDevice, gpu_vk_device)

static gboolean
gpu_vk_device_bind (GpuDevice *device, GError **error)
{
  return gpu_driver_object_check_live (device, error)
         && gpu_set_error (
             error, GPU_ERROR_NO_HANDLE,
             "A Vulkan device has no handle of its own. List the devices of your VkInstance, and pass each to from_handle()");
}

static void
gpu_vk_device_class_init (GpuVkDeviceClass *klass)
{
  gpu_record_class_install (G_OBJECT_CLASS (klass), &gpu_vk_device_table);
  klass->parent_class.bind = gpu_vk_device_bind;
}

static GpuRecord *
read_handle (VkInstance instance, VkPhysicalDevice handle, GError **error)
{
  gpointer loader = dlopen (GPU_VK_LOADER, RTLD_LAZY | RTLD_NOLOAD);
  g_autoptr (GPtrArray) handles = g_ptr_array_new ();
  GpuRecord *record = NULL;
  VkResult code;
  GpuVkApi api;

  if (loader == NULL)
    {
      gpu_set_error (error, GPU_ERROR_NOT_FOUND,
                     "%p is not a VkInstance: this process has not loaded " GPU_VK_LOADER,
                     instance);
      return NULL;
    }

  code = gpu_vk_api_init (&api, loader, instance, handles);
  if (code != VK_SUCCESS)
    gpu_set_error (error, GPU_ERROR_DRIVER, "Listing devices failed with Vulkan error %d", code);
  else if (!g_ptr_array_find (handles, handle, NULL))
    gpu_set_error (error, GPU_ERROR_NOT_FOUND, "%p is not a device of the VkInstance %p", handle,
                   instance);
  else
    record = gpu_vk_read_device (&api, handle);

  dlclose (loader);
  return record;
}

/* Through an instance of Vulkan 1.0, the loader leaves all later structures empty. So a row tells
 * against a device only where the handle gave a value. */
static gboolean
may_be (const GpuRecord *seen, const GpuRecord *known)
{
  static const guint rows[] = { GPU_DEVICE_ROW_VENDOR_ID, ROW (DEVICE_ID),
                                ROW (DRIVER_ID),          GPU_DEVICE_ROW_NAME,
                                GPU_DEVICE_ROW_UUID,      GPU_DEVICE_ROW_PCI_ADDRESS };
  g_autoptr (GpuRecord) copy = gpu_record_copy (known); /* another thread may refresh it */

  for (guint i = 0; i < G_N_ELEMENTS (rows); i++)
    if (gpu_record_has (seen, rows[i]) && !gpu_record_cell_equal (seen, copy, rows[i]))
      return FALSE;
  return TRUE;
}

/* The array holds no references, since these devices live for good. */
static GPtrArray *
list_candidates (const GpuRecord *seen)
{
  GPtrArray *instances = gpu_intern_list (GPU_TYPE_VK_DEVICE);

  for (guint i = instances->len; i-- > 0;)
    if (!may_be (seen, gpu_record_of (instances->pdata[i])))
      g_ptr_array_remove_index_fast (instances, i);
  return instances;
}

/* A scan that makes each device's one instance, and leaves the registry alone. A device is never
 * made from what a handle gave, which depends on the version and the layers of its VkInstance. */
static gboolean
intern_devices (gpointer serial, guint driver, const GPtrArray *records)
{
  for (guint i = 0; i < records->len; i++)
    {
      const GpuRecord *record = records->pdata[i];

      if (record->table == &gpu_vk_device_table)
        gpu_device_update (gpu_driver_object_intern (record), record, GPOINTER_TO_UINT (serial));
    }
  return TRUE;
}

static GpuVkDevice *
find_device (const GpuRecord *seen, GError **error)
{
  const char *name = gpu_record_get_pointer (seen, GPU_DEVICE_ROW_NAME) ?: "the device";
  g_autoptr (GPtrArray) candidates = list_candidates (seen);

  if (candidates->len == 0)
    {
      static const GpuScanFuncs funcs = { intern_devices };
      gpointer serial = GUINT_TO_POINTER (gpu_device_next_serial ());

      if (!gpu_job_run (gpu_probe_scan_start (GPU_API_VULKAN, &funcs, serial), NULL, error))
        return NULL;
      g_ptr_array_extend_and_steal (candidates, list_candidates (seen));
    }

  if (candidates->len == 1)
    return g_object_ref (candidates->pdata[0]);

  if (candidates->len == 0)
    gpu_set_error (
        error, GPU_ERROR_NOT_FOUND,
        "A scan of the Vulkan drivers does not find %s. See the registry's problems, and check VK_DRIVER_FILES",
        name);
  else
    gpu_set_error (
        error, GPU_ERROR_NOT_FOUND,
        "%u devices look like %s. Telling them apart takes a VkInstance and a driver of Vulkan 1.1 or later",
        candidates->len, name);
  return NULL;
}

/**
 * gpu_vk_device_from_handle: (skip)
 * @instance: (nullable) (type gpointer): a `VkInstance` of this process
 * @physical_device: (nullable) (type gpointer): one of its `VkPhysicalDevice`s
 * @error: return location for an error
 *
 * Gets the one instance for a handle: the same that the default registry lists.
 *
 * The handles are used during this call alone. If no scan has found the device yet, this blocks
 * for one of the Vulkan drivers. Two GPUs of one model can be told apart only through a
 * `VkInstance` of Vulkan 1.1 or later.
 *
 * Returns: (transfer full) (nullable): the device; `NULL`, with no error, for a null handle
 *
 * Since: 0.2
 */
GpuVkDevice *
gpu_vk_device_from_handle (VkInstance instance, VkPhysicalDevice physical_device, GError **error)
{
  g_autoptr (GpuRecord) seen = NULL;

  if (instance == NULL || physical_device == NULL)
    return NULL;

  seen = read_handle (instance, physical_device, error);
  return seen != NULL ? find_device (seen, error) : NULL;
}

/**
 * gpu_vk_device_from_address: (rename-to gpu_vk_device_from_handle)
 * @instance: a `VkInstance` of this process, as an integer
 * @physical_device: one of its `VkPhysicalDevice`s, as an integer
 * @error: return location for an error
 *
 * Gets the one instance for a handle. Bindings know this as `from_handle()`.
 *
 * Returns: (transfer full) (nullable): the device; `NULL`, with no error, for 0
 *
 * Since: 0.2
 */
GpuVkDevice *
gpu_vk_device_from_address (guintptr instance, guintptr physical_device, GError **error)
{
  return gpu_vk_device_from_handle ((VkInstance) instance, (VkPhysicalDevice) physical_device,
                                    error);
}

/**
 * gpu_vk_device_has_extension:
 * @self: a Vulkan device
 * @extension: an extension's whole name, such as `VK_KHR_ray_query`
 *
 * Checks whether the device advertises an extension.
 *
 * Returns: `TRUE` if it does
 *
 * Since: 0.2
 */
gboolean
gpu_vk_device_has_extension (GpuVkDevice *self, const char *extension)
{
  g_return_val_if_fail (GPU_IS_VK_DEVICE (self) && extension != NULL, FALSE);

  return gpu_record_has_word (gpu_record_of (self), ROW (EXTENSIONS), extension);
}

/**
 * gpu_vk_device_check_version:
 * @self: a Vulkan device
 * @major: the part before the first dot
 * @minor: the part after it
 *
 * Checks that the device's version of Vulkan is at least the one given.
 *
 * Returns: `FALSE` if it is lower or missing
 *
 * Since: 0.2
 */
gboolean
gpu_vk_device_check_version (GpuVkDevice *self, guint major, guint minor)
{
  g_return_val_if_fail (GPU_IS_VK_DEVICE (self), FALSE);

  return gpu_text_version_at_least (gpu_device_get_api_version (GPU_DEVICE (self)), major, minor);
}
