#include "cli.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "terminal.h"
#include "util/gpu-text-private.h"

void
cli_print (const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  vprintf (format, arguments);
  va_end (arguments);
}

gboolean
cli_on_terminal (void)
{
  return isatty (STDOUT_FILENO) && g_strcmp0 (g_getenv ("TERM"), "dumb") != 0;
}

static gboolean
wants_colour (void)
{
  return *(g_getenv ("NO_COLOR") ?: "") == '\0';
}

const char *
cli_style_get_code (CliStyle style)
{
  /* The usual yellow can't be read on white, nor the usual blue on black. */
  static const struct
  {
    const char *coloured, *plain;
  } codes[] = {
    [CLI_PLAIN] = { "0", "0" },        [CLI_BOLD] = { "1", "1" },
    [CLI_DIM] = { "2", "2" },          [CLI_RED] = { "1;31", "1" },
    [CLI_GREEN] = { "32", "0" },       [CLI_YELLOW] = { "38;5;172", "1" },
    [CLI_BLUE] = { "38;5;32", "0" },   [CLI_MAGENTA] = { "35", "0" },
    [CLI_CYAN] = { "36", "0" },        [CLI_HEADING] = { "7", "7" },
    [CLI_CHOSEN] = { "30;46", "1;7" },
  };

  return wants_colour () ? codes[style].coloured : codes[style].plain;
}

void
cli_print_styled (CliStyle style, const char *format, ...)
{
  static int colour = -1;
  va_list arguments;

  if (colour < 0)
    colour = cli_on_terminal () && wants_colour ();

  if (colour)
    printf ("\033[%sm", cli_style_get_code (style));
  va_start (arguments, format);
  vprintf (format, arguments);
  va_end (arguments);
  if (colour)
    fputs ("\033[0m", stdout);
}

void
cli_print_paragraph (const char *indent, CliStyle style, const char *title, const char *text)
{
  g_autofree char *whole = g_strconcat (title, text, NULL);
  g_autoptr (GPtrArray) lines = NULL;
  guint columns = G_MAXINT, rows;
  int styled = (int) strlen (title);

  if (cli_on_terminal ())
    cli_terminal_get_size (&columns, &rows);
  lines = cli_text_wrap (whole, (int) columns - cli_text_width (indent));
  for (guint i = 0; i < lines->len; i++)
    {
      const char *line = lines->pdata[i];
      int length = *text == '\0' ? (int) strlen (line) : CLAMP (styled, 0, (int) strlen (line));

      cli_print ("%s", indent);
      if (length > 0)
        cli_print_styled (style, "%.*s", length, line);
      cli_print ("%s\n", line + length);
      styled = 0;
    }
}

int
cli_fail (int status, const char *format, ...)
{
  g_autofree char *message = NULL;
  g_autofree char *escaped = NULL;
  va_list arguments;

  va_start (arguments, format);
  message = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  /* An argument or a file's name may be quoted in it. */
  escaped = gpu_text_escape (message);
  fprintf (stderr, "gpudev: %s\n%s", escaped, status == CLI_USAGE ? "Try “gpudev --help”.\n" : "");
  return status;
}

json_object *
cli_json_take (char *text)
{
  json_object *json = text != NULL ? json_tokener_parse (text) : NULL;

  g_free (text);
  return json;
}

void
cli_print_json (json_object *json)
{
  g_autofree char *text = gpu_json_to_text (json, FALSE);

  puts (text);
  json_object_put (json);
}

void
cli_print_json_member (const char *key, json_object *value)
{
  json_object *json = json_object_new_object ();

  json_object_object_add (json, key, value);
  cli_print_json (json);
}

json_object *
cli_json_from_objects (const GPtrArray *objects)
{
  json_object *list = json_object_new_array ();

  for (guint i = 0; i < objects->len; i++)
    json_object_array_add (list, cli_json_take (gpu_attributes_to_json (objects->pdata[i])));
  return list;
}

void
cli_print_json_list (const char *key, const GPtrArray *objects)
{
  cli_print_json_member (key, cli_json_from_objects (objects));
}

char *
cli_format (gpointer object, const char *name)
{
  return gpu_attributes_format (object, name) ?: g_strdup ("-");
}

double
cli_get_number (gpointer object, const char *name)
{
  g_auto (GValue) value = G_VALUE_INIT;
  GValue number = G_VALUE_INIT;

  g_value_init (&number, G_TYPE_DOUBLE);
  return gpu_attributes_query (object, name, &value, NULL) && g_value_transform (&value, &number)
             ? g_value_get_double (&number)
             : NAN;
}

char *
cli_format_number (double number, int decimals)
{
  return isnan (number) ? NULL : g_strdup_printf ("%.*f", decimals, number);
}

char *
cli_join_share (char *part, char *whole, const char *unit)
{
  char *text = whole != NULL  ? g_strdup_printf ("%s/%s %s", part ?: "-", whole, unit)
               : part != NULL ? g_strdup_printf ("%s %s", part, unit)
                              : g_strdup ("-");

  g_free (part);
  g_free (whole);
  return text;
}

char *
cli_format_duration (double seconds)
{
  return seconds < 120 ? g_strdup_printf ("%.0f s", fmax (seconds, 1))
                       : g_strdup_printf ("%.0f min", seconds / 60);
}

CliStyle
cli_finding_get_style (gpointer finding)
{
  return gpu_finding_get_severity (finding) == GPU_SEVERITY_FAULT ? CLI_RED : CLI_YELLOW;
}

char *
cli_describe_finding (gpointer finding)
{
  g_autofree char *severity = gpu_attributes_query_text (finding, "severity", NULL);
  g_autofree char *code = gpu_attributes_query_text (finding, "code", NULL);

  return g_strconcat (severity, ": ", code, NULL);
}
