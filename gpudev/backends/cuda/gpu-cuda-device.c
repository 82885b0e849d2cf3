#include "gpu-cuda-reader-private.h"

#include <dlfcn.h>

#include "devices/gpu-device-private.h"
#include "util/gpu-error-private.h"
#include "util/gpu-text-private.h"

/**
 * GpuCudaDevice:
 *
 * A device of NVIDIA's CUDA driver.
 *
 * Each `CUdevice_attribute` is a property, named after its constant and in the driver's unit:
 * `CU_DEVICE_ATTRIBUTE_WARP_SIZE` is [property@Gpu.CudaDevice:warp-size].
 */
GPU_DEFINE_DEVICE_TYPE (GpuCudaDevice, gpu_cuda_device)

/* 0 is a handle like any other, and NULL means none. */
#define HANDLE_TO_KEY(handle) GUINT_TO_POINTER ((guint) (handle) + 1)
#define KEY_TO_HANDLE(key) ((int) (GPOINTER_TO_UINT (key) - 1))

static GpuHandleMap handles;

static gpointer
fail_with_problem (GpuRecord *problem, GError **error)
{
  gpu_set_error (error, GPU_ERROR_DRIVER, "%s",
                 (const char *) gpu_record_get_pointer (problem, GPU_PROBLEM_ROW_MESSAGE));
  gpu_record_free (problem);
  return NULL;
}

/* What the scan saw does not matter once the program has loaded the driver itself. */
static gboolean
check_loadable (GError **error)
{
  gpointer loaded = dlopen (GPU_CUDA_LIBRARY, RTLD_LAZY | RTLD_NOLOAD);

  return (loaded != NULL && dlclose (loaded) == 0)
         || gpu_driver_object_check_loadable (GPU_API_CUDA, error);
}

static GpuCudaReader *
open_reader (GError **error)
{
  g_autofree char *runtime = gpu_cuda_runtime_find_loaded ();
  GpuRecord *problem = NULL;

  return gpu_cuda_reader_new (runtime, &problem) ?: fail_with_problem (problem, error);
}

static GpuRecord *
read_handle (int handle, GError **error)
{
  g_autoptr (GpuCudaReader) reader = open_reader (error);

  if (reader == NULL)
    return NULL;

  for (guint i = 0; handle >= 0 && i < reader->handles->len; i++)
    if (g_array_index (reader->handles, int, i) == handle)
      {
        GpuRecord *record = gpu_cuda_reader_read (reader, i);

        return record->table == &gpu_problem_table ? fail_with_problem (record, error) : record;
      }

  gpu_set_error (error, GPU_ERROR_NOT_FOUND, "%d is not a CUDA device: the driver shows %u", handle,
                 reader->handles->len);
  return NULL;
}

static GpuRecord *
gpu_cuda_device_read_bound (GpuDevice *device, GError **error)
{
  return read_handle (KEY_TO_HANDLE (gpu_driver_object_get_handle (device)), error);
}

static gboolean
gpu_cuda_device_bind (GpuDevice *device, GError **error)
{
  return gpu_cuda_device_query_handle (GPU_CUDA_DEVICE (device), error) >= 0;
}

static void
gpu_cuda_device_class_init (GpuCudaDeviceClass *klass)
{
  gpu_record_class_install (G_OBJECT_CLASS (klass), &gpu_cuda_device_table);
  klass->parent_class.bind = gpu_cuda_device_bind;
  klass->parent_class.read_bound = gpu_cuda_device_read_bound;
}

/**
 * gpu_cuda_device_from_handle:
 * @handle: a `CUdevice` of this process
 * @error: return location for an error
 *
 * Gets the one instance for a handle: the same that the default registry lists.
 *
 * This needs no scan. The first call for a handle initialises CUDA in this process.
 *
 * Returns: (transfer full): the device
 */
GpuCudaDevice *
gpu_cuda_device_from_handle (int handle, GError **error)
{
  GpuCudaDevice *self = gpu_handle_map_lookup (&handles, HANDLE_TO_KEY (handle));

  if (self == NULL)
    {
      g_autoptr (GpuRecord) record = NULL;

      if (check_loadable (error))
        record = read_handle (handle, error);
      if (record == NULL)
        return NULL;

      self = gpu_device_intern (record);
      gpu_handle_map_bind (&handles, HANDLE_TO_KEY (handle), self);
    }
  return g_object_ref (self);
}

/**
 * gpu_cuda_device_query_handle:
 * @self: a CUDA device
 * @error: return location for an error
 *
 * Gets the device's `CUdevice` in this process.
 *
 * This loads and initialises CUDA, after which a forked child can't use it. The device is found
 * by its UUID, so this fails, rather than give another, where `CUDA_VISIBLE_DEVICES` hides it.
 *
 * Returns: the handle, or -1 on failure
 */
int
gpu_cuda_device_query_handle (GpuCudaDevice *self, GError **error)
{
  g_autoptr (GpuCudaReader) reader = NULL;
  const char *id;
  guint ordinal;

  g_return_val_if_fail (GPU_IS_CUDA_DEVICE (self), -1);

  if (gpu_driver_object_get_handle (self) != NULL)
    return KEY_TO_HANDLE (gpu_driver_object_get_handle (self));

  if (!gpu_driver_object_check_live (self, error) || !check_loadable (error)
      || (reader = open_reader (error)) == NULL)
    return -1;

  id = gpu_device_get_id (GPU_DEVICE (self));
  for (ordinal = 0; ordinal < reader->ids->len; ordinal++)
    if (g_strcmp0 (reader->ids->pdata[ordinal], id) == 0)
      {
        int handle = g_array_index (reader->handles, int, ordinal);

        gpu_handle_map_bind (&handles, HANDLE_TO_KEY (handle), self);
        return handle;
      }

  gpu_set_error (error, GPU_ERROR_NO_HANDLE,
                 "CUDA does not show %s in this process; check CUDA_VISIBLE_DEVICES", id);
  return -1;
}

/**
 * gpu_cuda_device_check_compute_capability:
 * @self: a CUDA device
 * @major: the part before the dot
 * @minor: the part after the dot
 *
 * Checks that the compute capability is at least the one given.
 *
 * Returns: `FALSE` if it is lower or missing
 */
gboolean
gpu_cuda_device_check_compute_capability (GpuCudaDevice *self, guint major, guint minor)
{
  g_return_val_if_fail (GPU_IS_CUDA_DEVICE (self), FALSE);

  return gpu_text_version_at_least (gpu_cuda_device_get_compute_capability (self), major, minor);
}

/**
 * gpu_cuda_device_can_access_peer:
 * @self: a CUDA device
 * @peer: another CUDA device
 *
 * Checks whether kernels on @self can use @peer's memory directly. This calls no driver.
 *
 * Returns: `FALSE` if they can't, or if [property@Gpu.CudaDevice:peers] is missing
 */
gboolean
gpu_cuda_device_can_access_peer (GpuCudaDevice *self, GpuCudaDevice *peer)
{
  const char *id;

  g_return_val_if_fail (GPU_IS_CUDA_DEVICE (self) && GPU_IS_CUDA_DEVICE (peer), FALSE);

  id = gpu_device_get_id (GPU_DEVICE (peer));
  return id != NULL && gpu_record_has_word (gpu_record_of (self), GPU_CUDA_DEVICE_ROW_PEERS, id);
}
