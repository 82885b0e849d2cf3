/* A history's points as arrays: whole, or reduced to columns. */

#include "gpu-history-private.h"

constexpr guint MAX_COLUMNS = 65536;

/**
 * gpu_history_list_times:
 * @self: a history
 * @n_times: (out): their number
 *
 * Lists the time of each point, oldest first. A time with no readings starts with a point that has
 * no values.
 *
 * Returns: (array length=n_times) (transfer full): the times
 *
 * Since: 0.3
 */
double *
gpu_history_list_times (GpuHistory *self, gsize *n_times)
{
  double *times;

  *n_times = 0;
  g_return_val_if_fail (GPU_IS_HISTORY (self), NULL);

  times = g_new (double, self->points.length);
  for (GList *link = self->points.head; link != NULL; link = link->next)
    times[(*n_times)++] = ((GpuPoint *) link->data)->time;
  return times;
}

/**
 * gpu_history_list_values:
 * @self: a history
 * @name: a reading's name
 * @n_values: (out): their number
 *
 * Lists the reading's value at each of [method@Gpu.History.list_times].
 *
 * Returns: (array length=n_values) (transfer full): the values; NaN where one is missing, or the
 *   reading is not kept
 *
 * Since: 0.3
 */
double *
gpu_history_list_values (GpuHistory *self, const char *name, gsize *n_values)
{
  double *values;
  int index;

  *n_values = 0;
  g_return_val_if_fail (GPU_IS_HISTORY (self), NULL);

  index = gpu_history_find_series (self, name);
  values = g_new (double, self->points.length);
  for (GList *link = self->points.head; link != NULL; link = link->next)
    values[(*n_values)++] = index >= 0 ? ((GpuPoint *) link->data)->values[index] : NAN;
  return values;
}

/* A point stands for the time since the one before it, unless that began a gap. */
static double
get_start (const GList *link)
{
  const GpuPoint *before = link->prev != NULL ? link->prev->data : NULL;

  return before != NULL && !before->is_gap ? before->time : ((GpuPoint *) link->data)->time;
}

/* A column has its end and not its start. Gives -1 before the first, and @columns after the last.
 */
static int
find_column (double time, double start, double end, guint columns)
{
  return (int) CLAMP (ceil ((time - start) / (end - start) * columns) - 1, -1, (double) columns);
}

static double *
reduce (GpuHistory *self, const char *name, double start, double end, guint columns,
        double (*join) (double, double), gsize *n_values)
{
  double *values;
  int index;

  *n_values = 0;
  g_return_val_if_fail (GPU_IS_HISTORY (self), NULL);
  g_return_val_if_fail (start < end && isfinite (end - start), NULL);
  g_return_val_if_fail (columns > 0 && columns <= MAX_COLUMNS, NULL);

  *n_values = columns;
  values = g_new (double, columns);
  for (guint i = 0; i < columns; i++)
    values[i] = NAN;

  index = gpu_history_find_series (self, name);
  for (GList *link = self->points.tail; link != NULL && index >= 0; link = link->prev)
    {
      const GpuPoint *point = link->data;
      int last = find_column (point->time, start, end, columns);
      int first = MIN (find_column (get_start (link), start, end, columns) + 1, last);

      if (last < 0)
        break;
      for (int i = first; i <= last && i < (int) columns; i++)
        values[i] = join (values[i], point->values[index]);
    }
  return values;
}

/**
 * gpu_history_list_highs:
 * @self: a history
 * @name: a reading's name
 * @start: a time
 * @end: a later time
 * @columns: into how many equal parts to divide that span, from 1 to 65536
 * @n_values: (out): that number
 *
 * Lists the reading's highest value in each part of a span, so that a short peak shows in a long
 * graph. A part that lies between two readings has the later one's value.
 *
 * For a graph that does not flicker as it moves, make @end a multiple of a part's length. The
 * highest `state` is the gravest: `lost`, then `suspended`, then `active`.
 *
 * Returns: (array length=n_values) (transfer full): the values; NaN for a part that has none
 *
 * Since: 0.3
 */
double *
gpu_history_list_highs (GpuHistory *self, const char *name, double start, double end, guint columns,
                        gsize *n_values)
{
  return reduce (self, name, start, end, columns, fmax, n_values);
}

/**
 * gpu_history_list_lows:
 * @self: a history
 * @name: a reading's name
 * @start: a time
 * @end: a later time
 * @columns: into how many equal parts to divide that span, from 1 to 65536
 * @n_values: (out): that number
 *
 * Like [method@Gpu.History.list_highs] for the lowest value, so that a short dip shows.
 *
 * Returns: (array length=n_values) (transfer full): the values; NaN for a part that has none
 *
 * Since: 0.3
 */
double *
gpu_history_list_lows (GpuHistory *self, const char *name, double start, double end, guint columns,
                       gsize *n_values)
{
  return reduce (self, name, start, end, columns, fmin, n_values);
}

static guint
to_throttling (double reasons)
{
  return isnan (reasons) ? 0 : (guint) reasons & ~GPU_HARMLESS_THROTTLE_REASONS;
}

/**
 * gpu_history_list_throttling:
 * @self: a history
 * @start: a time
 * @end: a later time
 * @columns: into how many equal parts to divide that span, from 1 to 65536
 * @n_values: (out): that number
 *
 * Like [method@Gpu.History.list_highs] for all that [method@Gpu.Monitor.get_throttling] gave.
 *
 * Returns: (array length=n_values) (transfer full): the [flags@Gpu.ThrottleReasons] of each part
 *
 * Since: 0.3
 */
guint *
gpu_history_list_throttling (GpuHistory *self, double start, double end, guint columns,
                             gsize *n_values)
{
  g_autofree double *reasons =
      reduce (self, "throttle-reasons", start, end, columns, gpu_history_join_flags, n_values);
  guint *throttling = g_new (guint, *n_values);

  for (gsize i = 0; i < *n_values; i++)
    throttling[i] = to_throttling (reasons[i]);
  return throttling;
}

/**
 * gpu_history_sum_throttled_time:
 * @self: a history
 * @start: a time
 * @end: a later time
 *
 * Adds up for how much of a span the card was seen to throttle. A reading stands for the time since
 * the one before it, and a gap counts for nothing.
 *
 * Returns: the seconds
 *
 * Since: 0.3
 */
double
gpu_history_sum_throttled_time (GpuHistory *self, double start, double end)
{
  double seconds = 0;
  int index;

  g_return_val_if_fail (GPU_IS_HISTORY (self), NAN);

  index = gpu_history_find_series (self, "throttle-reasons");
  for (GList *link = self->points.head; link != NULL; link = link->next)
    {
      const GpuPoint *point = link->data;

      if (to_throttling (point->values[index]) != 0)
        seconds += fmax (fmin (point->time, end) - fmax (get_start (link), start), 0);
    }
  return seconds;
}
