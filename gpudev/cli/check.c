/* gpudev check. */

#include "cli.h"

constexpr int CLI_FAULT = 3;

static void
print_finding (gpointer finding)
{
  g_autofree char *card = gpu_attributes_format (finding, "card");
  g_autofree char *title = cli_describe_finding (finding);
  g_autofree char *message = cli_format (finding, "message");

  cli_print ("%s: ", card ?: "this machine");
  cli_print_styled (cli_finding_get_style (finding), "%s", title);
  cli_print ("\n");
  cli_print_paragraph ("  ", CLI_PLAIN, "", message);
}

static void
print_skip (gpointer skip)
{
  g_autofree char *card = cli_format (skip, "card");
  g_autofree char *text = g_strdup_printf ("%s was skipped. %s", card, gpu_skip_get_message (skip));

  /* Nobody expects a management chip to be checked. */
  if (gpu_skip_get_reason (skip) != GPU_SKIP_REASON_DISPLAY_ONLY)
    cli_print_paragraph ("", CLI_DIM, text, "");
}

static void
print_each (GListModel *list, void (*print) (gpointer item))
{
  for (guint i = 0; i < g_list_model_get_n_items (list); i++)
    {
      g_autoptr (GObject) item = g_list_model_get_item (list, i);

      print (item);
    }
}

static void
print_report (GpuReport *report)
{
  guint checked = g_strv_length ((GStrv) gpu_report_get_checked (report));

  print_each (gpu_report_get_findings (report), print_finding);
  if (gpu_report_get_verdict (report) == GPU_VERDICT_SKIPPED)
    cli_print ("There is no card that can be checked.\n");
  else if (gpu_report_get_verdict (report) == GPU_VERDICT_HEALTHY)
    cli_print ("Nothing was found wrong with %u card%s.\n", checked, checked == 1 ? "" : "s");

  print_each (gpu_report_get_skipped (report), print_skip);
  for (const char *const *note = gpu_report_get_notes (report); *note != NULL; note++)
    cli_print_paragraph ("", CLI_DIM, *note, "");
}

int
cli_check (const CliOptions *options, char **words)
{
  g_autoptr (GPtrArray) cards = g_ptr_array_new_with_free_func (g_object_unref);
  g_autoptr (GpuReport) report = NULL;
  GpuVerdict verdict;

  for (; *words != NULL; words++)
    {
      g_autoptr (GpuLookup) lookup = cli_open_lookup (options, *words, NULL);
      GpuMonitor *monitor = lookup != NULL ? gpu_lookup_get_monitor (lookup) : NULL;

      if (lookup == NULL)
        return CLI_FAILED;
      if (monitor == NULL || gpu_monitor_get_card (monitor) == NULL)
        return cli_fail (CLI_FAILED, "“%s” has no card to check", *words);
      g_ptr_array_add (cards, g_object_ref (gpu_monitor_get_card (monitor)));
    }

  report = gpu_registry_check (options->registry, (GpuCard **) cards->pdata, cards->len,
                               options->count, NULL);
  if (options->json)
    cli_print_json (cli_json_take (gpu_attributes_to_json (GPU_ATTRIBUTES (report))));
  else
    print_report (report);

  verdict = gpu_report_get_verdict (report);
  return verdict == GPU_VERDICT_FAULT     ? CLI_FAULT
         : verdict == GPU_VERDICT_UNKNOWN ? CLI_FAILED
                                          : CLI_OK;
}
