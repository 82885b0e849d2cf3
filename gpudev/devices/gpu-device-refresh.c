/* What a device asks its driver for after the scan. */

#include "gpu-device-private.h"

#include "probe/client/gpu-probe-scan-private.h"
#include "util/gpu-error-private.h"

/* A scan of the device's API, which ends as soon as the device has come. */
typedef struct
{
  GpuDevice *device;
  guint serial;
  char *problem; /* the first one's message */
} Refresh;

static gboolean
search_batch (gpointer data, guint driver, const GPtrArray *records)
{
  Refresh *self = data;

  for (guint i = 0; i < records->len; i++)
    {
      const GpuRecord *record = records->pdata[i];

      if (record->table == &gpu_problem_table && self->problem == NULL)
        self->problem = g_strdup (gpu_record_get_pointer (record, GPU_PROBLEM_ROW_MESSAGE));

      if (gpu_driver_object_records_match (record, gpu_record_of (self->device)))
        {
          gpu_device_update (self->device, record, self->serial);
          return FALSE;
        }
    }
  return TRUE;
}

static void
explain_absence (gpointer data, GpuScanStatus status, GError **error)
{
  const Refresh *self = data;

  if (status == GPU_SCAN_COMPLETE)
    gpu_set_error (error, GPU_ERROR_NOT_FOUND, "No driver reports %s any more. %s",
                   gpu_device_get_id (self->device), self->problem ?: "It may have been removed.");
  else
    gpu_set_error (error, GPU_ERROR_DRIVER, "%s", self->problem);
}

static void
refresh_free (gpointer data)
{
  g_free (((Refresh *) data)->problem);
  g_free (data);
}

static GpuJob *
start_refresh (GpuDevice *device)
{
  static const GpuScanFuncs funcs = { search_batch, explain_absence, refresh_free };
  Refresh self = { device, gpu_device_next_serial () };

  return gpu_probe_scan_start (gpu_device_get_api (device), &funcs, g_memdup2 (&self, sizeof self));
}

/**
 * gpu_device_refresh:
 * @self: a device
 * @error: return location for an error
 *
 * Reads the values that can change again, and notifies those that did, in the calling thread.
 *
 * A device that has a handle in this process asks its driver. Any other blocks for as long as a
 * scan of its driver, and loads nothing. A device from a snapshot stays as it is.
 *
 * Returns: whether the values are fresh
 */
gboolean
gpu_device_refresh (GpuDevice *self, GError **error)
{
  g_autoptr (GpuRecord) fresh = NULL;
  guint serial;

  g_return_val_if_fail (GPU_IS_DEVICE (self), FALSE);

  if (!self->parent_instance.live)
    return TRUE;
  if (gpu_driver_object_get_handle (self) == NULL)
    return gpu_job_run (start_refresh (self), NULL, error);

  serial = gpu_device_next_serial ();
  fresh = GPU_DEVICE_GET_CLASS (self)->read_bound (self, error);
  if (fresh != NULL)
    gpu_device_update (self, fresh, serial);
  return fresh != NULL;
}

/* A driver in this process can't be interrupted, so a cancelled task leaves its thread behind. */
static void
run_in_thread (GpuDevice *self, GTaskThreadFunc func, gpointer tag, GCancellable *cancellable,
               GAsyncReadyCallback callback, gpointer user_data)
{
  g_autoptr (GTask) task = g_task_new (self, cancellable, callback, user_data);

  g_task_set_source_tag (task, tag);
  g_task_set_return_on_cancel (task, TRUE);
  g_task_run_in_thread (task, func);
}

static void
read_in_thread (GTask *task, gpointer self, gpointer task_data, GCancellable *cancellable)
{
  GError *error = NULL;
  GpuRecord *fresh = GPU_DEVICE_GET_CLASS (self)->read_bound (self, &error);

  if (fresh != NULL)
    g_task_return_pointer (task, fresh, (GDestroyNotify) gpu_record_free);
  else
    g_task_return_error (task, error);
}

