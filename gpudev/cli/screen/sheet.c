#include "sheet.h"

#include <math.h>

typedef struct
{
  CliStyle style;
  gboolean is_number;
  double share;
  int bar_width;
} Look;

struct _CliSheet
{
  CliTable *table;
  GArray *looks; /* of the cells that were added, which follow the headings */
};

CliSheet *
cli_sheet_new (CliTable *table)
{
  CliSheet *self = g_new (CliSheet, 1);

  *self = (CliSheet){ table, g_array_new (FALSE, FALSE, sizeof (Look)) };
  return self;
}

static void
add_cell (CliSheet *self, char *text, Look look)
{
  cli_table_take (self->table, text);
  g_array_append_val (self->looks, look);
}

void
cli_sheet_add_text (CliSheet *self, char *text, CliStyle style)
{
  add_cell (self, text, (Look){ style });
}

void
cli_sheet_add_number (CliSheet *self, char *text, CliStyle style)
{
  add_cell (self, text, (Look){ style, TRUE });
}

void
cli_sheet_add_bar (CliSheet *self, char *text, CliStyle style, double share, int width)
{
  add_cell (self, g_strdup_printf ("%*s%s", width > 0 ? width + 1 : 0, "", text),
            (Look){ style, TRUE, share, width });
  g_free (text);
}

static Look
get_look (const CliSheet *self, guint row, guint column)
{
  guint index = row * cli_table_count_columns (self->table) + column;

  return index < self->looks->len ? g_array_index (self->looks, Look, index) : (Look){};
}

static void
draw_bar (CliCanvas *canvas, int x, int y, Look look)
{
  int filled;

  if (look.bar_width == 0 || isnan (look.share))
    return;

  filled = (int) round (CLAMP (look.share, 0, 1) * look.bar_width);
  cli_canvas_fill (canvas, x, y, look.bar_width, CLI_DIM, "─");
  cli_canvas_fill (canvas, x, y, filled, look.style == CLI_PLAIN ? CLI_GREEN : look.style, "━");
}

/* The table's first row is the headings, which line up as the cells below them do. */
static void
draw_row (const CliSheet *self, CliCanvas *canvas, CliArea line, const int *widths, guint row)
{
  int x = line.x;

  for (guint column = 0; column < cli_table_count_columns (self->table); column++)
    {
      const char *text = cli_table_get_cell (self->table, row, column);
      Look look = get_look (self, row > 0 ? row - 1 : 0, column);
      gboolean right = look.is_number && (row > 0 || look.bar_width == 0);
      int indent = right ? widths[column] - cli_text_width (text) : 0;

      cli_canvas_put (canvas, x + indent, line.y, widths[column] - indent, look.style, text);
      if (row > 0)
        draw_bar (canvas, x, line.y, look);
      x += widths[column] + CLI_TABLE_GAP;
    }
}

void
cli_sheet_draw (CliSheet *self, CliCanvas *canvas, CliArea area, guint first)
{
  g_autofree int *widths = cli_table_measure (self->table);

  for (int i = 0; i < area.height && first + i < cli_table_count_rows (self->table); i++)
    draw_row (self, canvas, (CliArea){ area.x, area.y + i }, widths, i > 0 ? first + i : 0);
  if (area.height > 0)
    cli_canvas_restyle_line (canvas, area.y, CLI_HEADING);

  cli_table_free (self->table);
  g_array_unref (self->looks);
  g_free (self);
}

guint
cli_sheet_scroll (guint first, guint chosen, guint count, int height)
{
  guint rows = MAX (height - 1, 1);

  if (chosen < count)
    first = CLAMP (first, chosen >= rows ? chosen - rows + 1 : 0, chosen);
  return count > rows ? MIN (first, count - rows) : 0;
}

void
cli_sheet_draw_place (CliCanvas *canvas, CliArea area, guint first, guint count)
{
  g_autofree char *text =
      g_strdup_printf (" %u–%u of %u", first + 1, first + area.height - 1, count);
  int width = cli_text_width (text);

  if (area.height > 1 && count >= (guint) area.height)
    cli_canvas_put (canvas, area.x + area.width - width, area.y, width, CLI_HEADING, text);
}
