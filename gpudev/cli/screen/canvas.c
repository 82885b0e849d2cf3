#include "canvas.h"

#include "cli/terminal.h"

/* A terminal that knows these shows a frame only once it has all of it. */
#define BEGIN_FRAME "\033[?2026h"
#define END_FRAME "\033[?2026l"

/* A terminal may claim any size. */
constexpr guint MOST_CELLS_A_SIDE = 1000;

typedef struct
{
  char text[16]; /* a character and its marks; empty in a wide character's second cell */
  CliStyle style;
} Cell;

struct _CliCanvas
{
  int columns, rows;
  Cell *cells;
  GPtrArray *shown; /* each line as it was last sent */
  gboolean is_utf8;
};

CliCanvas *
cli_canvas_new (void)
{
  CliCanvas *self = g_new0 (CliCanvas, 1);

  self->shown = g_ptr_array_new_with_free_func (g_free);
  self->is_utf8 = g_get_charset (NULL);
  return self;
}

void
cli_canvas_free (CliCanvas *self)
{
  g_ptr_array_unref (self->shown);
  g_free (self->cells);
  g_free (self);
}

void
cli_canvas_forget (CliCanvas *self)
{
  g_ptr_array_set_size (self->shown, 0);
}

CliArea
cli_canvas_begin (CliCanvas *self)
{
  guint columns, rows;

  cli_terminal_get_size (&columns, &rows);
  self->columns = (int) MIN (columns, MOST_CELLS_A_SIDE);
  self->rows = (int) MIN (rows, MOST_CELLS_A_SIDE);
  self->cells = g_renew (Cell, self->cells, (gsize) self->columns * self->rows);
  for (int i = 0; i < self->columns * self->rows; i++)
    self->cells[i] = (Cell){ " ", CLI_PLAIN };
  return (CliArea){ 0, 0, self->columns, self->rows };
}

static Cell *
get_line (const CliCanvas *self, int y)
{
  return self->cells + (gsize) y * self->columns;
}

static char
to_ascii (const char *character)
{
  static const struct
  {
    const char *characters;
    char ascii;
  } likenesses[] = {
    { "━▇█", '#' }, { "─–—", '-' }, { "▁", '_' },       { "▂▃", '.' }, { "▄▅▆", ':' },
    { "▲↑", '^' },  { "▼↓", 'v' },  { "←", '<' },       { "→", '>' },  { "…", '~' },
    { "“”", '"' },  { "‘’", '\'' }, { "°\u00a0", ' ' },
  };
  gunichar c = g_utf8_get_char (character);
  gunichar parts[G_UNICHAR_MAX_DECOMPOSITION_LENGTH];

  for (guint i = 0; c >= 0x80 && i < G_N_ELEMENTS (likenesses); i++)
    if (g_utf8_strchr (likenesses[i].characters, -1, c) != NULL)
      return likenesses[i].ascii;

  /* A letter loses its accents. */
  g_unichar_fully_decompose (c, FALSE, parts, G_N_ELEMENTS (parts));
  return parts[0] < 0x80 ? (char) parts[0] : '?';
}

/* Marks that a cell has no room for are left out. */
static void
append_character (Cell *cell, const char *character)
{
  gsize used = strlen (cell->text), length = g_utf8_next_char (character) - character;

  if (used + length < sizeof cell->text)
    memcpy (cell->text + used, character, length);
}

int
cli_canvas_put (CliCanvas *self, int x, int y, int width, CliStyle style, const char *text)
{
  g_autofree char *fitted = NULL;
  Cell *start, *last = NULL;
  int used = 0;

  width = MIN (width, self->columns - x);
  if (x < 0 || y < 0 || y >= self->rows || width <= 0)
    return 0;

  start = get_line (self, y) + x;
  fitted = cli_text_shorten (text, width);
  for (const char *next = fitted; *next != '\0'; next = g_utf8_next_char (next))
    {
      int cells = cli_character_width (next);

      last = cells > 0 ? start + used : last;
      for (int i = 0; i < cells; i++)
        start[used++] = (Cell){ { self->is_utf8 ? '\0' : to_ascii (next) }, style };
      if (self->is_utf8 && last != NULL)
        append_character (last, next);
    }
  return used;
}

void
cli_canvas_fill (CliCanvas *self, int x, int y, int width, CliStyle style, const char *character)
{
  for (int i = 0; i < width; i++)
    cli_canvas_put (self, x + i, y, 1, style, character);
}

void
cli_canvas_restyle_line (CliCanvas *self, int y, CliStyle style)
{
  for (int x = 0; y >= 0 && y < self->rows && x < self->columns; x++)
    get_line (self, y)[x].style = style;
}

static char *
spell_line (const CliCanvas *self, int y)
{
  const Cell *line = get_line (self, y);
  GString *text = g_string_new (NULL);
  CliStyle style = CLI_PLAIN;
  int end = self->columns;

  while (end > 0 && line[end - 1].style == CLI_PLAIN && g_str_equal (line[end - 1].text, " "))
    end--;

  for (int x = 0; x < end; x++)
    {
      if (line[x].style != style)
        g_string_append_printf (text, "\033[0;%sm", cli_style_get_code (line[x].style));
      style = line[x].style;
      g_string_append (text, line[x].text);
    }

  /* At the edge, this would erase the last cell. */
  g_string_append (text, end < self->columns ? "\033[0m\033[K" : "\033[0m");
  return g_string_free (text, FALSE);
}

void
cli_canvas_print (CliCanvas *self)
{
  g_ptr_array_set_size (self->shown, self->rows);
  cli_print (BEGIN_FRAME);
  for (int y = 0; y < self->rows; y++)
    {
      char *line = spell_line (self, y);

      if (g_strcmp0 (line, self->shown->pdata[y]) != 0)
        cli_print ("\033[%d;1H%s", y + 1, line);
      g_free (self->shown->pdata[y]);
      self->shown->pdata[y] = line;
    }
  cli_print (END_FRAME);
}
