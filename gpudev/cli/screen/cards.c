#include "cards.h"

#include <math.h>

#include "sheet.h"

/* From these widths on, there is room for decimals; and for the vendor, the clock and the fan. */
constexpr int ROOMY = 100;
constexpr int WIDE = 120;

constexpr double GIB = 1 << 30;

static char *
dup_name (GpuMonitor *monitor, gboolean whole)
{
  g_autofree char *name = cli_format (monitor, "name");
  const char *vendor = gpu_card_get_vendor (gpu_monitor_get_card (monitor)) ?: "";
  g_auto (GStrv) parts = g_strsplit (name, " ", 2);

  if (whole || g_strv_length (parts) < 2 || strstr (vendor, parts[0]) == NULL)
    return g_steal_pointer (&name);
  return g_strdup (parts[1]);
}

static char *
format_memory (const CliTrack *track, gboolean roomy)
{
  double used = cli_track_get (track, "memory-used") / GIB;
  double total = cli_track_get (track, "memory-total") / GIB;

  return cli_join_share (cli_format_number (used, roomy || used < 9.95),
                         cli_format_number (total, roomy || total < 9.95), "GiB");
}

static char *
format_power (const CliTrack *track)
{
  double power = cli_track_get (track, "power"), limit = cli_track_get (track, "power-limit");

  return cli_join_share (cli_format_number (power, 0), cli_format_number (limit, 0), "W");
}

static void
add_reading (CliSheet *sheet, const CliTrack *track, const char *name)
{
  cli_sheet_add_number (sheet, cli_track_format (track, name), cli_track_get_style (track, name));
}

/* The gravest thing that there is to say. */
static void
add_state (CliSheet *sheet, GpuMonitor *monitor)
{
  g_autoptr (GPtrArray) findings = gpu_monitor_list_findings (monitor);
  GpuThrottleReasons reasons = gpu_monitor_get_throttling (monitor);
  GpuMonitorState state = gpu_monitor_get_state (monitor);
  GpuAttributes *attributes = GPU_ATTRIBUTES (monitor);

  if (gpu_monitor_get_resting (monitor))
    cli_sheet_add_text (sheet, g_strdup ("Resting"), CLI_DIM);
  else if (state != GPU_MONITOR_STATE_ACTIVE)
    cli_sheet_add_text (sheet, gpu_attributes_format_label (attributes, "state") ?: g_strdup ("-"),
                        state == GPU_MONITOR_STATE_LOST ? CLI_RED : CLI_DIM);
  else if (findings->len > 0)
    cli_sheet_add_text (sheet, gpu_attributes_format_label (findings->pdata[0], "code"),
                        cli_finding_get_style (findings->pdata[0]));
  else if (reasons != 0)
    cli_sheet_add_text (sheet, gpu_enum_to_label (GPU_TYPE_THROTTLE_REASONS, reasons), CLI_YELLOW);
  else
    cli_sheet_add_text (sheet, gpu_attributes_format_label (attributes, "state"), CLI_PLAIN);
}

static void
add_card (CliSheet *sheet, const CliTrack *track, const char *mark, int width)
{
  g_autofree char *index = cli_monitor_dup_index (track->monitor);
  g_autofree char *load = cli_track_format (track, "utilization");
  int bar = width < CLI_SHEET_NARROW ? 0 : CLAMP ((width - (width >= WIDE ? 80 : 60)) / 4, 5, 30);

  cli_sheet_add_number (sheet, g_strconcat (mark, index, NULL), CLI_BOLD);
  cli_sheet_add_text (sheet, dup_name (track->monitor, width >= WIDE), CLI_PLAIN);
  cli_sheet_add_bar (sheet, g_strdup_printf ("%5s", load),
                     cli_track_get_style (track, "utilization"),
                     cli_track_get (track, "utilization") / 100, bar);
  cli_sheet_add_bar (sheet, format_memory (track, width >= ROOMY),
                     cli_track_get_style (track, "memory-used"),
                     cli_track_get_share (track, "memory-used", "memory-total"), bar);
  add_reading (sheet, track, "temperature");
  cli_sheet_add_number (sheet, format_power (track), cli_track_get_style (track, "power"));
  if (width >= WIDE)
    {
      add_reading (sheet, track, "clock-hz");
      add_reading (sheet, track, isnan (cli_track_get (track, "fan-rpm")) ? "fan" : "fan-rpm");
    }
  add_state (sheet, track->monitor);
}

static CliSheet *
make_usual_sheet (const GPtrArray *tracks, guint chosen, int width)
{
  CliTable *table =
      cli_table_new (width >= WIDE ? "#\tNAME\tLOAD\tMEMORY\tTEMP\tPOWER\tCLOCK\tFAN\tSTATE"
                                   : "#\tNAME\tLOAD\tMEMORY\tTEMP\tPOWER\tSTATE",
                     0);
  CliSheet *sheet = cli_sheet_new (table);

  cli_table_fit (table, width, 1);
  for (guint i = 0; i < tracks->len; i++)
    add_card (sheet, tracks->pdata[i], tracks->len > 1 && i == chosen ? ">" : " ", width);
  return sheet;
}

static CliSheet *
make_chosen_sheet (const CliView *view, const GPtrArray *tracks, int width)
{
  g_autoptr (GPtrArray) monitors = cli_tracks_list_monitors (tracks);
  CliTable *table = cli_fields_make_table (view, monitors);

  cli_table_fit (table, width, 1);
  return cli_sheet_new (table);
}

void
cli_cards_draw (CliCardChoice *choice, const CliView *view, const GPtrArray *tracks,
                CliCanvas *canvas, CliArea area)
{
  choice->first = cli_sheet_scroll (choice->first, choice->chosen, tracks->len, area.height);
  cli_sheet_draw (view->fields != NULL ? make_chosen_sheet (view, tracks, area.width)
                                       : make_usual_sheet (tracks, choice->chosen, area.width),
                  canvas, area, choice->first);
  cli_sheet_draw_place (canvas, area, choice->first, tracks->len);
}
