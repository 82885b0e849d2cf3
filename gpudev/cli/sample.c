/* One whole reading of several cards. */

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
sample_monitors (GpuMonitor **monitors, guint count, GpuReadings readings)
{
  g_autoptr (GHashTable) samples = g_hash_table_new (NULL, NULL);
  g_autoptr (GMainContext) context = g_main_context_new ();

  /* A context of their own, in which the card list does not start to follow hotplug. */
  g_main_context_push_thread_default (context);
  for (guint i = 0; i < count; i++)
    {
      g_hash_table_insert (samples, monitors[i], NULL);
      g_signal_connect (monitors[i], "sampled", G_CALLBACK (finish_when_whole), samples);
      gpu_monitor_set_readings (monitors[i], readings);
      gpu_monitor_set_interval (monitors[i], RATE_INTERVAL);
      gpu_monitor_start (monitors[i]);
    }

  while (g_hash_table_size (samples) > 0)
    g_main_context_iteration (context, TRUE);
  g_main_context_pop_thread_default (context);
}

void
cli_sample_monitor (GpuMonitor *monitor, GpuReadings readings)
{
  sample_monitors (&monitor, 1, readings);
}

GPtrArray *
cli_sample_cards (const GPtrArray *cards, GpuReadings readings)
{
  GPtrArray *monitors = g_ptr_array_new_with_free_func (g_object_unref);

  for (guint i = 0; i < cards->len; i++)
    g_ptr_array_add (monitors, gpu_monitor_new (cards->pdata[i]));
  sample_monitors ((GpuMonitor **) monitors->pdata, monitors->len, readings);
  return monitors;
}
