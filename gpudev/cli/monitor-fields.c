/* The columns that --fields chooses. */

#include "monitor.h"

/* By the class, since there may be no card to ask. An attribute is a property that is only read. */
static gboolean
offer_fields (GpuNearest *nearest, GType type)
{
  g_autoptr (GTypeClass) class = g_type_class_ref (type);
  guint count;
  g_autofree GParamSpec **properties =
      g_object_class_list_properties (G_OBJECT_CLASS (class), &count);

  for (guint i = 0; i < count; i++)
    if ((properties[i]->flags & G_PARAM_WRITABLE) == 0)
      {
        if (g_str_equal (properties[i]->name, nearest->word))
          return TRUE;
        gpu_nearest_offer (nearest, properties[i]->name, NULL);
      }
  return FALSE;
}

GStrv
cli_fields_parse (const char *text)
{
  g_auto (GStrv) given = g_strsplit (*text != '\0' ? text : ",", ",", -1);
  g_autoptr (GPtrArray) fields = g_ptr_array_new ();

  /* Each row starts with the card's id anyway. */
  for (GStrv field = given; *field != NULL; field++)
    {
      GpuNearest nearest = { g_strdelimit (g_strstrip (*field), "_", '-') };

      if (!offer_fields (&nearest, GPU_TYPE_MONITOR) && !offer_fields (&nearest, GPU_TYPE_CARD))
        {
          cli_nearest_fail (&nearest, CLI_USAGE, "field");
          return NULL;
        }
      g_free (nearest.best);
      if (!g_str_equal (*field, "id")
          && !g_ptr_array_find_with_equal_func (fields, *field, g_str_equal, NULL))
        g_ptr_array_add (fields, *field);
    }
  g_ptr_array_add (fields, NULL);
  return g_strdupv ((GStrv) fields->pdata);
}

GPtrArray *
cli_fields_make_monitors (const CliView *view, const GPtrArray *cards)
{
  GPtrArray *monitors = cli_make_monitors (cards, GPU_READINGS_BASIC | GPU_READINGS_PROCESSES);
  gboolean scan = FALSE;

  if (view->fields == NULL || cards->len == 0)
    return monitors;

  for (guint i = 0; i < monitors->len; i++)
    cli_choose_readings (monitors->pdata[i], view->fields);
  for (GStrv field = view->fields; *field != NULL; field++)
    scan |= cli_needs_card_scan (cards->pdata[0], *field);
  if (scan)
    gpu_card_list_scan (gpu_card_list_get_default ());
  return monitors;
}

gpointer
cli_field_get_owner (GpuMonitor *monitor, const char *field)
{
  gboolean is_reading = g_object_class_find_property (G_OBJECT_GET_CLASS (monitor), field) != NULL;

  return is_reading ? (gpointer) monitor : gpu_monitor_get_card (monitor);
}

static char *
describe_processes (const CliView *view, GListModel *processes)
{
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < g_list_model_get_n_items (processes); i++)
    {
      g_autoptr (GpuProcess) process = g_list_model_get_item (processes, i);
      g_autofree char *name = cli_monitor_dup_process_name (view, process);

      g_string_append_printf (text, "%s%s[%u]", i > 0 ? " " : "", name ?: "",
                              gpu_process_get_pid (process));
    }
  return g_string_free (text, FALSE);
}

char *
cli_field_dup_text (const CliView *view, GpuMonitor *monitor, const char *field, gboolean bare)
{
  gpointer owner = cli_field_get_owner (monitor, field);

  if (!gpu_attributes_has (owner, field))
    return NULL;
  if (g_str_equal (field, "processes"))
    return describe_processes (view, gpu_monitor_get_processes (monitor));
  if (g_str_equal (field, "problem"))
    return cli_format (gpu_monitor_get_problem (monitor), "code");
  return bare ? gpu_attributes_query_text (owner, field, NULL)
              : gpu_attributes_format (owner, field);
}
