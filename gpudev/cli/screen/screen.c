#include "screen.h"

#include <glib-unix.h>
#include <stdio.h>

#include "cards.h"
#include "cli/terminal.h"
#include "footer.h"
#include "graphs.h"
#include "keys.h"
#include "layout.h"
#include "notice-board.h"
#include "processes.h"

static const int spans[] = { 60, 600, CLI_TRACK_DURATION };

constexpr int PAGE = 10;
constexpr int FARTHEST = G_MAXINT / 2;

struct _CliScreen
{
  const CliView *view;
  GPtrArray *monitors;
  GHashTable *tracks; /* each monitor's */
  CliCanvas *canvas;
  CliKeys keys;
  guint keys_source, resize_source;

  CliCardChoice cards;
  CliProcesses *processes;
  CliFooter footer;
  guint span;
  gboolean reads_commands;
  gboolean shows_notices; /* alone, and in full */
  int skipped_lines;      /* of those */
  gboolean over;
};

/* The array borrows them. */
static GPtrArray *
list_tracks (const CliScreen *self)
{
  g_autoptr (GPtrArray) shown = cli_view_list_shown (self->view, self->monitors);
  GPtrArray *tracks = g_ptr_array_new ();

  for (guint i = 0; i < shown->len; i++)
    g_ptr_array_add (tracks, g_hash_table_lookup (self->tracks, shown->pdata[i]));
  return tracks;
}

static void
draw_overview (CliScreen *self, const GPtrArray *tracks, const GPtrArray *notices, CliArea area)
{
  int processes = (int) cli_processes_update (self->processes, tracks);
  CliLayout layout = cli_layout_share (
      area, (CliNeeds){
                .cards = 1 + (int) tracks->len,
                .graphs = cli_graphs_get_most_height (tracks),
                .brief_notices = (int) notices->len,
                .whole_notices = cli_notice_board_measure (notices, area.width),
                .processes = self->view->fields == NULL ? 1 + MAX (processes, 1) : 0,
            });

  self->cards.chosen = MIN (self->cards.chosen, tracks->len - 1);
  cli_cards_draw (&self->cards, self->view, tracks, self->canvas, layout.cards);
  cli_notice_board_draw (notices, self->canvas, layout.notices);
  cli_graphs_draw (tracks, self->cards.chosen, spans[self->span], self->canvas, layout.graphs);
  cli_processes_draw (self->processes, self->canvas, layout.processes);
}

static void
draw_notices (CliScreen *self, const GPtrArray *notices, CliArea area)
{
  CliArea below = { area.x, area.y + 1, area.width, area.height - 1 };
  int excess = MAX (cli_notice_board_measure (notices, area.width) - below.height, 0);

  self->skipped_lines = CLAMP (self->skipped_lines, 0, excess);
  cli_canvas_put (self->canvas, area.x, area.y, area.width, CLI_PLAIN, " #  FINDINGS");
  cli_canvas_restyle_line (self->canvas, area.y, CLI_HEADING);
  cli_notice_board_draw_whole (notices, self->skipped_lines, self->canvas, below);
  if (notices->len == 0 && below.height > 0)
    cli_canvas_put (self->canvas, below.x + 1, below.y, below.width, CLI_DIM, "There are none.");
}

static const char *
get_keys (const CliScreen *self)
{
  if (!cli_terminal_has_keys ())
    return "Ctrl-C Quit";
  if (self->shows_notices)
    return "q Quit\t↑↓ Scroll\tf Back";
  if (self->view->fields != NULL)
    return "q Quit\t←→ Card\tt Span\tf Findings";
  return "q Quit\t↑↓ Choose\tk End\ts Sort\tr Reverse\t←→ Card\tt Span\tf Findings\tc Args";
}

static void
draw_frame (CliScreen *self)
{
  g_autoptr (GPtrArray) tracks = list_tracks (self);
  g_autoptr (GPtrArray) notices = cli_notices_list (self->view, tracks);
  CliArea area = cli_canvas_begin (self->canvas);
  int footer = cli_footer_measure (&self->footer, area.width);

  area.height -= footer;
  if (tracks->len == 0)
    cli_canvas_put (self->canvas, area.x, area.y, area.width, CLI_PLAIN, CLI_NO_CARDS);
  else if (self->shows_notices)
    draw_notices (self, notices, area);
  else
    draw_overview (self, tracks, notices, area);
  cli_footer_draw (&self->footer, get_keys (self), self->canvas,
                   (CliArea){ area.x, area.y + area.height, area.width, footer });

  cli_canvas_print (self->canvas);
  self->over |= fflush (stdout) != 0;
}

static void
move_down (CliScreen *self, int lines)
{
  if (self->shows_notices)
    self->skipped_lines += lines;
  else
    cli_processes_move_choice (self->processes, lines);
}

static void
move_right (CliScreen *self, int step)
{
  g_autoptr (GPtrArray) tracks = list_tracks (self);

  if (tracks->len > 0)
    self->cards.chosen = (self->cards.chosen + tracks->len + step) % tracks->len;
}

