/* Text in columns. */

#include "cli.h"

#include <stdio.h>

#include "terminal.h"

/* What is left of a column that gives way. */
constexpr int NARROWEST = 14;

struct _CliTable
{
  GPtrArray *cells;
  guint n_columns;
  int width;      /* the most that a line may take */
  guint yielding; /* the column that gives way first */
  gboolean has_headings;
};

CliTable *
cli_table_new (const char *headings, guint n_columns)
{
  g_autofree char **titles = g_strsplit (headings ?: "", "\t", -1);
  CliTable *self = g_new0 (CliTable, 1);

  self->cells = g_ptr_array_new_with_free_func (g_free);
  for (char **title = titles; *title != NULL; title++)
    cli_table_take (self, *title);
  self->has_headings = headings != NULL;
  self->n_columns = headings != NULL ? self->cells->len : n_columns;
  self->width = G_MAXINT;
  return self;
}

void
cli_table_free (CliTable *self)
{
  g_ptr_array_unref (self->cells);
  g_free (self);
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

void
cli_table_fit (CliTable *self, guint width, guint column)
{
  self->width = width > 0 ? (int) width : G_MAXINT;
  self->yielding = column;
}

guint
cli_table_count_rows (const CliTable *self)
{
  return self->cells->len / self->n_columns;
}

guint
cli_table_count_columns (const CliTable *self)
{
  return self->n_columns;
}

const char *
cli_table_get_cell (const CliTable *self, guint row, guint column)
{
  return self->cells->pdata[row * self->n_columns + column];
}

int *
cli_table_measure (const CliTable *self)
{
  int *widths = g_new0 (int, self->n_columns);
  int *yielding = &widths[self->yielding];
  int total = -CLI_TABLE_GAP;

  for (guint i = 0; i < self->cells->len; i++)
    widths[i % self->n_columns] =
        MAX (widths[i % self->n_columns], cli_text_width (self->cells->pdata[i]));
  for (guint i = 0; i < self->n_columns; i++)
    total += CLI_TABLE_GAP + widths[i];

  if (total > self->width && *yielding > NARROWEST)
    *yielding = MAX (NARROWEST, *yielding - (total - self->width));
  return widths;
}

/* Prints the first column, and those from @start to before @end. */
static void
print_row (const CliTable *self, guint first, const int *widths, guint start, guint end)
{
  int room = self->width;
  int padding = 0;

  for (guint column = 0; column < end && room > 0; column = MAX (column + 1, start))
    {
      g_autofree char *cell =
          cli_text_shorten (self->cells->pdata[first + column], MIN (widths[column], room));

      printf ("%*s", padding, "");
      if (self->has_headings && first == 0)
        cli_print_styled (CLI_BOLD, "%s", cell);
      else
        fputs (cell, stdout);

      padding = widths[column] + CLI_TABLE_GAP - cli_text_width (cell);
      room -= widths[column] + CLI_TABLE_GAP;
    }
  putchar ('\n');
}

/* The first column after @start that does not fit. */
static guint
find_fold (const CliTable *self, const int *widths, guint start, int room)
{
  guint end = start;

  for (room -= widths[0]; end < self->n_columns; end++)
    {
      room -= CLI_TABLE_GAP + widths[end];
      if (room < 0 && end > start)
        break;
    }
  return end;
}

void
cli_table_print (CliTable *self, const char *indent)
{
  g_autofree int *widths = cli_table_measure (self);
  guint columns = G_MAXINT, rows, end = 1;

  if (self->has_headings && self->width == G_MAXINT && cli_on_terminal ())
    cli_terminal_get_size (&columns, &rows);
  do
    {
      guint start = end;

      end = find_fold (self, widths, start, (int) columns - cli_text_width (indent));
      cli_print ("%s", start > 1 ? "\n" : "");
      for (guint first = 0; first < self->cells->len; first += self->n_columns)
        {
          fputs (indent, stdout);
          print_row (self, first, widths, start, end);
        }
    }
  while (end < self->n_columns);

  cli_table_free (self);
}
