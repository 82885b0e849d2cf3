#include "gpu-csv-private.h"

#include <string.h>

const char *const gpu_csv_usual_fields[] = {
  "name",        "state", "utilization", "memory-used", "memory-total",
  "temperature", "power", "power-limit", "clock-hz",    "throttle-reasons",
  NULL
};

char *
gpu_csv_format_time (gint64 time)
{
  return g_strdup_printf ("%" G_GINT64_FORMAT ".%03d", time / G_USEC_PER_SEC,
                          (int) (time / 1000 % 1000));
}

static gboolean
is_negative_number (const char *text)
{
  return text[0] == '-' && text[1 + strspn (text + 1, "0123456789.")] == '\0';
}

/* An apostrophe keeps a spreadsheet from taking text for a formula. In some locales it starts a
 * new cell at a semicolon, quoted or not. */
static void
append_cell (GString *out, const char *text)
{
  const char *quote = strpbrk (text, ",;\"") != NULL ? "\"" : "";
  gboolean at_start = !is_negative_number (text);

  g_string_append_c (out, ',');
  g_string_append (out, quote);
  for (; *text != '\0'; text++)
    {
      if (at_start && strchr ("=+-@", *text) != NULL)
        g_string_append_c (out, '\'');
      if (*text == '"')
        g_string_append_c (out, '"');
      g_string_append_c (out, *text);
      at_start = *text == ';' || (at_start && (*text == ' ' || *text == '"'));
    }
  g_string_append (out, quote);
}

void
gpu_csv_append_heading (GString *out, const char *const *fields)
{
  g_string_append (out, "time,id");
  for (; *fields != NULL; fields++)
    append_cell (out, *fields);
  g_string_append_c (out, '\n');
}

void
gpu_csv_append_row (GString *out, gint64 time, const char *id, const GPtrArray *cells)
{
  g_autofree char *seconds = gpu_csv_format_time (time);

  g_string_append (out, seconds);
  append_cell (out, id ?: "");
  for (guint i = 0; i < cells->len; i++)
    append_cell (out, cells->pdata[i] ?: "");
  g_string_append_c (out, '\n');
}
