/* A tick for programs: JSON or CSV. */

#include "monitor.h"

#include "util/gpu-csv-private.h"

static const char *const *
get_fields (const CliView *view)
{
  return (const char *const *) view->fields ?: gpu_csv_usual_fields;
}

static json_object *
describe_card (const CliView *view, gpointer monitor)
{
  json_object *json;

  if (view->fields == NULL && !cli_fields_are_stale (view, monitor))
    {
      json = cli_json_take (gpu_attributes_to_json (monitor));
      if (!cli_monitor_is_nested (view, monitor))
        cli_notices_add_to_json (view, monitor, json);
      return json;
    }

  json = json_object_new_object ();
  json_object_object_add (json, "id",
                          cli_json_take (gpu_attributes_query_json (monitor, "id", NULL)));
  for (const char *const *field = get_fields (view); *field != NULL; field++)
    {
      gpointer owner = cli_field_find (view, monitor, *field);

      if (owner != NULL)
        json_object_object_add (json, *field,
                                cli_json_take (gpu_attributes_query_json (owner, *field, NULL)));
    }
  return json;
}

/* An instance follows its card, which is the last one so far. */
static json_object *
get_list_of_instances (json_object *cards)
{
  json_object *card = json_object_array_get_idx (cards, json_object_array_length (cards) - 1);

  if (json_object_object_get (card, "instances") == NULL)
    json_object_object_add (card, "instances", json_object_new_array ());
  return json_object_object_get (card, "instances");
}

void
cli_monitor_print_json (const CliView *view, const GPtrArray *monitors)
{
  json_object *tick = json_object_new_object ();
  json_object *cards = json_object_new_array ();

  for (guint i = 0; i < monitors->len; i++)
    json_object_array_add (
        cli_monitor_is_nested (view, monitors->pdata[i]) ? get_list_of_instances (cards) : cards,
        describe_card (view, monitors->pdata[i]));
  json_object_object_add (tick, "time", cli_json_take (gpu_csv_format_time (g_get_real_time ())));
  json_object_object_add (tick, "cards", cards);
  cli_print_json (tick);
}

void
cli_monitor_print_csv (const CliView *view, const GPtrArray *monitors, gboolean heading)
{
  g_autoptr (GString) out = g_string_new (NULL);
  gint64 time = g_get_real_time ();

  if (heading)
    gpu_csv_append_heading (out, get_fields (view));

  for (guint i = 0; i < monitors->len; i++)
    {
      g_autofree char *id = cli_format (monitors->pdata[i], "id");
      g_autoptr (GPtrArray) cells = g_ptr_array_new_with_free_func (g_free);

      for (const char *const *field = get_fields (view); *field != NULL; field++)
        g_ptr_array_add (cells, cli_field_dup_text (view, monitors->pdata[i], *field, TRUE));
      gpu_csv_append_row (out, time, id, cells);
    }
  cli_print ("%s", out->str);
}
