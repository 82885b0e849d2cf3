#include "processes.h"

#include <math.h>

#include "sheet.h"

typedef enum
{
  CARD,
  PID,
  USER,
  LOAD,
  VIDEO,
  MEMORY,
  NAME,
  N_COLUMNS,
} Column;

static const struct
{
  const char *heading;
  const char *attribute;
  gboolean falls; /* the largest comes first */
} columns[] = {
  [CARD] = { "#" },
  [PID] = { "PID", "pid" },
  [USER] = { "USER", "user" },
  [LOAD] = { "LOAD", "utilization", TRUE },
  [VIDEO] = { "VIDEO", "video-utilization", TRUE },
  [MEMORY] = { "MEMORY", "memory-used", TRUE },
  [NAME] = { "PROCESS", "name" },
};

static const Column orders[] = { MEMORY, LOAD, VIDEO, NAME, USER, PID, CARD };

constexpr int BAR_WIDTH = 10;

typedef struct
{
  GpuProcess *process;
  GpuMonitor *monitor;
  guint place; /* before sorting */

  /* What it is sorted by. The number is NaN where that is missing. */
  double number;
  char *text;
} Row;

struct _CliProcesses
{
  GArray *rows;
  gboolean complete; /* no card that is read may have hidden ones */
  guint order;
  gboolean reversed;
  GpuProcess *choice;
  guint first; /* of the rows in view */
};

static void
clear_row (gpointer data)
{
  Row *row = data;

  g_object_unref (row->process);
  g_object_unref (row->monitor);
  g_free (row->text);
}

CliProcesses *
cli_processes_new (void)
{
  CliProcesses *self = g_new0 (CliProcesses, 1);

  self->rows = g_array_new (FALSE, FALSE, sizeof (Row));
  g_array_set_clear_func (self->rows, clear_row);
  return self;
}

void
cli_processes_free (CliProcesses *self)
{
  g_array_unref (self->rows);
  g_clear_object (&self->choice);
  g_free (self);
}

static const Row *
get_row (const CliProcesses *self, guint index)
{
  return &g_array_index (self->rows, Row, index);
}

/* NaN where it is missing. */
static double
get_number (GpuProcess *process, Column column)
{
  return cli_get_number (process, columns[column].attribute);
}

static void
set_key (Row *row, Column column, guint card)
{
  if (column == USER || column == NAME)
    {
      g_autofree char *text =
          gpu_attributes_format (GPU_ATTRIBUTES (row->process), columns[column].attribute);

      row->text = g_utf8_casefold (text ?: "", -1);
      row->number = text != NULL ? 0 : NAN;
    }
  else
    row->number = column == CARD ? card : get_number (row->process, column);
}

static gboolean
is_falling (const CliProcesses *self)
{
  return columns[orders[self->order]].falls != self->reversed;
}

/* What is missing comes last, either way. */
static int
compare_rows (gconstpointer first, gconstpointer second, gpointer self)
{
  const Row *a = first, *b = second;
  int order = (a->number > b->number) - (a->number < b->number) ?: g_strcmp0 (a->text, b->text);

  if (!isnan (a->number) != !isnan (b->number))
    return isnan (a->number) ? 1 : -1;
  if (order == 0)
    return a->place < b->place ? -1 : 1;
  return is_falling (self) ? -order : order;
}

/* The number of rows if there is no choice. */
static guint
find_choice (const CliProcesses *self)
{
  guint index = 0;

  while (index < self->rows->len && get_row (self, index)->process != self->choice)
    index++;
  return index;
}

guint
cli_processes_update (CliProcesses *self, const GPtrArray *tracks)
{
  g_autoptr (GPtrArray) monitors = cli_tracks_list_monitors (tracks);

  g_array_set_size (self->rows, 0);
  self->complete = TRUE;
  for (guint card = 0; card < monitors->len; card++)
    {
      GpuMonitor *monitor = monitors->pdata[card];
      g_autoptr (GPtrArray) own = cli_list_own_processes (monitor, monitors);

      self->complete &= gpu_monitor_get_processes_complete (monitor)
                        || gpu_monitor_get_state (monitor) == GPU_MONITOR_STATE_SUSPENDED;
      for (guint i = 0; i < own->len; i++)
        {
          Row row = { g_object_ref (own->pdata[i]), g_object_ref (monitor), self->rows->len };

          set_key (&row, orders[self->order], card);
          g_array_append_val (self->rows, row);
        }
    }

  g_array_sort_with_data (self->rows, compare_rows, self);
  if (find_choice (self) == self->rows->len)
    g_clear_object (&self->choice);
  return self->rows->len;
}

