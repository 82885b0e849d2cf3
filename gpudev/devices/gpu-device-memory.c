/* A device's free memory, which no record holds: it would be stale at once. */

#include "gpu-device-private.h"

#include "cards/gpu-card-private.h"
#include "probe/client/gpu-channel-private.h"
#include "util/gpu-error-private.h"
#include "util/gpu-job-private.h"

typedef struct
{
  GpuJob job;
  GpuDevice *device;
  GpuChannel *channel; /* NULL for a device that is not this machine's */
} Query;

static GpuRecord *
make_target (GpuDevice *device)
{
  GpuCard *card = gpu_device_get_card (device);
  GpuRecord *target =
      card != NULL ? gpu_card_make_target (card) : gpu_record_new (&gpu_target_table);

  gpu_record_set_uint (target, GPU_TARGET_ROW_MEMORY_ONLY, TRUE);
  gpu_record_set_uint (target, GPU_TARGET_ROW_VENDOR_ID, gpu_device_get_vendor_id (device));
  gpu_record_take (target, GPU_TARGET_ROW_PCI_ADDRESS,
                   g_strdup (gpu_device_get_pci_address (device)));
  gpu_record_take (target, GPU_TARGET_ROW_UUID, g_strdup (gpu_device_get_uuid (device)));
  return target;
}

static void
take_reading (Query *self, const GpuReading *reading)
{
  const char *name = gpu_device_get_name (self->device) ?: "this device";
  GpuMonitorState state = gpu_reading_get_state (reading);
  GError **error = &self->job.error;

  if (reading->problem != NULL)
    gpu_set_error (
        error, GPU_ERROR_DRIVER, "%s",
        (const char *) gpu_record_get_pointer (reading->problem, GPU_PROBLEM_ROW_MESSAGE));
  else if (state == GPU_MONITOR_STATE_SUSPENDED)
    gpu_set_error (error, GPU_ERROR_MISSING, "The card of %s is suspended, and is left alone",
                   name);
  else if (state == GPU_MONITOR_STATE_LOST)
    gpu_set_error (error, GPU_ERROR_NOT_FOUND, "The card of %s has gone", name);
  else if (!gpu_record_has (reading->record, GPU_MONITOR_ROW_MEMORY_FREE))
    gpu_set_error (error, GPU_ERROR_MISSING,
                   "Nothing on this machine reports the free memory of %s", name);
  else
    self->job.number = gpu_record_get_uint (reading->record, GPU_MONITOR_ROW_MEMORY_FREE);
}

static gboolean
query_advance (GpuJob *job, GpuWait *wait)
{
  Query *self = (Query *) job;
  g_autoptr (GpuReading) reading = self->channel != NULL
                                       ? gpu_channel_receive (self->channel, wait)
                                       : gpu_reading_new (GPU_MONITOR_STATE_UNSUPPORTED);

  if (reading != NULL)
    take_reading (self, reading);
  return reading != NULL;
}

static void
query_free (GpuJob *job)
{
  g_clear_pointer (&((Query *) job)->channel, gpu_channel_free);
  g_free (job);
}

static GpuJob *
start_query (GpuDevice *device)
{
  Query *self = g_new0 (Query, 1);

  self->job = (GpuJob){ query_advance, query_free };
  self->device = device;
  if (device->parent_instance.live)
    {
      self->channel = gpu_channel_new (make_target (device));
      gpu_channel_ask (self->channel, g_get_monotonic_time ());
    }
  return &self->job;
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
