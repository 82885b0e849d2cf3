/* gpudev monitor: which cards, and in which form. */

#include "monitor.h"

void
cli_monitor_print (const CliView *view, const GPtrArray *monitors, gboolean first)
{
  g_autoptr (GPtrArray) shown = cli_view_list_shown (view, monitors);

  if (view->options->json)
    cli_monitor_print_json (view, monitors);
  else if (view->options->csv)
    cli_monitor_print_csv (view, shown, first);
  else
    {
      cli_print ("%s", first ? "" : "\n");
      cli_monitor_print_tables (view, shown);
    }
}

/* Two devices of one API, such as MIG instances, differ even if they share their card. */
static gboolean
shows_the_same (const CliView *view, GpuMonitor *a, GpuMonitor *b)
{
  GpuDevice *first = gpu_lookup_get_device (g_hash_table_lookup (view->lookups, a));
  GpuDevice *second = gpu_lookup_get_device (g_hash_table_lookup (view->lookups, b));

  return gpu_monitor_get_card (a) == gpu_monitor_get_card (b)
         && (first == second || first == NULL || second == NULL
             || gpu_device_get_api (first) != gpu_device_get_api (second));
}

static GPtrArray *
find_named (const CliView *view, char **keys)
{
  g_autoptr (GPtrArray) monitors = g_ptr_array_new_with_free_func (g_object_unref);

  for (; *keys != NULL; keys++)
    {
      g_autoptr (GpuMonitor) monitor = cli_fields_make_monitor (view, *keys);
      gboolean again = FALSE;

      if (monitor == NULL)
        return NULL;
      if (gpu_monitor_get_card (monitor) == NULL)
        {
          cli_fail (CLI_FAILED, "“%s” has no card to read", *keys);
          return NULL;
        }

      if (cli_view_is_whole (view))
        cli_scan_peers (view->options, gpu_monitor_get_card (monitor));
      for (guint i = 0; i < monitors->len; i++)
        again |= shows_the_same (view, monitors->pdata[i], monitor);
      if (!again)
        g_ptr_array_add (monitors, g_steal_pointer (&monitor));
    }
  return g_steal_pointer (&monitors);
}

/* The array may be NULL. */
static GpuMonitor *
find_monitor (const GPtrArray *monitors, GpuCard *card)
{
  for (guint i = 0; monitors != NULL && i < monitors->len; i++)
    if (gpu_monitor_get_card (monitors->pdata[i]) == card)
      return monitors->pdata[i];
  return NULL;
}

/* Lends the monitor that was added; NULL if the card has gone. */
static GpuMonitor *
add_monitor (const CliView *view, GPtrArray *monitors, GpuCard *card, const GPtrArray *before)
{
  GpuMonitor *monitor = find_monitor (before, card);

  monitor = monitor != NULL ? g_object_ref (monitor)
                            : cli_fields_make_monitor (view, gpu_card_get_id (card));
  if (monitor != NULL)
    g_ptr_array_add (monitors, monitor);
  return monitor;
}

static void
add_instances (const CliView *view, GPtrArray *monitors, GpuCard *card, const GPtrArray *before)
{
  g_autoptr (GPtrArray) instances = gpu_card_dup_instances (card);

  for (guint i = 0; cli_view_is_whole (view) && i < instances->len; i++)
    {
      GpuMonitor *monitor = find_monitor (view->named, instances->pdata[i]) == NULL
                                ? add_monitor (view, monitors, instances->pdata[i], before)
                                : NULL;

      if (monitor != NULL)
        cli_instance_choose_fields (monitor);
    }
}

GPtrArray *
cli_monitor_list (const CliView *view, const GPtrArray *before)
{
  g_autoptr (GPtrArray) cards = gpu_card_list_list_cards (gpu_card_list_get_default ());
  GPtrArray *monitors = g_ptr_array_new_with_free_func (g_object_unref);

  for (guint i = 0; view->named != NULL && i < view->named->len; i++)
    {
      g_ptr_array_add (monitors, g_object_ref (view->named->pdata[i]));
      add_instances (view, monitors, gpu_monitor_get_card (view->named->pdata[i]), before);
    }
  for (guint i = 0; view->named == NULL && i < cards->len; i++)
    if (add_monitor (view, monitors, cards->pdata[i], before) != NULL)
      add_instances (view, monitors, cards->pdata[i], before);
  return monitors;
}

static void
print_once (const CliView *view)
{
  g_autoptr (GPtrArray) first = cli_monitor_list (view, NULL);
  g_autoptr (GPtrArray) later = g_ptr_array_new ();
  g_autoptr (GPtrArray) monitors = NULL;

  gpu_monitor_sample_all ((GpuMonitor **) first->pdata, first->len, NULL);

  /* A card's instances come with its first reading. */
  monitors = cli_monitor_list (view, first);
  for (guint i = 0; i < monitors->len; i++)
    if (!g_ptr_array_find (first, monitors->pdata[i], NULL))
      g_ptr_array_add (later, monitors->pdata[i]);
  gpu_monitor_sample_all ((GpuMonitor **) later->pdata, later->len, NULL);
  cli_monitor_print (view, monitors, TRUE);
}

int
cli_monitor (const CliOptions *options, char **words)
{
  g_autoptr (GPtrArray) named = NULL;
  g_auto (GStrv) fields = NULL;
  g_autoptr (GHashTable) lookups = g_hash_table_new_full (NULL, NULL, NULL, g_object_unref);
  CliView view = { options, .lookups = lookups };
  guint rows;

  if (options->json && options->csv)
    return cli_fail (CLI_USAGE, "--csv and --json exclude each other");
  if (options->once && options->count > 0)
    return cli_fail (CLI_USAGE, "--once and --count exclude each other");

  view.full_screen = cli_on_terminal () && !options->json && !options->csv && !options->once
                     && options->count == 0;
  if (options->fields != NULL)
    view.fields = fields = cli_fields_parse (options->fields);
  if (options->fields != NULL && fields == NULL)
    return CLI_USAGE;
  if (*words != NULL)
    view.named = named = find_named (&view, words);
  if (*words != NULL && named == NULL)
    return CLI_FAILED;

  if (cli_on_terminal ())
    cli_terminal_get_size (&view.columns, &rows);
  if (options->once)
    print_once (&view);
  else
    cli_monitor_watch (&view);
  return CLI_OK;
}
