#include "view.h"

gboolean
cli_view_is_whole (const CliView *view)
{
  return view->fields == NULL && !view->options->csv;
}

gboolean
cli_monitor_is_nested (const CliView *view, GpuMonitor *monitor)
{
  return gpu_card_get_kind (gpu_monitor_get_card (monitor)) == GPU_CARD_KIND_INSTANCE
         && (view->named == NULL || !g_ptr_array_find (view->named, monitor, NULL));
}

char *
cli_monitor_dup_index (GpuMonitor *monitor)
{
  g_autoptr (GPtrArray) cards = gpu_card_list_list_cards (gpu_card_list_get_default ());
  GpuCard *card = gpu_monitor_get_card (monitor);

  for (guint i = 0; i < cards->len; i++)
    {
      g_autoptr (GPtrArray) instances = gpu_card_dup_instances (cards->pdata[i]);
      guint place;

      if (cards->pdata[i] == card)
        return g_strdup_printf ("%u", i);
      if (g_ptr_array_find (instances, card, &place))
        return g_strdup_printf ("%u.%u", i, place);
    }
  return g_strdup ("-");
}

char *
cli_monitor_dup_process_name (GpuProcess *process)
{
  GpuAttributes *attributes = GPU_ATTRIBUTES (process);

  return gpu_attributes_format (attributes, "command")
             ?: gpu_attributes_format (attributes, "name");
}

static gboolean
is_withheld (GpuMonitor *monitor)
{
  GpuProblem *problem = gpu_monitor_get_problem (monitor);

  return problem != NULL && gpu_problem_get_code (problem) == GPU_PROBLEM_CODE_NO_DEVICE;
}

/* A server's management chip would get an empty row of CSV at each tick, or a line of the screen.
 */
static gboolean
is_left_out (const CliView *view, GpuMonitor *monitor)
{
  return is_withheld (monitor)
         || ((view->options->csv || view->full_screen)
             && gpu_card_get_kind (gpu_monitor_get_card (monitor)) == GPU_CARD_KIND_DISPLAY_ONLY);
}

GPtrArray *
cli_view_list_shown (const CliView *view, const GPtrArray *monitors)
{
  GPtrArray *shown = g_ptr_array_new ();

  for (guint i = 0; i < monitors->len; i++)
    if (view->named != NULL || !is_left_out (view, monitors->pdata[i]))
      g_ptr_array_add (shown, monitors->pdata[i]);

  /* With no card left, people want the reason. */
  if (shown->len == 0 && !view->options->csv)
    g_ptr_array_extend (shown, (GPtrArray *) monitors, NULL, NULL);
  return shown;
}

GStrv
cli_fields_parse (const char *text)
{
  g_auto (GStrv) given = g_strsplit (*text != '\0' ? text : ",", ",", -1);
  g_autoptr (GPtrArray) fields = g_ptr_array_new ();
  g_autoptr (GError) error = NULL;

  for (GStrv field = given; *field != NULL; field++)
    {
      g_autofree char *lower = g_ascii_strdown (g_strstrip (*field), -1);

      /* A constant keeps its underscores. */
      if (g_str_equal (*field, lower))
        g_strdelimit (*field, "_", '-');
      if (gpu_attribute_info_find (*field, &error) == NULL)
        {
          cli_fail (CLI_FAILED, "%s", error->message);
          cli_fail (CLI_FAILED, "“gpudev fields” lists the names");
          return NULL;
        }

      /* Each row starts with the card's id anyway. */
      if (!g_str_equal (*field, "id")
          && !g_ptr_array_find_with_equal_func (fields, *field, g_str_equal, NULL))
        g_ptr_array_add (fields, *field);
    }
  g_ptr_array_add (fields, NULL);
  return g_strdupv ((GStrv) fields->pdata);
}

