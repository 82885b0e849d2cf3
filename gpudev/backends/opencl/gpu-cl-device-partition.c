#include "gpu-cl-device-private.h"

#include "util/gpu-error-private.h"
#include "util/gpu-lock-private.h"
#include "util/gpu-text-private.h"

/* The lock is never held over g_weak_ref_get(), which can run a binding's toggle callback,
 * so an entry is counted and outlives its place in the map. */
typedef struct
{
  GWeakRef device;
  gconstpointer owner;
} Entry;

static GHashTable *entries;

static void
clear_entry (gpointer data)
{
  g_weak_ref_clear (&((Entry *) data)->device);
}

static void
entry_unref (Entry *entry)
{
  g_atomic_rc_box_release_full (entry, clear_entry);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Entry, entry_unref)

static Entry *
find_entry (cl_device_id handle)
{
  Entry *entry;

  gpu_lock ();
  entry = entries != NULL ? g_hash_table_lookup (entries, handle) : NULL;
  if (entry != NULL)
    g_atomic_rc_box_acquire (entry);
  gpu_unlock ();

  return entry;
}

/* Puts @entry, or nothing, in the place of @expected, if that is still there. */
static gboolean
swap_entry (cl_device_id handle, Entry *expected, Entry *entry)
{
  gboolean swapped;

  gpu_lock ();
  if (entries == NULL)
    entries = g_hash_table_new (NULL, NULL);

  swapped = g_hash_table_lookup (entries, handle) == expected;
  if (swapped && entry != NULL)
    g_hash_table_insert (entries, handle, g_atomic_rc_box_acquire (entry));
  else if (swapped)
    g_hash_table_remove (entries, handle);
  gpu_unlock ();

  if (swapped && expected != NULL)
    entry_unref (expected);
  return swapped;
}

GpuClDevice *
gpu_cl_sub_device_lookup (cl_device_id handle)
{
  g_autoptr (Entry) entry = find_entry (handle);

  return entry != NULL ? g_weak_ref_get (&entry->device) : NULL;
}

/* Returns the instance that stands for the handle: @made, unless another thread was first. */
static GpuClDevice *
publish (cl_device_id handle, GpuClDevice *made)
{
  g_autoptr (Entry) entry = g_atomic_rc_box_new0 (Entry);

  g_weak_ref_init (&entry->device, made);
  entry->owner = made;

  for (;;)
    {
      g_autoptr (Entry) old = find_entry (handle);
      GpuClDevice *first = old != NULL ? g_weak_ref_get (&old->device) : NULL;

      if (first != NULL)
        return first;
      if (swap_entry (handle, old, entry))
        return g_object_ref (made);
    }
}

/* A 1.1 platform's dispatch table ends before the calls that sub-devices need. */
static gboolean
check_sub_devices (GpuClDevice *parent, GError **error)
{
  GpuClPlatform *platform = gpu_cl_device_get_platform (parent);

  return gpu_text_version_at_least (gpu_cl_platform_get_api_version (platform), 1, 2)
         || gpu_set_error (error, GPU_ERROR_DRIVER, "Sub-devices need OpenCL 1.2, which %s lacks",
                           gpu_cl_platform_get_library (platform));
}

GpuClDevice *
gpu_cl_sub_device_obtain (cl_device_id handle, GpuClDevice *parent, gboolean adopt, GError **error)
{
  static guint serial;
  g_autoptr (GpuClDevice) made = NULL;
  GpuRecord *record;
  cl_int code;

  if (!adopt && !check_sub_devices (parent, error))
    return NULL;
  if (!adopt && (code = GPU_CL_DISPATCH (handle)->clRetainDevice (handle)) != CL_SUCCESS)
    {
      gpu_set_error (error, GPU_ERROR_DRIVER, "clRetainDevice returned error %d", code);
      return NULL;
    }

  record = gpu_cl_device_read_handle (handle, error);
  if (record == NULL)
    {
      GPU_CL_DISPATCH (handle)->clReleaseDevice (handle);
      return NULL;
    }

  gpu_record_take (record, GPU_DEVICE_ROW_ID,
                   g_strdup_printf ("%s/%u", gpu_device_get_id (GPU_DEVICE (parent)),
                                    (guint) g_atomic_int_add (&serial, 1)));
  gpu_record_take (record, GPU_CL_DEVICE_ROW_PARENT_DEVICE, g_object_ref (parent));
  if (gpu_cl_device_has_extension (parent, "cl_ext_device_fission"))
    gpu_record_take (record, GPU_CL_DEVICE_ROW_PARENT_DEVICE_EXT, g_object_ref (parent));

  made = gpu_record_object_new (record);
  ((GpuDriverObject *) made)->live = TRUE;
  ((GpuDriverObject *) made)->handle = handle;
  GPU_DEVICE (made)->whole = GPU_DEVICE (parent);
  return publish (handle, made);
}

