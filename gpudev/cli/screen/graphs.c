#include "graphs.h"

#include <math.h>

constexpr int GAP = 2;
constexpr int LEAST_WIDTH = 18;

/* The width of one card's graphs before another's go beside them. */
constexpr int SHARED_WIDTH = 78;

/* The lines of one card's graphs: before other cards get any, before they take two rows, and at
 * most. */
constexpr int SHARED_HEIGHT = 5;
constexpr int TWO_ROWS_HEIGHT = 13;
constexpr int MOST_HEIGHT = 41;

typedef struct
{
  const char *name, *title;
  const char *limit; /* the reading that is the graph's top, or NULL */
  double least_top;  /* where there is none */
  CliStyle style;
  gboolean shows_dips; /* of the readings in one column, the lowest and not the highest */
} Graph;

/* Those at the end are left out where there is no room. */
static const Graph graphs[] = {
  { "utilization", "Load", NULL, 100, CLI_GREEN },
  { "memory-used", "Memory", "memory-total", 1, CLI_BLUE },
  { "temperature", "Temp", NULL, 100, CLI_CYAN },
  { "power", "Power", "power-limit", 1, CLI_MAGENTA },
  { "clock-hz", "Clock", NULL, 1, CLI_BLUE, TRUE },
};

typedef struct
{
  const CliTrack *track;
  int span;
  CliCanvas *canvas;
} Band;

static GPtrArray *
list_graphs (const CliTrack *track)
{
  GPtrArray *list = g_ptr_array_new ();

  for (guint i = 0; i < G_N_ELEMENTS (graphs); i++)
    if (!isnan (gpu_history_get_last_time (track->history, graphs[i].name)))
      g_ptr_array_add (list, (gpointer) &graphs[i]);
  return list;
}

static GPtrArray *
list_tracks_with_graphs (const GPtrArray *tracks)
{
  GPtrArray *list = g_ptr_array_new ();

  for (guint i = 0; i < tracks->len; i++)
    {
      g_autoptr (GPtrArray) own = list_graphs (tracks->pdata[i]);

      if (own->len > 0)
        g_ptr_array_add (list, tracks->pdata[i]);
    }
  return list;
}

int
cli_graphs_get_most_height (const GPtrArray *tracks)
{
  g_autoptr (GPtrArray) drawn = list_tracks_with_graphs (tracks);

  return (int) drawn->len * MOST_HEIGHT;
}

/* The end of the column that has the last reading, unless the next is overdue. A whole number of
 * columns keeps the graph's shape as it moves. */
static double
get_end (const Band *band, int columns)
{
  GpuHistory *history = band->track->history;
  double overdue =
      gpu_history_get_now (history) - 2 * gpu_monitor_get_interval (band->track->monitor) - 1;
  double step = (double) band->span / columns;

  return ceil (fmax (gpu_history_get_last_time (history, "state"), overdue) / step) * step;
}

static double
get_top (const Band *band, const Graph *graph, const double *values, gsize count)
{
  double limit =
      graph->limit != NULL ? gpu_history_get_last_value (band->track->history, graph->limit) : NAN;
  double top = graph->least_top;

  for (gsize i = 0; i < count; i++)
    top = fmax (top, values[i]);
  return limit > 0 ? limit : top;
}

/* Even 0 gets a sliver, so that it differs from a gap. */
static void
draw_column (CliCanvas *canvas, CliArea column, double share, CliStyle style)
{
  static const char *const eighths[] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
  int left = MAX ((int) round (MIN (share, 1) * 8 * column.height), 1);

  for (int y = column.y + column.height - 1; left > 0; y--, left -= 8)
    cli_canvas_put (canvas, column.x, y, 1, share > 0 ? style : CLI_DIM,
                    eighths[MIN (left, 8) - 1]);
}

static void
draw_title (const Band *band, const Graph *graph, double top, CliArea area)
{
  g_autofree char *value = cli_track_format (band->track, graph->name);
  g_autofree char *scale = gpu_history_format (band->track->history, graph->name, round (top));
  g_autofree char *range = g_strconcat ("0–", scale, NULL);
  int used = cli_canvas_put (band->canvas, area.x, area.y, area.width, CLI_BOLD, graph->title) + 1;
  int start = area.width - cli_text_width (range);

  used += cli_canvas_put (band->canvas, area.x + used, area.y, area.width - used,
                          cli_track_get_style (band->track, graph->name), value);
  if (start > used)
    cli_canvas_put (band->canvas, area.x + start, area.y, area.width, CLI_DIM, range);
}

/* Marks when the card throttled, and its events. */
static void
draw_axis (const Band *band, double end, CliArea line)
{
  GpuHistory *history = band->track->history;
  gsize n_columns, n_events;
  g_autofree guint *throttling =
      gpu_history_list_throttling (history, end - band->span, end, line.width, &n_columns);
  g_autofree double *events = gpu_history_list_event_times (history, &n_events);

  for (int i = 0; i < line.width; i++)
    cli_canvas_put (band->canvas, line.x + i, line.y, 1, throttling[i] != 0 ? CLI_YELLOW : CLI_DIM,
                    throttling[i] != 0 ? "▲" : "─");
  for (gsize i = 0; i < n_events; i++)
    {
      int back = (int) ((end - events[i]) / band->span * line.width);

      if (back < line.width)
        cli_canvas_put (band->canvas, line.x + line.width - 1 - back, line.y, 1, CLI_RED, "!");
    }
}