/* Of health, only what findings need is read, since the rest takes milliseconds at each tick. */
static void
choose_usual_readings (const CliView *view, GpuMonitor *monitor)
{
  g_autoptr (GPtrArray) infos = gpu_attributes_list (GPU_ATTRIBUTES (monitor));
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  GpuReadings readings =
      gpu_monitor_get_readings (monitor) | GPU_READINGS_BASIC | GPU_READINGS_PROCESSES;
  g_auto (GStrv) names = NULL;

  gpu_monitor_set_readings (monitor, readings);
  if (!cli_view_is_whole (view))
    return;

  for (guint i = 0; i < infos->len; i++)
    if (gpu_attribute_info_get_readings (infos->pdata[i]) & readings)
      g_strv_builder_add (builder, gpu_attribute_info_get_name (infos->pdata[i]));
  g_strv_builder_add (builder, "findings");
  names = g_strv_builder_end (builder);
  gpu_monitor_set_fields (monitor, (const char *const *) names);

  /* The screen colours a temperature by the card's own limit. */
  readings |= GPU_READINGS_INSTANCES | (view->full_screen ? GPU_READINGS_FACTS : 0);
  gpu_monitor_set_readings (monitor, readings | (view->options->once ? 0 : GPU_READINGS_EVENTS));
}

GpuMonitor *
cli_fields_make_monitor (const CliView *view, const char *key)
{
  g_autoptr (GpuLookup) lookup = cli_open_lookup (view->options, key, view->fields);
  GpuMonitor *monitor = lookup != NULL ? gpu_lookup_get_monitor (lookup) : NULL;

  if (monitor == NULL)
    return NULL;

  if (view->fields == NULL)
    choose_usual_readings (view, monitor);
  g_hash_table_insert (view->lookups, monitor, g_steal_pointer (&lookup));
  return g_object_ref (monitor);
}

gboolean
cli_fields_are_stale (const CliView *view, GpuMonitor *monitor)
{
  return (view->options->json || view->options->csv) && view->reported != NULL
         && !g_hash_table_contains (view->reported, monitor);
}

gpointer
cli_field_find (const CliView *view, GpuMonitor *monitor, const char *field)
{
  const GpuAttributeInfo *info = gpu_attributes_find_info (GPU_ATTRIBUTES (monitor), field);

  if (cli_fields_are_stale (view, monitor) && info != NULL
      && gpu_attribute_info_get_readings (info) != 0)
    return NULL;
  if (view->fields == NULL)
    return gpu_attributes_has (GPU_ATTRIBUTES (monitor), field) ? monitor : NULL;
  return gpu_lookup_find (g_hash_table_lookup (view->lookups, monitor), field, NULL);
}

static char *
describe_processes (GListModel *processes)
{
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < g_list_model_get_n_items (processes); i++)
    {
      g_autoptr (GpuProcess) process = g_list_model_get_item (processes, i);
      g_autofree char *name = cli_monitor_dup_process_name (process);

      g_string_append_printf (text, "%s%s[%u]", i > 0 ? " " : "", name ?: "",
                              gpu_process_get_pid (process));
    }
  return g_string_free (text, FALSE);
}

char *
cli_field_dup_text (const CliView *view, GpuMonitor *monitor, const char *field, gboolean bare)
{
  gpointer owner = cli_field_find (view, monitor, field);

  if (owner == NULL)
    return NULL;
  if (g_str_equal (field, "processes"))
    return describe_processes (gpu_monitor_get_processes (monitor));
  if (g_str_equal (field, "problem"))
    return cli_format (gpu_monitor_get_problem (monitor), "code");
  return bare ? gpu_attributes_query_text (owner, field, NULL)
              : gpu_attributes_format (owner, field);
}

CliTable *
cli_fields_make_table (const CliView *view, const GPtrArray *monitors)
{
  g_autofree char *names = g_strjoinv ("\t", view->fields);
  g_autofree char *titles = g_strconcat ("#\tid", *names != '\0' ? "\t" : "", names, NULL);
  g_autofree char *headings = g_ascii_strup (titles, -1);
  CliTable *table = cli_table_new (headings, 0);

  for (guint i = 0; i < monitors->len; i++)
    {
      cli_table_take (table, cli_monitor_dup_index (monitors->pdata[i]));
      cli_table_add_attributes (table, monitors->pdata[i], "id");
      for (GStrv field = view->fields; *field != NULL; field++)
        cli_table_take (table, cli_field_dup_text (view, monitors->pdata[i], *field, FALSE)
                                   ?: g_strdup ("-"));
    }
  return table;
}
