#pragma once

#include "gpu-monitor-private.h"

/* One reading, or several that came close together, or the start of a gap. */
typedef struct
{
  double time;
  gboolean is_gap;
  double values[]; /* one for each series; NaN where it is missing */
} GpuPoint;

/* A reading that is kept. */
typedef struct
{
  guint row; /* of the monitor's table */
  double last_value, last_time;
} GpuSeries;

struct _GpuHistory
{
  GObject parent_instance;
  GpuMonitor *monitor;
  double duration;
  double boot_time; /* the time at which the clock was 0 */

  GArray *series;
  GQueue points;       /* oldest first */
  double reading_time; /* of the last reading */
  double interval;     /* the monitor's at that time */

  GpuThrottleReasons last_throttling;
  double last_throttling_time;
  GPtrArray *events;
  GArray *event_times;
};

static inline GpuSeries *
gpu_history_series_at (const GpuHistory *self, guint index)
{
  return &g_array_index (self->series, GpuSeries, index);
}

/* The index of the series, or -1 if that reading is not kept. */
int gpu_history_find_series (const GpuHistory *self, const char *name);

/* Joins two values of flags, either of which may be missing. */
double gpu_history_join_flags (double a, double b);
