#include "track.h"

#include <math.h>

/* In °C: where a card whose driver does not tell is too hot, and how far below that it is hot. */
constexpr double USUAL_HEAT_LIMIT = 95;
constexpr double HEAT_MARGIN = 10;

constexpr double NEARLY_FULL = 0.95;

CliTrack *
cli_track_new (GpuMonitor *monitor)
{
  static const char *const more[] = { "fan", "fan-rpm", NULL };
  CliTrack *self = g_new (CliTrack, 1);

  /* The history keeps the monitor alive. */
  *self = (CliTrack){ monitor, gpu_history_new (monitor, more, CLI_TRACK_DURATION) };
  return self;
}

void
cli_track_free (CliTrack *self)
{
  g_object_unref (self->history);
  g_free (self);
}

static gboolean
is_present (const CliTrack *self, const char *name)
{
  return gpu_attributes_has (GPU_ATTRIBUTES (self->monitor), name);
}

double
cli_track_get (const CliTrack *self, const char *name)
{
  if (!is_present (self, name) && !gpu_monitor_get_resting (self->monitor))
    return NAN;
  return gpu_history_get_last_value (self->history, name);
}

char *
cli_track_format (const CliTrack *self, const char *name)
{
  return gpu_history_format (self->history, name, round (cli_track_get (self, name)))
             ?: g_strdup ("-");
}

double
cli_track_get_share (const CliTrack *self, const char *name, const char *whole)
{
  return cli_track_get (self, name) / cli_track_get (self, whole);
}

static double
get_heat_limit (const CliTrack *self)
{
  double limit;

  g_object_get (gpu_monitor_get_card (self->monitor), "slowdown-temperature", &limit, NULL);
  return limit > 0 ? limit : USUAL_HEAT_LIMIT;
}

CliStyle
cli_track_judge (const CliTrack *self, const char *name, double value)
{
  if (g_str_equal (name, "temperature") && value >= get_heat_limit (self) - HEAT_MARGIN)
    return value >= get_heat_limit (self) ? CLI_RED : CLI_YELLOW;
  if (g_str_equal (name, "memory-used")
      && value >= NEARLY_FULL * gpu_history_get_last_value (self->history, "memory-total"))
    return CLI_YELLOW;
  return CLI_PLAIN;
}

CliStyle
cli_track_get_style (const CliTrack *self, const char *name)
{
  GpuThrottleReasons heat = GPU_THROTTLE_REASONS_THERMAL | GPU_THROTTLE_REASONS_HARDWARE_THERMAL;

  if (!is_present (self, name))
    return CLI_DIM;
  if (g_str_equal (name, "temperature") && (gpu_monitor_get_throttling (self->monitor) & heat))
    return CLI_RED;
  return cli_track_judge (self, name, cli_track_get (self, name));
}

GPtrArray *
cli_tracks_list_monitors (const GPtrArray *tracks)
{
  GPtrArray *monitors = g_ptr_array_new ();

  for (guint i = 0; i < tracks->len; i++)
    g_ptr_array_add (monitors, ((CliTrack *) tracks->pdata[i])->monitor);
  return monitors;
}