/* Returns whether it was a key that moves. */
static gboolean
move (CliScreen *self, int key)
{
  if (key == CLI_KEY_UP || key == CLI_KEY_DOWN)
    move_down (self, key == CLI_KEY_UP ? -1 : 1);
  else if (key == CLI_KEY_PAGE_UP || key == CLI_KEY_PAGE_DOWN)
    move_down (self, key == CLI_KEY_PAGE_UP ? -PAGE : PAGE);
  else if (key == CLI_KEY_HOME || key == CLI_KEY_END)
    move_down (self, key == CLI_KEY_HOME ? -FARTHEST : FARTHEST);
  else if (key == CLI_KEY_LEFT || key == CLI_KEY_RIGHT || key == '\t')
    move_right (self, key == CLI_KEY_LEFT ? -1 : 1);
  else
    return FALSE;
  return TRUE;
}

static void
set_commands (CliScreen *self, gboolean wanted)
{
  self->reads_commands = wanted;
  for (guint i = 0; i < self->monitors->len; i++)
    {
      GpuReadings others =
          gpu_monitor_get_readings (self->monitors->pdata[i]) & ~GPU_READINGS_COMMANDS;

      gpu_monitor_set_readings (self->monitors->pdata[i],
                                others | (wanted ? GPU_READINGS_COMMANDS : 0));
    }
}

static void
take_process_key (CliScreen *self, int key)
{
  if (key == 's')
    cli_processes_sort_by_next (self->processes);
  else if (key == 'r')
    cli_processes_reverse (self->processes);
  else if (key == 'c')
    set_commands (self, !self->reads_commands);
  else if (key == 'k')
    cli_footer_ask_to_end (&self->footer, cli_processes_get_choice (self->processes));
}

static void
take_key (CliScreen *self, int key)
{
  if (cli_footer_take_key (&self->footer, key) || move (self, key))
    return;

  if (key == 'q' || key == 'Q')
    self->over = TRUE;
  else if (key == 't')
    self->span = (self->span + 1) % G_N_ELEMENTS (spans);
  else if (key == 'f' || key == CLI_KEY_ESCAPE)
    self->shows_notices = key == 'f' && !self->shows_notices;
  else if (key == '\f')
    cli_canvas_forget (self->canvas);
  else if (!self->shows_notices && self->view->fields == NULL)
    take_process_key (self, key);
}

static gboolean
on_input (int fd, GIOCondition condition, gpointer data)
{
  CliScreen *self = data;
  char bytes[256];
  gssize count = cli_terminal_has_keys () ? read (fd, bytes, sizeof bytes) : 0;

  if (count <= 0)
    {
      self->keys_source = 0;
      return G_SOURCE_REMOVE;
    }

  for (gssize i = 0; i < count && !self->over; i++)
    {
      int key = cli_keys_feed (&self->keys, bytes[i], i == count - 1);

      /* Each key acts on what the one before it has left. */
      if (key != CLI_KEY_NONE)
        {
          take_key (self, key);
          draw_frame (self);
        }
    }
  return G_SOURCE_CONTINUE;
}

void
cli_screen_draw (CliScreen *self)
{
  if (cli_terminal_take_back ())
    cli_canvas_forget (self->canvas);
  if (cli_terminal_is_lent ())
    return;

  if (cli_terminal_has_keys () && self->keys_source == 0)
    self->keys_source = g_unix_fd_add (STDIN_FILENO, G_IO_IN | G_IO_HUP, on_input, self);
  draw_frame (self);
}

static gboolean
on_resize (gpointer data)
{
  CliScreen *self = data;

  cli_canvas_forget (self->canvas);
  cli_screen_draw (self);
  return G_SOURCE_CONTINUE;
}

CliScreen *
cli_screen_new (const CliView *view)
{
  CliScreen *self = g_new0 (CliScreen, 1);

  self->view = view;
  self->reads_commands = view->options->commands;
  self->monitors = g_ptr_array_new ();
  self->tracks = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) cli_track_free);
  self->canvas = cli_canvas_new ();
  self->processes = cli_processes_new ();
  self->resize_source = g_unix_signal_add (SIGWINCH, on_resize, self);
  cli_terminal_enter ();
  return self;
}

void
cli_screen_free (CliScreen *self)
{
  cli_terminal_leave ();
  g_clear_handle_id (&self->keys_source, g_source_remove);
  g_source_remove (self->resize_source);
  cli_footer_clear (&self->footer);
  cli_processes_free (self->processes);
  cli_canvas_free (self->canvas);
  g_hash_table_unref (self->tracks);
  g_ptr_array_unref (self->monitors);
  g_free (self);
}

void
cli_screen_follow (CliScreen *self, const GPtrArray *monitors)
{
  for (guint i = 0; i < self->monitors->len; i++)
    if (!g_ptr_array_find ((GPtrArray *) monitors, self->monitors->pdata[i], NULL))
      g_hash_table_remove (self->tracks, self->monitors->pdata[i]);

  g_ptr_array_set_size (self->monitors, 0);
  for (guint i = 0; i < monitors->len; i++)
    {
      g_ptr_array_add (self->monitors, monitors->pdata[i]);
      if (!g_hash_table_contains (self->tracks, monitors->pdata[i]))
        g_hash_table_insert (self->tracks, monitors->pdata[i], cli_track_new (monitors->pdata[i]));
    }
  set_commands (self, self->reads_commands);
}

gboolean
cli_screen_is_over (const CliScreen *self)
{
  return self->over;
}
