/* A tick for programs: JSON or CSV. */

#include "monitor.h"

#include <string.h>

static char *default_fields[] = {
  "name",        "state", "utilization", "memory-used", "memory-total",
  "temperature", "power", "power-limit", "clock-hz",    "throttle-reasons",
  NULL
};

static char *
dup_time (void)
{
  gint64 now = g_get_real_time () / 1000;

  return g_strdup_printf ("%" G_GINT64_FORMAT ".%03d", now / 1000, (int) (now % 1000));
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
  for (GStrv field = view->fields ?: default_fields; *field != NULL; field++)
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
  json_object_object_add (tick, "time", cli_json_take (dup_time ()));
  json_object_object_add (tick, "cards", cards);
  cli_print_json (tick);
}

static gboolean
is_negative_number (const char *text)
{
  return text[0] == '-' && text[1 + strspn (text + 1, "0123456789.")] == '\0';
}

/* An apostrophe keeps a spreadsheet from taking text for a formula. In some locales it starts a
 * new cell at a semicolon, quoted or not. Control characters are spelled out already. */
static void
print_cell (const char *text)
{
  const char *quote = strpbrk (text, ",;\"") != NULL ? "\"" : "";
  gboolean at_start = !is_negative_number (text);

  cli_print (",%s", quote);
  for (; *text != '\0'; text++)
    {
      if (at_start && strchr ("=+-@", *text) != NULL)
        cli_print ("'");
      cli_print ("%s%c", *text == '"' ? "\"" : "", *text);
      at_start = *text == ';' || (at_start && (*text == ' ' || *text == '"'));
    }
  cli_print ("%s", quote);
}

void
cli_monitor_print_csv (const CliView *view, const GPtrArray *monitors, gboolean heading)
{
  GStrv fields = view->fields ?: default_fields;
  g_autofree char *time = dup_time ();

  if (heading)
    {
      cli_print ("time,id");
      for (GStrv field = fields; *field != NULL; field++)
        print_cell (*field);
      cli_print ("\n");
    }

  for (guint i = 0; i < monitors->len; i++)
    {
      g_autofree char *id = cli_format (monitors->pdata[i], "id");

      cli_print ("%s", time);
      print_cell (id);
      for (GStrv field = fields; *field != NULL; field++)
        {
          g_autofree char *text = cli_field_dup_text (view, monitors->pdata[i], *field, TRUE);

          print_cell (text ?: "");
        }
      cli_print ("\n");
    }
}
