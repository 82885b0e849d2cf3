/* Reads what a command needs once, side by side: readings, the cards' facts and the devices. */

#include "cli.h"

/* The time between the two readings that a rate needs, where only one result is wanted. */
#define RATE_INTERVAL 0.2

static gboolean
needs_second_reading (GpuMonitor *monitor)
{
  GpuReadings rates = GPU_READINGS_TRAFFIC | GPU_READINGS_PROFILE;

  /* NVML gives its loads and power ready made. */
  if (g_strcmp0 (gpu_card_get_kernel_driver (gpu_monitor_get_card (monitor)), "nvidia") != 0)
    rates |= GPU_READINGS_BASIC | GPU_READINGS_PROCESSES;

  return gpu_monitor_get_state (monitor) == GPU_MONITOR_STATE_ACTIVE
         && (gpu_monitor_get_readings (monitor) & rates) != 0;
}

static void
finish_when_whole (GpuMonitor *monitor, GHashTable *samples)
{
  gboolean first = g_hash_table_lookup (samples, monitor) == NULL;

  if (first && needs_second_reading (monitor))
    g_hash_table_insert (samples, monitor, monitor);
  else
    {
      g_hash_table_remove (samples, monitor);
      g_signal_handlers_disconnect_by_data (monitor, samples);
      gpu_monitor_stop (monitor);
    }
}

static void
finish_scan (GObject *object, GAsyncResult *result, gpointer pending)
{
  g_hash_table_remove (pending, object);
}

void
cli_read (const GPtrArray *monitors, GpuCardList *cards, GpuRegistry *registry)
{
  g_autoptr (GHashTable) pending = g_hash_table_new (NULL, NULL);
  g_autoptr (GMainContext) context = g_main_context_new ();

  /* A context of their own, in which the card list does not start to follow hotplug. */
  g_main_context_push_thread_default (context);
  if (registry != NULL)
    {
      g_hash_table_add (pending, registry);
      gpu_registry_scan_async (registry, GPU_API_ALL, NULL, finish_scan, pending);
    }
  if (cards != NULL)
    {
      g_hash_table_add (pending, cards);
      gpu_card_list_scan_async (cards, NULL, finish_scan, pending);
    }
  for (guint i = 0; i < monitors->len; i++)
    {
      g_hash_table_insert (pending, monitors->pdata[i], NULL);
      g_signal_connect (monitors->pdata[i], "sampled", G_CALLBACK (finish_when_whole), pending);
      gpu_monitor_set_interval (monitors->pdata[i], RATE_INTERVAL);
      gpu_monitor_start (monitors->pdata[i]);
    }

  while (g_hash_table_size (pending) > 0)
    g_main_context_iteration (context, TRUE);
  g_main_context_pop_thread_default (context);
}

GPtrArray *
cli_make_monitors (const GPtrArray *cards, GpuReadings readings)
{
  GPtrArray *monitors = g_ptr_array_new_with_free_func (g_object_unref);

  for (guint i = 0; i < cards->len; i++)
    g_ptr_array_add (monitors, g_object_new (GPU_TYPE_MONITOR, "card", cards->pdata[i], "readings",
                                             readings, NULL));
  return monitors;
}

GPtrArray *
cli_sample_cards (const GPtrArray *cards, GpuReadings readings)
{
  GPtrArray *monitors = cli_make_monitors (cards, readings);

  cli_read (monitors, NULL, NULL);
  return monitors;
}
