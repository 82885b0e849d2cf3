/* A tick for people: the table of cards. */

#include "monitor.h"

/* From this width on, there is room for the card's id, clock and fan. */
constexpr int WIDE = 120;

static char *
format_number (gpointer monitor, const char *name, double unit, int decimals)
{
  return cli_format_number (cli_get_number (monitor, name) / unit, decimals);
}

/* What holds an active card back, the gravest first, since the line may be cut. */
static char *
describe_state (gpointer monitor)
{
  g_autoptr (GFlagsClass) class = g_type_class_ref (GPU_TYPE_THROTTLE_REASONS);
  g_autoptr (GString) text = g_string_new (NULL);
  g_autoptr (GPtrArray) findings = gpu_monitor_list_findings (monitor);
  GpuThrottleReasons reasons = gpu_monitor_get_throttling (monitor);

  if (gpu_monitor_get_resting (monitor))
    return g_strdup ("resting");

  if (findings->len > 0 && gpu_monitor_get_state (monitor) == GPU_MONITOR_STATE_ACTIVE)
    return cli_format (findings->pdata[0], "code");
  for (guint i = class->n_values; i-- > 0;)
    if (reasons & class->values[i].value)
      g_string_append_printf (text, "%s%s", text->len > 0 ? ", " : "", class->values[i].value_nick);
  return text->len > 0 ? g_strdup (text->str) : cli_format (monitor, "state");
}

static CliTable *
make_usual_table (const GPtrArray *monitors, gboolean wide)
{
  CliTable *table =
      cli_table_new (wide ? "#\tNAME\tCARD\tLOAD\tMEMORY\tTEMP\tPOWER\tCLOCK\tFAN\tSTATE"
                          : "#\tNAME\tLOAD\tMEMORY\tTEMP\tPOWER\tSTATE",
                     0);

  for (guint i = 0; i < monitors->len; i++)
    {
      gpointer monitor = monitors->pdata[i];

      cli_table_take (table, cli_monitor_dup_index (monitor));
      cli_table_add_attributes (table, monitor, wide ? "name id" : "name");
      cli_table_take (table,
                      cli_join_share (format_number (monitor, "utilization", 1, 0), NULL, "%"));
      cli_table_take (table,
                      cli_join_share (format_number (monitor, "memory-used", 1 << 30, 1),
                                      format_number (monitor, "memory-total", 1 << 30, 1), "GiB"));
      cli_table_take (table,
                      cli_join_share (format_number (monitor, "temperature", 1, 0), NULL, "°C"));
      cli_table_take (table, cli_join_share (format_number (monitor, "power", 1, 0),
                                             format_number (monitor, "power-limit", 1, 0), "W"));
      if (wide)
        cli_table_add_attributes (table, monitor,
                                  gpu_attributes_has (monitor, "fan-rpm") ? "clock-hz fan-rpm"
                                                                          : "clock-hz fan");
      cli_table_take (table, describe_state (monitor));
    }
  return table;
}

void
cli_monitor_print_tables (const CliView *view, const GPtrArray *monitors)
{
  CliTable *table;

  if (monitors->len == 0)
    {
      cli_print (CLI_NO_CARDS "\n");
      return;
    }

  table = view->fields != NULL
              ? cli_fields_make_table (view, monitors)
              : make_usual_table (monitors, view->columns == 0 || view->columns >= WIDE);
  cli_table_fit (table, view->columns, 1);
  cli_table_print (table, "");

  cli_notices_print (view, monitors);
  if (view->fields == NULL)
    cli_monitor_print_processes (view, monitors);
}
