/* gpudev monitor: which cards, and in which form. */

#include "monitor.h"

static gboolean
is_withheld (GpuMonitor *monitor)
{
  GpuProblem *problem = gpu_monitor_get_problem (monitor);

  return problem != NULL && gpu_problem_get_code (problem) == GPU_PROBLEM_CODE_NO_DEVICE;
}

void
cli_monitor_print (const CliView *view, const GPtrArray *monitors, gboolean first)
{
  g_autoptr (GPtrArray) given = g_ptr_array_new ();

  for (guint i = 0; i < monitors->len; i++)
    if (view->named != NULL || !is_withheld (monitors->pdata[i]))
      g_ptr_array_add (given, monitors->pdata[i]);

  if (view->options->json)
    cli_monitor_print_json (view, monitors);
  else if (view->options->csv)
    cli_monitor_print_csv (view, given, first);
  else
    {
      /* With no card left, the reason is wanted. */
      cli_print ("%s", first ? "" : "\n");
      cli_monitor_print_tables (view, given->len > 0 ? given : monitors);
    }
}

static GPtrArray *
find_cards (char **keys)
{
  g_autoptr (GPtrArray) cards = g_ptr_array_new_with_free_func (g_object_unref);

  for (; *keys != NULL; keys++)
    {
      g_auto (CliSubject) subject = { 0 };

      if (!cli_subject_find (&subject, gpu_registry_peek_default (), *keys))
        return NULL;
      if (subject.card == NULL)
        {
          cli_fail (CLI_FAILED, "“%s” has no card to read", *keys);
          return NULL;
        }
      if (!g_ptr_array_find (cards, subject.card, NULL))
        g_ptr_array_add (cards, g_object_ref (subject.card));
    }
  return g_steal_pointer (&cards);
}

static void
print_once (const CliView *view)
{
  g_autoptr (GPtrArray) all = gpu_card_list_list_cards (gpu_card_list_get_default ());
  const GPtrArray *cards = view->named ?: all;
  g_autoptr (GPtrArray) monitors = cli_fields_make_monitors (view, cards);

  cli_read (monitors, NULL, NULL);
  cli_monitor_print (view, monitors, TRUE);
}

int
cli_monitor (const CliOptions *options, char **words)
{
  g_autoptr (GPtrArray) named = NULL;
  g_auto (GStrv) fields = NULL;
  CliView view = { options };
  guint rows;

  if (options->json && options->csv)
    return cli_fail (CLI_USAGE, "--csv and --json exclude each other");
  if (options->once && options->count > 0)
    return cli_fail (CLI_USAGE, "--once and --count exclude each other");
  if (options->fields != NULL)
    view.fields = fields = cli_fields_parse (options->fields);
  if (options->fields != NULL && fields == NULL)
    return CLI_USAGE;
  if (*words != NULL)
    view.named = named = find_cards (words);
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
