#include "notice-board.h"

/* Where the text starts, after the card's number. */
static int
get_indent (const CliNotice *notice)
{
  return 1 + cli_text_width (notice->index) + CLI_TABLE_GAP;
}

static char *
dup_paragraph (const CliNotice *notice)
{
  return g_strconcat (notice->title, ". ", notice->text, NULL);
}

static GPtrArray *
list_lines (const CliNotice *notice, int width)
{
  g_autofree char *paragraph = dup_paragraph (notice);

  return cli_text_wrap (paragraph, width - get_indent (notice));
}

int
cli_notice_board_measure (const GPtrArray *notices, int width)
{
  int height = 0;

  for (guint i = 0; i < notices->len; i++)
    {
      g_autoptr (GPtrArray) lines = list_lines (notices->pdata[i], width);

      height += (int) lines->len;
    }
  return height;
}

/* The text starts with the title, or with a part of it. */
static void
draw_first_line (const CliNotice *notice, const char *text, CliCanvas *canvas, CliArea line)
{
  g_autofree char *title = g_strndup (text, strlen (notice->title) + 1);
  int used = get_indent (notice);

  cli_canvas_put (canvas, line.x + 1, line.y, line.width, CLI_BOLD, notice->index);
  used += cli_canvas_put (canvas, line.x + used, line.y, line.width - used, notice->style, title);
  cli_canvas_put (canvas, line.x + used, line.y, line.width - used, CLI_PLAIN,
                  text + strlen (title));
}

void
cli_notice_board_draw_whole (const GPtrArray *notices, int skipped, CliCanvas *canvas, CliArea area)
{
  int row = -skipped;

  for (guint i = 0; i < notices->len; i++)
    {
      g_autoptr (GPtrArray) lines = list_lines (notices->pdata[i], area.width);

      for (guint j = 0; j < lines->len && row < area.height; j++, row++)
        if (row >= 0 && j == 0)
          draw_first_line (notices->pdata[i], lines->pdata[j], canvas,
                           (CliArea){ area.x, area.y + row, area.width, 1 });
        else if (row >= 0)
          cli_canvas_put (canvas, area.x + get_indent (notices->pdata[i]), area.y + row, area.width,
                          CLI_PLAIN, lines->pdata[j]);
    }
}

static void
draw_briefly (const GPtrArray *notices, CliCanvas *canvas, CliArea area)
{
  int shown = (int) notices->len > area.height ? area.height - 1 : (int) notices->len;
  g_autofree char *more = g_strdup_printf (" … and %d more; press f", (int) notices->len - shown);

  for (int i = 0; i < shown; i++)
    {
      g_autofree char *paragraph = dup_paragraph (notices->pdata[i]);

      draw_first_line (notices->pdata[i], paragraph, canvas,
                       (CliArea){ area.x, area.y + i, area.width, 1 });
    }
  if (shown >= 0 && shown < (int) notices->len)
    cli_canvas_put (canvas, area.x, area.y + shown, area.width, CLI_DIM, more);
}

void
cli_notice_board_draw (const GPtrArray *notices, CliCanvas *canvas, CliArea area)
{
  if (cli_notice_board_measure (notices, area.width) <= area.height)
    cli_notice_board_draw_whole (notices, 0, canvas, area);
  else
    draw_briefly (notices, canvas, area);
}
