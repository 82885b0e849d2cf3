/* What a command works on: this machine or a snapshot, its cards, or what a key names. */

#include "cli.h"

GpuRegistry *
cli_open_registry (const char *snapshot)
{
  g_autoptr (GError) error = NULL;
  GpuRegistry *registry;

  if (snapshot == NULL)
    return g_object_ref (gpu_registry_peek_default ());

  registry = gpu_registry_new_from_snapshot (snapshot, &error);
  if (registry == NULL)
    cli_fail (CLI_FAILED, "%s", error->message);
  return registry;
}

GpuLookup *
cli_open_lookup (const CliOptions *options, const char *key, char **names)
{
  g_autoptr (GError) error = NULL;
  GpuLookup *lookup = gpu_lookup_new (options->registry, key, (const char *const *) names, &error);
  GpuMonitor *monitor = lookup != NULL ? gpu_lookup_get_monitor (lookup) : NULL;

  if (lookup == NULL)
    cli_fail (CLI_FAILED, "%s", error->message);
  if (g_error_matches (error, GPU_ERROR, GPU_ERROR_NOT_FOUND))
    cli_explain_problems (options->registry, gpu_api_from_key (key));
  if (monitor != NULL && options->commands)
    gpu_monitor_set_readings (monitor, gpu_monitor_get_readings (monitor) | GPU_READINGS_COMMANDS);
  return lookup;
}

void
cli_scan_peers (const CliOptions *options, GpuCard *card)
{
  GpuCardList *list = gpu_registry_get_cards (options->registry);
  g_autoptr (GPtrArray) cards = gpu_card_list_list_cards (list);
  gboolean has_unscanned_peer = FALSE;

  for (guint i = 0; i < cards->len; i++)
    has_unscanned_peer |=
        cards->pdata[i] != card && !gpu_attributes_has (cards->pdata[i], "driver-version")
        && gpu_card_get_vendor_id (cards->pdata[i]) == gpu_card_get_vendor_id (card)
        && gpu_card_get_device_id (cards->pdata[i]) == gpu_card_get_device_id (card);
  if (has_unscanned_peer)
    gpu_card_list_scan (list);
}

GPtrArray *
cli_sample_cards (const CliOptions *options, GpuReadings readings)
{
  g_autoptr (GPtrArray) cards =
      gpu_card_list_list_cards (gpu_registry_get_cards (options->registry));
  GPtrArray *monitors = g_ptr_array_new_with_free_func (g_object_unref);

  for (guint i = 0; i < cards->len; i++)
    g_ptr_array_add (monitors, g_object_new (GPU_TYPE_MONITOR, "card", cards->pdata[i], "readings",
                                             readings, "patient", TRUE, NULL));
  gpu_monitor_sample_all ((GpuMonitor **) monitors->pdata, monitors->len, NULL);
  return monitors;
}