static gboolean
has_column (const CliProcesses *self, Column column, int width)
{
  return column != VIDEO || width >= CLI_SHEET_NARROW || column == orders[self->order];
}

static CliTable *
make_table (const CliProcesses *self, int width)
{
  g_autoptr (GString) headings = g_string_new (NULL);

  for (Column column = 0; column < N_COLUMNS; column++)
    {
      if (has_column (self, column, width))
        g_string_append_printf (headings, "%s%s", column > 0 ? "\t" : "", columns[column].heading);
      if (column == orders[self->order])
        g_string_append (headings, is_falling (self) ? "▼" : "▲");
    }
  return cli_table_new (headings->str, 0);
}

/* As wide as it can get, so that the columns stay where they are. */
static char *
format_load (double load)
{
  return isnan (load) ? g_strdup_printf ("%5s", "-") : g_strdup_printf ("%3.0f %%", load);
}

static void
add_row (const CliProcesses *self, CliSheet *sheet, const Row *row, int width)
{
  gpointer process = row->process;
  g_autofree char *index = cli_monitor_dup_index (row->monitor);
  g_autofree char *memory = cli_format (process, "memory-used");
  double load = get_number (process, LOAD);

  cli_sheet_add_number (sheet, g_strconcat (process == self->choice ? ">" : " ", index, NULL),
                        CLI_BOLD);
  cli_sheet_add_number (sheet, cli_format (process, "pid"), CLI_PLAIN);
  cli_sheet_add_text (sheet, gpu_attributes_format (process, "user") ?: cli_format (process, "uid"),
                      CLI_PLAIN);
  cli_sheet_add_bar (sheet, format_load (load), CLI_PLAIN, load / 100,
                     width < CLI_SHEET_NARROW ? 0 : BAR_WIDTH);
  if (has_column (self, VIDEO, width))
    cli_sheet_add_number (sheet, format_load (get_number (process, VIDEO)), CLI_PLAIN);
  cli_sheet_add_number (sheet, g_strdup_printf ("%10s", memory), CLI_PLAIN);
  cli_sheet_add_text (sheet, cli_monitor_dup_process_name (process) ?: g_strdup ("-"), CLI_PLAIN);
}

void
cli_processes_draw (CliProcesses *self, CliCanvas *canvas, CliArea area)
{
  guint count = self->rows->len, chosen = find_choice (self), end;
  CliTable *table;
  CliSheet *sheet;

  if (area.height < 2)
    return;

  table = make_table (self, area.width);
  cli_table_fit (table, area.width, USER);
  sheet = cli_sheet_new (table);
  self->first = cli_sheet_scroll (chosen < count ? self->first : 0, chosen, count, area.height);
  end = MIN (count, self->first + area.height - 1);
  for (guint i = self->first; i < end; i++)
    add_row (self, sheet, get_row (self, i), area.width);
  cli_sheet_draw (sheet, canvas, area, 0);
  cli_sheet_draw_place (canvas, area, self->first, count);

  if (chosen < count)
    cli_canvas_restyle_line (canvas, area.y + 1 + (int) (chosen - self->first), CLI_CHOSEN);
  if (count == 0)
    cli_canvas_put (canvas, area.x + 1, area.y + 1, area.width, CLI_DIM,
                    self->complete ? "No process uses a card."
                                   : "No process is seen to use a card. Some may be hidden.");
}

void
cli_processes_sort_by_next (CliProcesses *self)
{
  self->order = (self->order + 1) % G_N_ELEMENTS (orders);
  self->reversed = FALSE;
}

void
cli_processes_reverse (CliProcesses *self)
{
  self->reversed = !self->reversed;
}

void
cli_processes_move_choice (CliProcesses *self, int rows)
{
  gint64 index = (self->choice != NULL ? (gint64) find_choice (self) : -1) + rows;

  if (self->rows->len > 0)
    g_set_object (&self->choice, get_row (self, CLAMP (index, 0, self->rows->len - 1))->process);
}

GpuProcess *
cli_processes_get_choice (const CliProcesses *self)
{
  return self->choice;
}