static void
draw_graph (const Band *band, const Graph *graph, CliArea area)
{
  double end = get_end (band, area.width);
  gsize count;
  g_autofree double *values = (graph->shows_dips ? gpu_history_list_lows : gpu_history_list_highs) (
      band->track->history, graph->name, end - band->span, end, area.width, &count);
  double top = get_top (band, graph, values, count);

  draw_title (band, graph, top, area);
  for (int i = 0; i < area.width; i++)
    {
      CliStyle worry = cli_track_judge (band->track, graph->name, values[i]);

      if (!isnan (values[i]))
        draw_column (band->canvas, (CliArea){ area.x + i, area.y + 1, 1, area.height - 2 },
                     values[i] / top, worry != CLI_PLAIN ? worry : graph->style);
    }
  draw_axis (band, end, (CliArea){ area.x, area.y + area.height - 1, area.width, 1 });
}

static void
draw_row (const Band *band, gpointer *row, int count, CliArea area)
{
  int step;

  count = MIN (count, MAX ((area.width + GAP) / (LEAST_WIDTH + GAP), 1));
  step = (area.width + GAP) / count;
  for (int i = 0; i < count; i++)
    draw_graph (band, row[i], (CliArea){ area.x + i * step, area.y, step - GAP, area.height });
}

/* An axis with no marks must not pass for a card that never throttled. */
static const char *
explain_marks (const Band *band)
{
  GpuHistory *history = band->track->history;

  if (isnan (gpu_history_get_last_time (history, "throttle-reasons")))
    return "throttling unknown  ";
  if (gpu_history_get_last_throttling_time (history) > gpu_history_get_now (history) - band->span)
    return "▲ = throttled  ";
  return "";
}

static void
draw_heading (const Band *band, CliArea area)
{
  g_autofree char *index = cli_monitor_dup_index (band->track->monitor);
  g_autofree char *name = cli_format (band->track->monitor, "name");
  g_autofree char *id = cli_format (band->track->monitor, "id");
  g_autofree char *title = g_strdup_printf (" %s  %s  %s", index, name, id);
  g_autofree char *span = cli_format_duration (band->span);
  g_autofree char *legend = g_strdup_printf ("  %slast %s ", explain_marks (band), span);
  int start = area.width - cli_text_width (legend);

  cli_canvas_fill (band->canvas, area.x, area.y, area.width, CLI_HEADING, " ");
  cli_canvas_put (band->canvas, area.x, area.y, start, CLI_HEADING, title);
  cli_canvas_put (band->canvas, area.x + start, area.y, area.width, CLI_HEADING, legend);
}

static void
draw_band (const Band *band, CliArea area)
{
  g_autoptr (GPtrArray) list = list_graphs (band->track);
  int upper = area.height >= TWO_ROWS_HEIGHT ? (int) list->len / 2 : 0;
  int split = upper > 0 ? area.height / 2 : 0;

  draw_heading (band, area);
  if (upper > 0)
    draw_row (band, list->pdata, upper, (CliArea){ area.x, area.y + 1, area.width, split });
  if (list->len > 0)
    draw_row (band, list->pdata + upper, (int) list->len - upper,
              (CliArea){ area.x, area.y + 1 + split, area.width, area.height - 1 - split });
  else
    cli_canvas_put (band->canvas, area.x + 1, area.y + 1, area.width, CLI_DIM,
                    "It has had no readings.");
}

/* The fewest cards side by side with which all fit; 0 if they can't. */
static int
count_across (int count, CliArea area)
{
  int down = MAX (area.height / SHARED_HEIGHT, 1);
  int across = (count + down - 1) / down;

  return across <= MAX ((area.width + GAP) / (SHARED_WIDTH + GAP), 1) ? across : 0;
}

void
cli_graphs_draw (const GPtrArray *tracks, guint chosen, int span, CliCanvas *canvas, CliArea area)
{
  g_autoptr (GPtrArray) drawn = list_tracks_with_graphs (tracks);
  int count = (int) drawn->len, across = count_across (count, area), step, height;

  if (area.height < CLI_GRAPHS_LEAST_HEIGHT)
    return;
  if (across == 0)
    {
      draw_band (&(Band){ tracks->pdata[chosen], span, canvas }, area);
      return;
    }

  step = (area.width + GAP) / across;
  height = area.height / ((count + across - 1) / across);
  for (int i = 0; i < count; i++)
    draw_band (
        &(Band){ drawn->pdata[i], span, canvas },
        (CliArea){ area.x + i % across * step, area.y + i / across * height, step - GAP, height });
}
