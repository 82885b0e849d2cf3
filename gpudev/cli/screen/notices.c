#include "notices.h"

#include <math.h>

constexpr guint MOST_EVENTS = 3;

static void
free_notice (gpointer data)
{
  CliNotice *notice = data;

  g_free (notice->index);
  g_free (notice->title);
  g_free (notice->text);
  g_free (notice);
}

/* Takes the title and the text. */
static void
add_notice (GPtrArray *notices, const CliTrack *track, CliStyle style, char *title, char *text)
{
  CliNotice notice = { cli_monitor_dup_index (track->monitor), title, text, style };

  g_ptr_array_add (notices, g_memdup2 (&notice, sizeof notice));
}

static void
add_findings (GPtrArray *notices, const CliTrack *track, gboolean faults)
{
  g_autoptr (GPtrArray) findings = gpu_monitor_list_findings (track->monitor);

  for (guint i = 0; i < findings->len; i++)
    {
      g_autofree char *severity = gpu_attributes_format_label (findings->pdata[i], "severity");
      g_autofree char *code = gpu_attributes_format_label (findings->pdata[i], "code");

      if ((gpu_finding_get_severity (findings->pdata[i]) == GPU_SEVERITY_FAULT) == faults)
        add_notice (notices, track, cli_finding_get_style (findings->pdata[i]),
                    g_strconcat (severity, ": ", code, NULL),
                    cli_format (findings->pdata[i], "message"));
    }
}

static void
add_faults (GPtrArray *notices, const CliTrack *track)
{
  add_findings (notices, track, TRUE);
}

static void
add_warnings (GPtrArray *notices, const CliTrack *track)
{
  add_findings (notices, track, FALSE);
}

static void
add_problem (GPtrArray *notices, const CliTrack *track)
{
  GpuProblem *problem = gpu_monitor_get_problem (track->monitor);

  if (problem != NULL)
    add_notice (notices, track, CLI_YELLOW,
                gpu_attributes_format_label (GPU_ATTRIBUTES (problem), "code"),
                cli_format (problem, "message"));
}

/* A finding tells the problem too, and its remedy. */
static void
add_untold_problem (GPtrArray *notices, const CliTrack *track)
{
  g_autoptr (GPtrArray) findings = gpu_monitor_list_findings (track->monitor);

  if (findings->len == 0)
    add_problem (notices, track);
}

static void
add_events (GPtrArray *notices, const CliTrack *track)
{
  g_autoptr (GPtrArray) events = gpu_history_list_events (track->history);
  gsize count;
  g_autofree double *times = gpu_history_list_event_times (track->history, &count);

  for (gsize newer = 0; newer < MIN (count, MOST_EVENTS); newer++)
    {
      gsize i = count - 1 - newer;
      g_autoptr (GDateTime) time = g_date_time_new_from_unix_local ((gint64) times[i]);

      add_notice (notices, track, CLI_RED, g_date_time_format (time, "Event at %T"),
                  cli_format (events->pdata[i], "message"));
    }
}

static void
add_wakefulness (GPtrArray *notices, const CliTrack *track)
{
  char *causes = gpu_monitor_explain_wakefulness (track->monitor);

  if (causes != NULL)
    add_notice (notices, track, CLI_BOLD, g_strdup ("Awake"), causes);
}

static void
add_rest (GPtrArray *notices, const CliTrack *track)
{
  if (gpu_monitor_get_resting (track->monitor))
    add_notice (notices, track, CLI_BOLD, g_strdup ("Resting"),
                g_strdup ("It is left unread so that it can sleep. Its values are old."));
}

/* It stays for as long as the history does, for someone who comes back from a game. */
static void
add_throttling (GPtrArray *notices, const CliTrack *track)
{
  double now = gpu_history_get_now (track->history), start = now - CLI_TRACK_DURATION;
  gsize count;
  g_autofree guint *reasons = gpu_history_list_throttling (track->history, start, now, 1, &count);
  g_autofree char *labels = NULL;
  g_autofree char *total = NULL;
  g_autofree char *age = NULL;

  if (reasons[0] == 0)
    return;

  labels = gpu_enum_to_label (GPU_TYPE_THROTTLE_REASONS, reasons[0]);
  total = cli_format_duration (gpu_history_sum_throttled_time (track->history, start, now));
  age = cli_format_duration (now - gpu_history_get_last_throttling_time (track->history));
  add_notice (notices, track, CLI_YELLOW,
              gpu_monitor_get_throttling (track->monitor) != 0
                  ? g_strdup ("Throttled")
                  : g_strdup_printf ("Throttled %s ago", age),
              g_strdup_printf ("%s, for %s in all.", labels, total));
}

typedef void (*AddFunc) (GPtrArray *notices, const CliTrack *track);

GPtrArray *
cli_notices_list (const CliView *view, const GPtrArray *tracks)
{
  static const AddFunc for_usual[] = {
    add_faults,      add_events, add_warnings,   add_untold_problem,
    add_wakefulness, add_rest,   add_throttling, NULL,
  };
  static const AddFunc for_chosen_fields[] = { add_problem, add_rest, add_throttling, NULL };
  GPtrArray *notices = g_ptr_array_new_with_free_func (free_notice);

  for (const AddFunc *add = view->fields != NULL ? for_chosen_fields : for_usual; *add != NULL;
       add++)
    for (guint i = 0; i < tracks->len; i++)
      {
        const CliTrack *track = tracks->pdata[i];

        if (gpu_monitor_get_state (track->monitor) != GPU_MONITOR_STATE_UNKNOWN
            && !cli_monitor_is_nested (view, track->monitor))
          (*add) (notices, track);
      }
  return notices;
}
