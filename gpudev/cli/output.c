#include "cli.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct _CliTable
{
  GPtrArray *cells;
  guint n_columns;
  gboolean has_headings;
};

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

void
cli_print_styled (CliStyle style, const char *format, ...)
{
  static const int codes[] = { 1, 2, 31, 32, 33 };
  static int colour = -1;
  va_list arguments;

  if (colour < 0)
    colour = cli_on_terminal () && *(g_getenv ("NO_COLOR") ?: "") == '\0';

  if (colour)
    printf ("\033[%dm", codes[style]);
  va_start (arguments, format);
  vprintf (format, arguments);
  va_end (arguments);
  if (colour)
    fputs ("\033[0m", stdout);
}

int
cli_fail (int status, const char *format, ...)
{
  g_autofree char *message = NULL;
  g_autofree char *valid = NULL;
  va_list arguments;

  va_start (arguments, format);
  message = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  /* An argument or a file's name may be quoted in it. */
  valid = g_utf8_make_valid (message, -1);
  fputs ("gpudev: ", stderr);
  for (const char *at = valid; *at != '\0'; at = g_utf8_next_char (at))
    if (g_unichar_iscntrl (g_utf8_get_char (at)))
      fprintf (stderr, "\\u%04x", g_utf8_get_char (at));
    else
      fwrite (at, 1, g_utf8_next_char (at) - at, stderr);
  fputs (status == CLI_USAGE ? "\nTry “gpudev --help”.\n" : "\n", stderr);
  return status;
}

void
cli_print_json_list (const char *members, const char *key, const GPtrArray *objects)
{
  printf ("{%s\"%s\":[", members, key);
  for (guint i = 0; i < objects->len; i++)
    {
      g_autofree char *json = gpu_attributes_to_json (objects->pdata[i]);

      printf ("%s%s", i > 0 ? "," : "", json);
    }
  puts ("]}");
}

char *
cli_format (gpointer object, const char *name)
{
  return gpu_attributes_format (object, name) ?: g_strdup ("-");
}

CliTable *
cli_table_new (const char *headings, guint n_columns)
{
  g_autofree char **titles = g_strsplit (headings ?: "", "\t", -1);
  CliTable *self = g_new (CliTable, 1);

  self->cells = g_ptr_array_new_with_free_func (g_free);
  for (char **title = titles; *title != NULL; title++)
    cli_table_take (self, *title);
  self->has_headings = headings != NULL;
  self->n_columns = headings != NULL ? self->cells->len : n_columns;
  return self;
}

void
cli_table_take (CliTable *self, char *cell)
{
  g_ptr_array_add (self->cells, cell);
}

void
cli_table_add_attributes (CliTable *self, gpointer object, const char *names)
{
  g_auto (GStrv) list = g_strsplit (names, " ", -1);

  for (GStrv name = list; *name != NULL; name++)
    cli_table_take (self, cli_format (object, *name));
}

static int
text_width (const char *text)
{
  int width = 0;

  for (; *text != '\0'; text = g_utf8_next_char (text))
    {
      gunichar c = g_utf8_get_char (text);

      width += c < 0x80 ? 1 : g_unichar_iszerowidth (c) ? 0 : 1 + g_unichar_iswide (c);
    }
  return width;
}

void
cli_table_print (CliTable *self, const char *indent)
{
  g_autofree int *widths = g_new0 (int, self->n_columns);

  for (guint i = 0; i < self->cells->len; i++)
    if ((i + 1) % self->n_columns != 0)
      widths[i % self->n_columns] =
          MAX (widths[i % self->n_columns], text_width (self->cells->pdata[i]));

  for (guint i = 0; i < self->cells->len; i++)
    {
      const char *cell = self->cells->pdata[i];
      guint column = i % self->n_columns;

      fputs (column == 0 ? indent : "  ", stdout);
      if (self->has_headings && i < self->n_columns)
        cli_print_styled (CLI_BOLD, "%s", cell);
      else
        fputs (cell, stdout);

      if (column + 1 < self->n_columns)
        printf ("%*s", widths[column] - text_width (cell), "");
      else
        putchar ('\n');
    }

  g_ptr_array_unref (self->cells);
  g_free (self);
}
