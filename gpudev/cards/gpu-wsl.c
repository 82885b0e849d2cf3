#include "gpu-wsl-private.h"

#include "probe/client/gpu-channel-private.h"
#include "sources/gpu-source-private.h"
#include "util/gpu-job-private.h"

#define ROW(name) GPU_CARD_ROW_##name

/* Its parts are the GPUs, which stay for as long as WSL runs. It is set once, and never freed. */
static GpuReading *answer;

typedef struct
{
  GpuJob job;
  GpuChannel *channel;
} Listing;

static gboolean
listing_advance (GpuJob *job, GpuWait *wait)
{
  GpuChannel *channel = ((Listing *) job)->channel;
  GpuReading *reading = gpu_channel_receive (channel);

  if (reading == NULL)
    {
      gpu_channel_watch (channel, wait);
      return FALSE;
    }

  if (gpu_reading_get_state (reading) == GPU_MONITOR_STATE_LOST
      || !g_atomic_pointer_compare_and_exchange (&answer, NULL, reading))
    gpu_reading_free (reading);
  return TRUE;
}

static void
listing_free (GpuJob *job)
{
  gpu_channel_free (((Listing *) job)->channel);
  g_free (job);
}

static void
ask_probe (void)
{
  GpuQuestion question = { g_get_monotonic_time (), 0, gpu_wants_from_flags (GPU_READINGS_FACTS) };
  GpuRecord *target = gpu_record_new (&gpu_target_table);
  Listing *listing = g_new (Listing, 1);

  gpu_record_take (target, GPU_TARGET_ROW_DRIVER, g_strdup (GPU_WSL_DRIVER));
  question.wants.keeps_awake = TRUE;
  *listing = (Listing){ { listing_advance, listing_free }, gpu_channel_new (target) };
  gpu_channel_ask (listing->channel, &question);
  gpu_job_run (&listing->job, NULL, NULL);
}

static GPtrArray *
list_gpus (void)
{
  GPtrArray *gpus = g_ptr_array_new_with_free_func ((GDestroyNotify) gpu_found_card_free);
  const GpuReading *reading = g_atomic_pointer_get (&answer);

  for (guint i = 0; reading != NULL && i < reading->parts->len; i++)
    {
      const GpuRecord *part = gpu_entry_at (reading->parts, i)->record;
      const char *address = gpu_record_get_pointer (part, ROW (PCI_ADDRESS));
      GpuFoundCard *card;

      if (address == NULL)
        continue;

      card = g_new0 (GpuFoundCard, 1);
      card->record = gpu_record_copy (part);
      gpu_record_take (card->record, ROW (ID), g_strconcat ("pci:", address, NULL));
      gpu_record_take (card->record, ROW (KERNEL_DRIVER), g_strdup (GPU_WSL_DRIVER));
      gpu_record_set_uint (card->record, ROW (KIND), GPU_CARD_KIND_DISCRETE);
      g_ptr_array_add (gpus, card);
    }
  return gpus;
}

static gboolean
is_microsofts (gconstpointer card, gconstpointer unused)
{
  return g_str_equal (gpu_found_card_get_driver (card), GPU_WSL_DRIVER);
}

void
gpu_wsl_replace_cards (GPtrArray *found, gboolean ask)
{
  GPtrArray *gpus;
  guint position;

  if (!g_ptr_array_find_with_equal_func (found, NULL, is_microsofts, NULL))
    return;
  if (ask && g_atomic_pointer_get (&answer) == NULL)
    ask_probe ();

  /* Nothing tells which device is which GPU. Those that are left stand for other vendors'. */
  gpus = list_gpus ();
  for (guint i = 0; i < gpus->len; i++)
    if (g_ptr_array_find_with_equal_func (found, NULL, is_microsofts, &position))
      g_ptr_array_remove_index (found, position);
  g_ptr_array_extend_and_steal (found, gpus);
}

GpuFoundCard *
gpu_wsl_find_card (const char *address)
{
  g_autoptr (GPtrArray) gpus = list_gpus ();

  for (guint i = 0; i < gpus->len; i++)
    if (g_str_equal (
            gpu_record_get_pointer (((GpuFoundCard *) gpus->pdata[i])->record, ROW (PCI_ADDRESS)),
            address))
      return g_ptr_array_steal_index (gpus, i);
  return NULL;
}
