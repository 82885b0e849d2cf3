/* Asks the probe for what the cards' drivers know of them. */

#include "gpu-card-private.h"

#include "probe/client/gpu-channel-private.h"
#include "util/gpu-job-private.h"

typedef struct
{
  GpuJob job;
  GPtrArray *cards;    /* those that have not answered */
  GPtrArray *channels; /* one for each of them */
} Scan;

static gboolean
scan_advance (GpuJob *job, GpuWait *wait)
{
  Scan *self = (Scan *) job;

  /* Going backwards leaves the wait for the first card that is still to answer. */
  for (guint i = self->cards->len; i-- > 0;)
    {
      GpuWait own;
      g_autoptr (GpuReading) reading = gpu_channel_receive (self->channels->pdata[i], &own);

      if (reading == NULL)
        {
          *wait = own;
          continue;
        }

      if (reading->facts != NULL)
        gpu_card_set_driver_facts (self->cards->pdata[i], reading->facts);
      g_ptr_array_remove_index (self->cards, i);
      g_ptr_array_remove_index (self->channels, i);
    }
  return self->cards->len == 0;
}

static void
scan_free (GpuJob *job)
{
  g_ptr_array_unref (((Scan *) job)->cards);
  g_ptr_array_unref (((Scan *) job)->channels);
  g_free (job);
}

static GpuJob *
start_scan (GpuCardList *list)
{
  g_autoptr (GPtrArray) cards = gpu_card_list_list_cards (list);
  Scan *self = g_new0 (Scan, 1);

  self->job = (GpuJob){ scan_advance, scan_free };
  self->cards = g_ptr_array_new_with_free_func (g_object_unref);
  self->channels = g_ptr_array_new_with_free_func ((GDestroyNotify) gpu_channel_free);
  for (guint i = 0; i < cards->len; i++)
    {
      GpuRecord *target = gpu_card_make_target (cards->pdata[i]);
      GpuChannel *channel;

      if (target == NULL)
        continue;

      gpu_record_set_uint (target, GPU_TARGET_ROW_FACTS_ONLY, TRUE);
      channel = gpu_channel_new (target);
      gpu_channel_ask (channel, g_get_monotonic_time ());
      g_ptr_array_add (self->channels, channel);
      g_ptr_array_add (self->cards, g_object_ref (cards->pdata[i]));
    }
  return &self->job;
}

/**
 * gpu_card_list_scan:
 * @self: a card list
 *
 * Reads what each card's driver knows of it, such as [property@Gpu.Card:uuid], in the probe.
 *
 * This starts no compute API. A card that sleeps is left alone, and keeps the facts that it had; so
 * does one whose driver fails, and a monitor of it tells why. The cards' `notify` is emitted in the
 * calling thread.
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
