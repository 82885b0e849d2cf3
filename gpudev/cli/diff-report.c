/* Prints one difference, as text or as JSON. */

#include "diff.h"

#include <string.h>

#include "util/gpu-text-private.h"

static gboolean
is_ignored (const Report *report, const char *attribute)
{
  const char *dot = strchr (attribute, '.');

  return g_hash_table_contains (report->ignored, attribute)
         || (dot != NULL
             && (g_hash_table_contains (report->ignored, dot + 1)
                 || g_hash_table_contains (report->ignored, "platform")));
}

static void
add_change (Report *report, const char *attribute, const char *before, const char *after)
{
  json_object *change = json_object_new_object ();

  if (report->key != NULL)
    json_object_object_add (change, report->kind, json_object_new_string (report->key));
  if (attribute != NULL)
    json_object_object_add (change, "attribute", json_object_new_string (attribute));
  json_object_object_add (change, "before", cli_json_take (g_strdup (before)));
  json_object_object_add (change, "after", cli_json_take (g_strdup (after)));
  json_object_array_add (report->json, change);
}

static void
print_line (CliStyle style, const char *sign, const char *name, const char *gap, const char *value)
{
  g_autofree char *escaped = gpu_text_escape (name);

  cli_print_styled (style, "%s%s%s%s", sign, escaped, gap, value);
  cli_print ("\n");
}

void
diff_report_change (Report *report, const char *attribute, const char *before, const char *after)
{
  if (attribute != NULL && is_ignored (report, attribute))
    return;

  report->count++;
  if (report->json != NULL)
    {
      add_change (report, attribute, before, after);
      return;
    }

  if (report->name != NULL)
    print_line (CLI_BOLD, "", report->key, "  ", g_steal_pointer (&report->name));
  if (before != NULL)
    print_line (CLI_RED, "- ", attribute ?: report->key, ": ", before);
  if (after != NULL)
    print_line (CLI_GREEN, "+ ", attribute ?: report->key, ": ", after);
}

/* The words of one list that the other lacks, or NULL. */
static char *
subtract_words (const char *list, const char *other)
{
  g_auto (GStrv) words = g_strsplit (list, " ", -1);
  g_auto (GStrv) others = g_strsplit (other, " ", -1);
  g_autoptr (GHashTable) known = g_hash_table_new (g_str_hash, g_str_equal);
  GString *rest = g_string_new (NULL);

  for (GStrv word = others; *word != NULL; word++)
    g_hash_table_add (known, *word);
  for (GStrv word = words; *word != NULL; word++)
    if (!g_hash_table_contains (known, *word))
      g_string_append_printf (rest, rest->len > 0 ? " %s" : "%s", *word);
  return g_string_free (rest, rest->len == 0);
}

char *
diff_query (const Report *report, gpointer object, const char *name)
{
  if (object == NULL)
    return NULL;
  return report->json ? gpu_attributes_query_json (object, name, NULL)
                      : gpu_attributes_query_text (object, name, NULL);
}

void
diff_compare_attribute (Report *report, const char *prefix, const char *name, gpointer a,
                        gpointer b)
{
  g_autofree char *before = diff_query (report, a, name);
  g_autofree char *after = diff_query (report, b, name);
  g_autofree char *full_name = NULL;
  g_autofree char *lost = NULL;
  g_autofree char *gained = NULL;

  if (g_strcmp0 (before, after) == 0)
    return;

  /* Of a hundred extensions, people want to see the one that came or went. */
  if (!report->json && before != NULL && after != NULL && g_str_has_prefix (name, "extensions"))
    {
      lost = subtract_words (before, after);
      gained = subtract_words (after, before);
    }

  full_name = g_strconcat (prefix, name, NULL);
  if (lost != NULL || gained != NULL)
    diff_report_change (report, full_name, lost, gained);
  else
    diff_report_change (report, full_name, before, after);
}
