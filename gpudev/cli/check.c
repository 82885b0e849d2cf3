/* gpudev check. */

#include "cli.h"

#define CLI_FAULT 3

static void
print_finding (gpointer finding)
{
  g_autofree char *card = cli_format (finding, "card");
  g_autofree char *severity = gpu_attributes_query_text (finding, "severity", NULL);
  g_autofree char *code = gpu_attributes_query_text (finding, "code", NULL);
  g_autofree char *message = cli_format (finding, "message");

  cli_print ("%s: ", card);
  cli_print_styled (gpu_finding_get_severity (finding) == GPU_SEVERITY_FAULT ? CLI_RED : CLI_YELLOW,
                    "%s: %s", severity, code);
  cli_print ("\n  %s\n", message);
}

/* A card that could not be read has no finding, and that is no proof of its health. */
static void
print_unread (const GPtrArray *monitors)
{
  for (guint i = 0; i < monitors->len; i++)
    {
      GpuMonitor *monitor = monitors->pdata[i];
      GpuMonitorState state = gpu_monitor_get_state (monitor);
      GpuProblem *problem = gpu_monitor_get_problem (monitor);
      GpuCard *card = gpu_monitor_get_card (monitor);
      g_autoptr (GPtrArray) findings = gpu_monitor_list_findings (monitor);
      g_autofree char *id = cli_format (card, "id");
      g_autofree char *why = problem != NULL ? cli_format (problem, "message") : NULL;

      if (state != GPU_MONITOR_STATE_ACTIVE && findings->len == 0
          && gpu_card_get_kind (card) != GPU_CARD_KIND_DISPLAY_ONLY)
        cli_print_styled (CLI_DIM, "%s was not checked: %s\n", id,
                          why
                              ?: (state == GPU_MONITOR_STATE_SUSPENDED ? "it is asleep."
                                                                       : "it has no readings."));
    }
}

int
cli_check (const CliOptions *options, char **words)
{
  g_autoptr (GPtrArray) findings = g_ptr_array_new_with_free_func (g_object_unref);
  g_autoptr (GPtrArray) monitors = NULL;
  guint active = 0;
  int status = CLI_OK;

  monitors = cli_sample_cards (options, GPU_READINGS_BASIC | GPU_READINGS_HEALTH);
  for (guint i = 0; i < monitors->len; i++)
    {
      g_ptr_array_extend_and_steal (findings, gpu_monitor_list_findings (monitors->pdata[i]));
      active += gpu_monitor_get_state (monitors->pdata[i]) == GPU_MONITOR_STATE_ACTIVE;
    }

  for (guint i = 0; i < findings->len; i++)
    if (gpu_finding_get_severity (findings->pdata[i]) == GPU_SEVERITY_FAULT)
      status = CLI_FAULT;

  if (options->json)
    {
      cli_print_json_list ("findings", findings);
      return status;
    }

  for (guint i = 0; i < findings->len; i++)
    print_finding (findings->pdata[i]);
  if (findings->len == 0 && active == 0)
    cli_print ("There is no card that can be checked.\n");
  else if (findings->len == 0)
    cli_print ("Nothing was found wrong with %u card%s.\n", active, active == 1 ? "" : "s");
  print_unread (monitors);
  return status;
}
