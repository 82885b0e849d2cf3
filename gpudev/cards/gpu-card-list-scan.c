/* Asks the probe for what the cards' drivers know of them. */

#include "monitoring/gpu-monitor-private.h"

static GpuJob *
start_scan (GpuCardList *list)
{
  g_autoptr (GPtrArray) cards = gpu_card_list_list_cards (list);
  GpuJob *join = gpu_job_new_join (NULL, NULL);

  for (guint i = 0; i < cards->len; i++)
    {
      g_autoptr (GpuMonitor) monitor =
          gpu_monitor_new_for_once (cards->pdata[i], GPU_READINGS_FACTS);

      gpu_job_join (join, gpu_monitor_start_sample (monitor));
    }
  return join;
}

/**
 * gpu_card_list_scan:
 * @self: a card list
 *
 * Reads what each card's driver knows of it, such as [property@Gpu.Card:uuid], in the probe.
 *
 * This starts no compute API. A card that sleeps is left alone, and gets its facts when a monitor
 * finds it awake. One whose driver fails keeps the facts that it had, and a monitor of it tells
 * why. The cards' `notify` is emitted in the calling thread.
 *
 * Since: 0.2
 */
void
gpu_card_list_scan (GpuCardList *self)
{
  g_return_if_fail (GPU_IS_CARD_LIST (self));

  gpu_job_run (start_scan (self), NULL, NULL);
}

/**
 * gpu_card_list_scan_async:
 * @self: a card list
 * @cancellable: (nullable): a cancellable
 * @callback: (scope async): called when each driver has answered or failed
 * @user_data: data for @callback
 *
 * Like [method@Gpu.CardList.scan], without blocking.
 *
 * Since: 0.2
 */
void
gpu_card_list_scan_async (GpuCardList *self, GCancellable *cancellable,
                          GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (GPU_IS_CARD_LIST (self));

  gpu_job_run_async (start_scan (self), self, gpu_card_list_scan_async, cancellable, callback,
                     user_data);
}

/**
 * gpu_card_list_scan_finish:
 * @self: a card list
 * @result: the result that the callback was given
 * @error: return location for an error
 *
 * Finishes [method@Gpu.CardList.scan_async].
 *
 * Returns: `FALSE` if the scan was cancelled
 *
 * Since: 0.2
 */
gboolean
gpu_card_list_scan_finish (GpuCardList *self, GAsyncResult *result, GError **error)
{
  return gpu_job_finish (self, gpu_card_list_scan_async, result, NULL, error);
}
