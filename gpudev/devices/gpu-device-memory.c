/* A device's free memory, which no record holds: it would be stale at once. */

#include "gpu-device-private.h"

#include "monitoring/gpu-monitor-private.h"
#include "util/gpu-error-private.h"

static void
take_reading (GpuJob *job, gpointer monitor)
{
  GpuCard *card = gpu_monitor_get_card (monitor);
  const char *name = card != NULL ? gpu_card_get_id (card) : "this device";
  GpuMonitorState state = gpu_monitor_get_state (monitor);
  GpuProblem *problem = gpu_monitor_get_problem (monitor);
  const GpuCell *memory = &gpu_record_of (monitor)->cells[GPU_MONITOR_ROW_MEMORY_FREE];

  if (problem != NULL)
    gpu_set_error (&job->error, GPU_ERROR_DRIVER, "%s", gpu_problem_get_message (problem));
  else if (state == GPU_MONITOR_STATE_SUSPENDED)
    gpu_set_error (&job->error, GPU_ERROR_MISSING, "The card %s is suspended, and is left alone",
                   name);
  else if (state == GPU_MONITOR_STATE_LOST)
    gpu_set_error (&job->error, GPU_ERROR_NOT_FOUND, "The card %s has gone", name);
  else if (memory->state == GPU_CELL_UNSUPPORTED)
    gpu_set_error (
        &job->error, GPU_ERROR_DRIVER,
        "The driver reports no memory for %s. A GPU that shares the host's has none of its own; see /proc/meminfo",
        name);
  else if (memory->code != 0)
    g_free (gpu_attributes_query_text (monitor, "memory-free", &job->error));
  else if (memory->state != GPU_CELL_PRESENT)
    gpu_set_error (&job->error, GPU_ERROR_MISSING,
                   "Nothing on this machine reports the free memory of %s", name);
  else
    job->number = gpu_monitor_get_memory_free (monitor);
}

static GpuJob *
start_query (GpuDevice *device)
{
  GpuMonitor *monitor = gpu_monitor_new_for_device (
      gpu_device_get_instance (device) ?: gpu_device_get_card (device), gpu_record_of (device));
  GpuJob *join = gpu_job_new_join (monitor, g_object_unref);

  g_object_set (monitor, "fields", (const char *[]){ "memory-free", NULL }, "allow-sleep", FALSE,
                NULL);
  if (device->parent_instance.live)
    gpu_job_join (join, gpu_monitor_start_sample (monitor));
  gpu_job_then (join, take_reading);
  return join;
}

/**
 * gpu_device_query_free_memory:
 * @self: a device
 * @error: return location for an error
 *
 * Asks how much of the device's memory is free now; for a MIG instance, of its own share.
 *
 * The probe asks the driver, so this process loads none and makes no context. It fails for a card
 * that is suspended, rather than wake it, and for a driver that has not answered by the deadline.
 *
 * Returns: the free bytes, or 0 on failure
 */
guint64
gpu_device_query_free_memory (GpuDevice *self, GError **error)
{
  guint64 bytes = 0;

  g_return_val_if_fail (GPU_IS_DEVICE (self), 0);

  gpu_job_run (start_query (self), &bytes, error);
  return bytes;
}

/**
 * gpu_device_query_free_memory_async:
 * @self: a device
 * @cancellable: (nullable): a cancellable
 * @callback: (scope async): called when the driver has answered or failed
 * @user_data: data for @callback
 *
 * Like [method@Gpu.Device.query_free_memory], without blocking.
 *
 * Since: 0.2
 */
void
gpu_device_query_free_memory_async (GpuDevice *self, GCancellable *cancellable,
                                    GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (GPU_IS_DEVICE (self));

  gpu_job_run_async (start_query (self), self, gpu_device_query_free_memory_async, cancellable,
                     callback, user_data);
}

/**
 * gpu_device_query_free_memory_finish:
 * @self: a device
 * @result: the result that the callback was given
 * @error: return location for an error
 *
 * Finishes [method@Gpu.Device.query_free_memory_async].
 *
 * Returns: the free bytes, or 0 on failure
 *
 * Since: 0.2
 */
guint64
gpu_device_query_free_memory_finish (GpuDevice *self, GAsyncResult *result, GError **error)
{
  guint64 bytes = 0;

  gpu_job_finish (self, gpu_device_query_free_memory_async, result, &bytes, error);
  return bytes;
}