static void
on_read (GObject *self, GAsyncResult *result, gpointer data)
{
  g_autoptr (GTask) task = data;
  GError *error = NULL;
  g_autoptr (GpuRecord) fresh = g_task_propagate_pointer (G_TASK (result), &error);

  if (fresh != NULL)
    gpu_device_update (GPU_DEVICE (self), fresh, GPOINTER_TO_UINT (g_task_get_task_data (task)));
  gpu_job_return (task, 0, error);
}

/**
 * gpu_device_refresh_async:
 * @self: a device
 * @cancellable: (nullable): a cancellable
 * @callback: (scope async): called when the values are fresh, or the driver has failed
 * @user_data: data for @callback
 *
 * Like [method@Gpu.Device.refresh], without blocking. Signals are emitted in the caller's
 * thread-default main context. A device that has a handle is read in a thread.
 *
 * Since: 0.2
 */
void
gpu_device_refresh_async (GpuDevice *self, GCancellable *cancellable, GAsyncReadyCallback callback,
                          gpointer user_data)
{
  GTask *task;

  g_return_if_fail (GPU_IS_DEVICE (self));

  if (gpu_driver_object_get_handle (self) == NULL)
    {
      gpu_job_run_async (self->parent_instance.live ? start_refresh (self) : NULL, self,
                         gpu_device_refresh_async, cancellable, callback, user_data);
      return;
    }

  task = g_task_new (self, cancellable, callback, user_data);
  g_task_set_source_tag (task, gpu_device_refresh_async);
  g_task_set_task_data (task, GUINT_TO_POINTER (gpu_device_next_serial ()), NULL);
  run_in_thread (self, read_in_thread, NULL, cancellable, on_read, task);
}

/**
 * gpu_device_refresh_finish:
 * @self: a device
 * @result: the result that the callback was given
 * @error: return location for an error
 *
 * Finishes [method@Gpu.Device.refresh_async].
 *
 * Returns: whether the values are fresh
 *
 * Since: 0.2
 */
gboolean
gpu_device_refresh_finish (GpuDevice *self, GAsyncResult *result, GError **error)
{
  return gpu_job_finish (self, gpu_device_refresh_async, result, NULL, error);
}

static void
bind_in_thread (GTask *task, gpointer self, gpointer task_data, GCancellable *cancellable)
{
  GError *error = NULL;

  GPU_DEVICE_GET_CLASS (self)->bind (self, &error);
  gpu_job_return (task, 0, error);
}

/**
 * gpu_device_load_async:
 * @self: a device
 * @cancellable: (nullable): a cancellable
 * @callback: (scope async): called when the device has its handle, or can't get one
 * @user_data: data for @callback
 *
 * Loads the device's driver into this process, in a thread, and finds its native handle.
 *
 * This is the slow part of `query_handle()`, of `from_handle()` and of making sub-devices. After
 * it, the first two answer for this device and its platform without calling the driver. Cancelling
 * ends the wait, and not the loading.
 *
 * Since: 0.2
 */
void
gpu_device_load_async (GpuDevice *self, GCancellable *cancellable, GAsyncReadyCallback callback,
                       gpointer user_data)
{
  g_return_if_fail (GPU_IS_DEVICE (self));

  run_in_thread (self, bind_in_thread, gpu_device_load_async, cancellable, callback, user_data);
}

/**
 * gpu_device_load_finish:
 * @self: a device
 * @result: the result that the callback was given
 * @error: return location for an error
 *
 * Finishes [method@Gpu.Device.load_async]. It fails where `query_handle()` would.
 *
 * Returns: whether the device has its handle
 *
 * Since: 0.2
 */
gboolean
gpu_device_load_finish (GpuDevice *self, GAsyncResult *result, GError **error)
{
  return gpu_job_finish (self, gpu_device_load_async, result, NULL, error);
}
