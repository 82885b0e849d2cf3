/* What a tick says of the cards besides their numbers: problems, findings and events. */

#include "monitor.h"

static void
clear_event (gpointer data)
{
  g_object_unref (((CliEvent *) data)->card);
  g_object_unref (((CliEvent *) data)->event);
}

GArray *
cli_notices_new_events (void)
{
  GArray *events = g_array_new (FALSE, FALSE, sizeof (CliEvent));

  g_array_set_clear_func (events, clear_event);
  return events;
}

void
cli_notices_keep_event (GpuMonitor *monitor, GpuEvent *event, CliView *view)
{
  CliEvent kept = { g_object_ref (gpu_monitor_get_card (monitor)), g_object_ref (event),
                    g_get_real_time () };

  g_array_append_val (view->events, kept);
}

/* Each message once. */
static void
print_problems (const GPtrArray *monitors)
{
  g_autoptr (GHashTable) seen = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (guint i = 0; i < monitors->len; i++)
    {
      GpuProblem *problem = gpu_monitor_get_problem (monitors->pdata[i]);
      char *message = problem != NULL ? cli_format (problem, "message") : NULL;

      if (message == NULL || !g_hash_table_add (seen, message))
        continue;
      cli_print_paragraph ("", CLI_YELLOW, message, "");
    }
}

/* Returns the number of rows. A problem has said already why a card is not read. */
static guint
add_findings (CliTable *table, GpuMonitor *monitor)
{
  g_autoptr (GPtrArray) findings = gpu_monitor_list_findings (monitor);
  gboolean explained = gpu_monitor_get_problem (monitor) != NULL;
  guint rows = 0;

  for (guint i = 0; i < findings->len; i++)
    if (gpu_monitor_get_state (monitor) != GPU_MONITOR_STATE_UNKNOWN
        && (!explained || gpu_finding_get_code (findings->pdata[i]) == GPU_FINDING_CODE_XID))
      {
        cli_table_take (table, cli_monitor_dup_index (monitor));
        cli_table_take (table, cli_describe_finding (findings->pdata[i]));
        cli_table_add_attributes (table, findings->pdata[i], "message");
        rows++;
      }
  return rows;
}

static guint
add_events (CliTable *table, const GArray *events, GpuMonitor *monitor)
{
  guint rows = 0;

  for (guint i = 0; events != NULL && i < events->len; i++)
    {
      const CliEvent *kept = &g_array_index (events, CliEvent, i);
      g_autoptr (GDateTime) time = g_date_time_new_from_unix_local (kept->time / G_USEC_PER_SEC);

      if (kept->card != gpu_monitor_get_card (monitor))
        continue;

      cli_table_take (table, cli_monitor_dup_index (monitor));
      cli_table_take (table, g_date_time_format (time, "event at %T"));
      cli_table_add_attributes (table, kept->event, "message");
      rows++;
    }
  return rows;
}

void
cli_notices_print (const CliView *view, const GPtrArray *monitors)
{
  CliTable *table = cli_table_new (NULL, 3);
  guint rows = 0;

  print_problems (monitors);
  for (guint i = 0; cli_view_is_whole (view) && i < monitors->len; i++)
    {
      if (cli_monitor_is_nested (view, monitors->pdata[i]))
        continue;

      rows += add_findings (table, monitors->pdata[i]);
      rows += add_events (table, view->events, monitors->pdata[i]);
    }

  cli_print ("%s", rows > 0 ? "\n" : "");
  cli_table_fit (table, view->columns, 2);
  cli_table_print (table, "");
}

void
cli_notices_add_to_json (const CliView *view, GpuMonitor *monitor, json_object *json)
{
  g_autoptr (GPtrArray) findings = gpu_monitor_list_findings (monitor);
  g_autoptr (GPtrArray) events = g_ptr_array_new ();

  for (guint i = 0; view->events != NULL && i < view->events->len; i++)
    if (g_array_index (view->events, CliEvent, i).card == gpu_monitor_get_card (monitor))
      g_ptr_array_add (events, g_array_index (view->events, CliEvent, i).event);

  if (findings->len > 0)
    json_object_object_add (json, "findings", cli_json_from_objects (findings));
  if (events->len > 0)
    json_object_object_add (json, "events", cli_json_from_objects (events));
}
