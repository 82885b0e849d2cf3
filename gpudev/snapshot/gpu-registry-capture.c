/* Reads everything once, for a snapshot. */

#include "devices/gpu-registry-private.h"

#include "cards/gpu-card-list-private.h"
#include "monitoring/gpu-monitor-private.h"

static void
capture_card (GpuJob *join, GPtrArray *monitors, GpuCard *card, GpuReadings more)
{
  GpuMonitor *monitor =
      gpu_monitor_new_for_once (card, GPU_READINGS_BASIC | GPU_READINGS_HEALTH | more);

  monitor->captures = TRUE;
  gpu_monitor_set_patient (monitor, TRUE);
  g_ptr_array_add (monitors, monitor);
  gpu_job_join (join, gpu_monitor_start_sample (monitor));
}

/* They have come with their cards' facts. */
static void
read_instances (GpuJob *join, gpointer data)
{
  GPtrArray *monitors = data;

  for (guint i = 0, n_cards = monitors->len; i < n_cards; i++)
    {
      g_autoptr (GPtrArray) instances =
          gpu_card_dup_instances (gpu_monitor_get_card (monitors->pdata[i]));

      for (guint j = 0; j < instances->len; j++)
        capture_card (join, monitors, instances->pdata[j], 0);
    }
}

/* The scan of the devices wakes a card, which can be read only after that. */
static void
read_those_that_slept (GpuJob *join, gpointer data)
{
  const GPtrArray *monitors = data;

  for (guint i = 0; i < monitors->len; i++)
    if (gpu_monitor_get_state (monitors->pdata[i]) == GPU_MONITOR_STATE_SUSPENDED)
      gpu_job_join (join, gpu_monitor_start_sample (monitors->pdata[i]));
  gpu_job_then (join, read_instances);
}

static GpuJob *
start_capture (GpuRegistry *registry)
{
  g_autoptr (GPtrArray) cards = NULL;
  GPtrArray *monitors;
  GpuJob *join;

  if (registry != gpu_registry_peek_default ())
    return NULL;

  monitors = g_ptr_array_new_with_free_func (g_object_unref);
  join = gpu_job_new_join (monitors, (GDestroyNotify) g_ptr_array_unref);
  gpu_job_join (join, gpu_registry_start_scan (registry, GPU_API_ALL, FALSE));

  cards = gpu_card_list_list_cards (gpu_card_list_get_unwatched ());
  for (guint i = 0; i < cards->len; i++)
    capture_card (join, monitors, cards->pdata[i], GPU_READINGS_FACTS);

  gpu_job_then (join, read_those_that_slept);
  return join;
}

/**
 * gpu_registry_capture:
 * @self: a registry
 * @error: return location for an error
 *
 * Reads all that a snapshot holds, side by side: the devices, and each card's facts and a whole
 * reading with its health.
 *
 * Call this before [method@Gpu.Registry.save_snapshot]. It starts every API, which wakes a sleeping
 * card. A driver's failure is a problem, not an error. A snapshot's registry stays as it is.
 *
 * Returns: `FALSE` if the wait was ended through [func@Gpu.interrupt_push]
 *
 * Since: 0.3
 */
gboolean
gpu_registry_capture (GpuRegistry *self, GError **error)
{
  g_return_val_if_fail (GPU_IS_REGISTRY (self), FALSE);

  return gpu_job_run (start_capture (self), NULL, error);
}

/**
 * gpu_registry_capture_async:
 * @self: a registry
 * @cancellable: (nullable): a cancellable
 * @callback: (scope async): called when each driver has answered or failed
 * @user_data: data for @callback
 *
 * Like [method@Gpu.Registry.capture], without blocking.
 *
 * Since: 0.3
 */
void
gpu_registry_capture_async (GpuRegistry *self, GCancellable *cancellable,
                            GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (GPU_IS_REGISTRY (self));

  gpu_job_run_async (start_capture (self), self, gpu_registry_capture_async, cancellable, callback,
                     user_data);
}

/**
 * gpu_registry_capture_finish:
 * @self: a registry
 * @result: the result that the callback was given
 * @error: return location for an error
 *
 * Finishes [method@Gpu.Registry.capture_async].
 *
 * Returns: `FALSE` if it was cancelled
 *
 * Since: 0.3
 */
gboolean
gpu_registry_capture_finish (GpuRegistry *self, GAsyncResult *result, GError **error)
{
  return gpu_job_finish (self, gpu_registry_capture_async, result, NULL, error);
}