void
gpu_cl_sub_device_release (GpuClDevice *self)
{
  cl_device_id handle = gpu_driver_object_get_handle (self);
  g_autoptr (Entry) entry = find_entry (handle);

  /* A successor may have taken the place since the weak reference emptied. */
  if (entry != NULL && entry->owner == self)
    swap_entry (handle, entry, NULL);
  GPU_CL_DISPATCH (handle)->clReleaseDevice (handle);
}

static GPtrArray *
partition (GpuClDevice *self, const cl_device_partition_property *properties, GError **error)
{
  cl_device_id handle = gpu_cl_device_query_handle (self, error);
  g_autoptr (GPtrArray) devices = g_ptr_array_new_with_free_func (g_object_unref);
  g_autofree cl_device_id *handles = NULL;
  gboolean failed = FALSE;
  cl_uint count = 0;
  cl_int code;

  if (handle == NULL || !check_sub_devices (self, error))
    return NULL;

  code = GPU_CL_DISPATCH (handle)->clCreateSubDevices (handle, properties, 0, NULL, &count);
  if (code == CL_SUCCESS && (count == 0 || count > GPU_MAX_DEVICES))
    code = CL_DEVICE_PARTITION_FAILED;
  if (code == CL_SUCCESS)
    {
      handles = g_new0 (cl_device_id, count);
      code =
          GPU_CL_DISPATCH (handle)->clCreateSubDevices (handle, properties, count, handles, NULL);
    }
  if (code != CL_SUCCESS)
    {
      gpu_set_error (error, GPU_ERROR_DRIVER,
                     "clCreateSubDevices returned error %d; see the device's partition-properties "
                     "and partition-max-sub-devices",
                     code);
      return NULL;
    }

  for (cl_uint i = 0; i < count && handles[i] != NULL; i++)
    {
      GpuClDevice *device =
          gpu_cl_sub_device_obtain (handles[i], self, TRUE, failed ? NULL : error);

      if (device != NULL)
        g_ptr_array_add (devices, device);
      else
        failed = TRUE;
    }
  return failed ? NULL : g_steal_pointer (&devices);
}

/**
 * gpu_cl_device_partition_equally:
 * @self: an OpenCL device
 * @compute_units: the size of each sub-device
 * @error: return location for an error
 *
 * Makes as many sub-devices of one size as fit. This loads the drivers into the process.
 *
 * Returns: (transfer container) (element-type GpuClDevice): the sub-devices
 */
GPtrArray *
gpu_cl_device_partition_equally (GpuClDevice *self, guint compute_units, GError **error)
{
  const cl_device_partition_property properties[] = { CL_DEVICE_PARTITION_EQUALLY, compute_units,
                                                      0 };

  g_return_val_if_fail (GPU_IS_CL_DEVICE (self), NULL);

  if (compute_units == 0)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                           "A sub-device needs at least one compute unit");
      return NULL;
    }
  return partition (self, properties, error);
}

/**
 * gpu_cl_device_partition_by_counts:
 * @self: an OpenCL device
 * @counts: (array length=n_counts): the compute units of each sub-device
 * @n_counts: the number of sub-devices
 * @error: return location for an error
 *
 * Makes sub-devices of the given sizes. This loads the drivers into the process.
 *
 * Returns: (transfer container) (element-type GpuClDevice): the sub-devices
 */
GPtrArray *
gpu_cl_device_partition_by_counts (GpuClDevice *self, const guint *counts, gsize n_counts,
                                   GError **error)
{
  g_autofree cl_device_partition_property *properties = NULL;
  gsize i = 0;

  g_return_val_if_fail (GPU_IS_CL_DEVICE (self), NULL);

  /* One zero ends the counts, and another the properties. */
  properties = g_new0 (cl_device_partition_property, n_counts + 3);
  properties[0] = CL_DEVICE_PARTITION_BY_COUNTS;
  for (; i < n_counts && counts[i] != 0; i++)
    properties[i + 1] = counts[i];

  if (n_counts == 0 || i < n_counts)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                           "A partition needs at least one count, and no count can be 0");
      return NULL;
    }
  return partition (self, properties, error);
}

/**
 * gpu_cl_device_partition_by_affinity:
 * @self: an OpenCL device
 * @domain: one kind of boundary
 * @error: return location for an error
 *
 * Makes a sub-device for each cache or NUMA node. This loads the drivers into the process.
 *
 * Returns: (transfer container) (element-type GpuClDevice): the sub-devices
 */
GPtrArray *
gpu_cl_device_partition_by_affinity (GpuClDevice *self, GpuClAffinityDomain domain, GError **error)
{
  const cl_device_partition_property properties[] = { CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN,
                                                      domain, 0 };

  g_return_val_if_fail (GPU_IS_CL_DEVICE (self), NULL);

  return partition (self, properties, error);
}
