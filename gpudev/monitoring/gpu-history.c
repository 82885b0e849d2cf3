#include "gpu-history-private.h"

#include <time.h>

#include "util/gpu-csv-private.h"
#include "util/gpu-final-private.h"

/**
 * GpuHistory:
 *
 * The recent readings and events of one monitor, in bounded memory.
 *
 * A history keeps a point for each reading that its monitor takes. It does not start the monitor,
 * or change what that reads. A missing value is NaN, so a rest, a sleep or a failed reading is a
 * gap. So is a time with no readings: one that is longer than a second and 1.5 of the monitor's
 * intervals.
 *
 * Times are seconds since 1970, on a clock that is set when the history is made. It never jumps,
 * and it goes on while the machine is suspended.
 *
 * Readings that are less than a 7,200th of the duration apart share a point, which has their
 * highest values and all of their throttle reasons.
 *
 * A history belongs to its monitor's thread.
 *
 * Since: 0.3
 */
G_DEFINE_TYPE_EXTENDED (GpuHistory, gpu_history, G_TYPE_OBJECT, GPU_TYPE_FLAG_FINAL, {})

constexpr int MAX_POINTS = 7200;
constexpr int MAX_EVENTS = 256;

static double
read_clock (void)
{
  struct timespec now;

  clock_gettime (CLOCK_BOOTTIME, &now);
  return now.tv_sec + now.tv_nsec / 1e9;
}

int
gpu_history_find_series (const GpuHistory *self, const char *name)
{
  int row = name != NULL ? gpu_table_lookup (&gpu_monitor_table, name) : -1;

  for (guint i = 0; i < self->series->len; i++)
    if ((int) gpu_history_series_at (self, i)->row == row)
      return i;
  return -1;
}

double
gpu_history_join_flags (double a, double b)
{
  return isnan (a) || isnan (b) ? fmax (a, b) : (guint) a | (guint) b;
}

static gboolean
is_number (const char *name)
{
  const GpuRow *row = gpu_table_find (&gpu_monitor_table, name);

  return row != NULL
         && (row->kind == GPU_KIND_DOUBLE || row->kind == GPU_KIND_UINT
             || row->kind == GPU_KIND_UINT64 || row->kind == GPU_KIND_BOOLEAN
             || row->kind == GPU_KIND_ENUM || row->kind == GPU_KIND_FLAGS);
}

static void
add_series (GpuHistory *self, const char *name)
{
  GpuSeries series = { gpu_table_lookup (&gpu_monitor_table, name), NAN, NAN };

  if (gpu_history_find_series (self, name) < 0)
    g_array_append_val (self->series, series);
}

static double
read_number (const GpuRecord *record, guint row)
{
  if (record->table->rows[row].kind == GPU_KIND_DOUBLE)
    return gpu_record_get_double (record, row);
  return gpu_record_has (record, row) ? (double) gpu_record_get_uint (record, row) : NAN;
}

static GpuPoint *
add_point (GpuHistory *self, double time)
{
  GpuPoint *point = g_malloc0 (sizeof (GpuPoint) + self->series->len * sizeof (double));

  point->time = time;
  for (guint i = 0; i < self->series->len; i++)
    point->values[i] = NAN;
  g_queue_push_tail (&self->points, point);
  return point;
}

/* The last point, if a reading at this time shares it, or else a new one. */
static GpuPoint *
choose_point (GpuHistory *self, double time, gboolean early)
{
  GpuPoint *last = g_queue_peek_tail (&self->points);
  double interval = MAX (self->interval, self->monitor->interval);

  if (last != NULL && (early || time - last->time < self->duration / MAX_POINTS))
    return last;
  if (last != NULL && time - self->reading_time > 1.5 * interval + 1)
    add_point (self, self->reading_time + interval)->is_gap = TRUE;
  return add_point (self, time);
}

static void
drop_first_event (GpuHistory *self)
{
  g_ptr_array_remove_index (self->events, 0);
  g_array_remove_index (self->event_times, 0);
}

static void
forget_before (GpuHistory *self, double time)
{
  while (((GpuPoint *) g_queue_peek_head (&self->points))->time < time)
    g_free (g_queue_pop_head (&self->points));
  while (self->events->len > 0 && g_array_index (self->event_times, double, 0) < time)
    drop_first_event (self);
}

/* When the monitor's reading was taken, which is earlier than now if the main loop was busy. */
static double
get_reading_time (GpuHistory *self)
{
  double age = (g_get_monotonic_time () - self->monitor->reading_time) / (double) G_USEC_PER_SEC;

  return fmax (gpu_history_get_now (self) - age, self->reading_time);
}

static void
keep_reading (GpuHistory *self)
{
  double time = get_reading_time (self);
  GpuPoint *last = g_queue_peek_tail (&self->points);
  /* A change to a running monitor brings a reading at once. Its rates cover too short a time to be
   * trusted, so it only adds what the point lacks. */
  gboolean early = last != NULL && gpu_monitor_get_running (self->monitor)
                   && time - last->time < 0.4 * self->monitor->interval;
  GpuPoint *point = choose_point (self, time, early);

  for (guint i = 0; i < self->series->len; i++)
    {
      GpuSeries *series = gpu_history_series_at (self, i);
      double value = read_number (gpu_record_of (self->monitor), series->row);

      if (isnan (value))
        continue;

      series->last_value = value;
      series->last_time = time;
      if (gpu_monitor_table.rows[series->row].kind == GPU_KIND_FLAGS)
        point->values[i] = gpu_history_join_flags (point->values[i], value);
      else if (!early || isnan (point->values[i]))
        point->values[i] = fmax (point->values[i], value);
    }

  if (gpu_monitor_get_throttling (self->monitor) != 0)
    {
      self->last_throttling = gpu_monitor_get_throttling (self->monitor);
      self->last_throttling_time = time;
    }
  self->reading_time = time;
  self->interval = self->monitor->interval;
  forget_before (self, point->time - self->duration);
}

static void
keep_event (GpuHistory *self, GpuEvent *event)
{
  double time = get_reading_time (self);

  /* These come so often that they would push the errors out. */
  if (gpu_event_get_kind (event) == GPU_EVENT_KIND_CLOCK_CHANGE)
    return;

  if (self->events->len == MAX_EVENTS)
    drop_first_event (self);
  g_ptr_array_add (self->events, g_object_ref (event));
  g_array_append_val (self->event_times, time);
}

static void
gpu_history_dispose (GObject *object)
{
  GpuHistory *self = GPU_HISTORY (object);

  if (self->monitor != NULL)
    g_signal_handlers_disconnect_by_data (self->monitor, self);
  G_OBJECT_CLASS (gpu_history_parent_class)->dispose (object);
}

static void
gpu_history_finalize (GObject *object)
{
  GpuHistory *self = GPU_HISTORY (object);

  g_clear_object (&self->monitor);
  g_array_unref (self->series);
  g_queue_clear_full (&self->points, g_free);
  g_ptr_array_unref (self->events);
  g_array_unref (self->event_times);
  G_OBJECT_CLASS (gpu_history_parent_class)->finalize (object);
}

static void
gpu_history_class_init (GpuHistoryClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = gpu_history_dispose;
  G_OBJECT_CLASS (klass)->finalize = gpu_history_finalize;
}

static void
gpu_history_init (GpuHistory *self)
{
  self->boot_time = g_get_real_time () / (double) G_USEC_PER_SEC - read_clock ();
  self->reading_time = self->last_throttling_time = NAN;
  self->series = g_array_new (FALSE, FALSE, sizeof (GpuSeries));
  self->events = g_ptr_array_new_with_free_func (g_object_unref);
  self->event_times = g_array_new (FALSE, FALSE, sizeof (double));

  add_series (self, "resting");
  for (const char *const *name = gpu_csv_usual_fields; *name != NULL; name++)
    if (is_number (*name))
      add_series (self, *name);
}

/**
 * gpu_history_new:
 * @monitor: the monitor whose readings to keep
 * @names: (nullable) (array zero-terminated=1): names of further readings that are numbers
 * @duration: for how many seconds a reading is kept
 *
 * Makes a history. Make it before you connect to the monitor's signals, so that it is up to date in
 * your handlers.
 *
 * It always keeps `state`, `resting`, `throttle-reasons`, `utilization`, `memory-used`,
 * `memory-total`, `temperature`, `power`, `power-limit` and `clock-hz`. A boolean, an enumeration
 * and flags are kept as their numbers.
 *
 * Returns: (transfer full): a new history, which has a reference to the monitor
 *
 * Since: 0.3
 */
GpuHistory *
gpu_history_new (GpuMonitor *monitor, const char *const *names, double duration)
{
  GpuHistory *self;

  g_return_val_if_fail (GPU_IS_MONITOR (monitor), NULL);
  g_return_val_if_fail (duration > 0 && isfinite (duration), NULL);

  self = g_object_new (GPU_TYPE_HISTORY, NULL);
  self->monitor = g_object_ref (monitor);
  self->duration = duration;
  for (; names != NULL && *names != NULL; names++)
    if (is_number (*names))
      add_series (self, *names);
    else
      g_critical ("A monitor has no reading “%s” that is a number", *names);

  g_signal_connect_swapped (monitor, "sampled", G_CALLBACK (keep_reading), self);
  g_signal_connect_swapped (monitor, "event", G_CALLBACK (keep_event), self);
  return self;
}

/**
 * gpu_history_get_now:
 * @self: a history
 *
 * Reads the history's clock.
 *
 * Returns: the time
 *
 * Since: 0.3
 */
double
gpu_history_get_now (GpuHistory *self)
{
  g_return_val_if_fail (GPU_IS_HISTORY (self), NAN);

  return self->boot_time + read_clock ();
}

/**
 * gpu_history_get_last_value:
 * @self: a history
 * @name: a reading's name
 *
 * Gets the last value that the reading had, however long ago that was.
 *
 * Returns: the value; NaN if it has had none, or is not kept
 *
 * Since: 0.3
 */
double
gpu_history_get_last_value (GpuHistory *self, const char *name)
{
  int index;

  g_return_val_if_fail (GPU_IS_HISTORY (self), NAN);

  index = gpu_history_find_series (self, name);
  return index >= 0 ? gpu_history_series_at (self, index)->last_value : NAN;
}

/**
 * gpu_history_get_last_time:
 * @self: a history
 * @name: a reading's name
 *
 * Gets the time of [method@Gpu.History.get_last_value]. For `state`, which each reading has, that
 * is the time of the last reading.
 *
 * Returns: the time, or NaN
 *
 * Since: 0.3
 */
double
gpu_history_get_last_time (GpuHistory *self, const char *name)
{
  int index;

  g_return_val_if_fail (GPU_IS_HISTORY (self), NAN);

  index = gpu_history_find_series (self, name);
  return index >= 0 ? gpu_history_series_at (self, index)->last_time : NAN;
}

/**
 * gpu_history_get_last_throttling:
 * @self: a history
 *
 * Gets the last result of [method@Gpu.Monitor.get_throttling] that had a reason, however long ago
 * that was.
 *
 * Returns: the reasons; none if the card was never seen to throttle
 *
 * Since: 0.3
 */
GpuThrottleReasons
gpu_history_get_last_throttling (GpuHistory *self)
{
  g_return_val_if_fail (GPU_IS_HISTORY (self), 0);

  return self->last_throttling;
}

/**
 * gpu_history_get_last_throttling_time:
 * @self: a history
 *
 * Gets the time of [method@Gpu.History.get_last_throttling].
 *
 * Returns: the time, or NaN
 *
 * Since: 0.3
 */
double
gpu_history_get_last_throttling_time (GpuHistory *self)
{
  g_return_val_if_fail (GPU_IS_HISTORY (self), NAN);

  return self->last_throttling_time;
}

/**
 * gpu_history_list_events:
 * @self: a history
 *
 * Lists the monitor's events, oldest first: the last 256 at most, and no changes of the clocks.
 *
 * Returns: (transfer container) (element-type GpuEvent): the events
 *
 * Since: 0.3
 */
GPtrArray *
gpu_history_list_events (GpuHistory *self)
{
  GPtrArray *events;

  g_return_val_if_fail (GPU_IS_HISTORY (self), NULL);

  events = g_ptr_array_new_full (self->events->len, g_object_unref);
  for (guint i = 0; i < self->events->len; i++)
    g_ptr_array_add (events, g_object_ref (self->events->pdata[i]));
  return events;
}

/**
 * gpu_history_list_event_times:
 * @self: a history
 * @n_times: (out): their number
 *
 * Lists, for each of [method@Gpu.History.list_events], the time of the reading that brought it.
 *
 * Returns: (array length=n_times) (transfer full): the times
 *
 * Since: 0.3
 */
double *
gpu_history_list_event_times (GpuHistory *self, gsize *n_times)
{
  *n_times = 0;
  g_return_val_if_fail (GPU_IS_HISTORY (self), NULL);

  *n_times = self->event_times->len;
  return g_memdup2 (self->event_times->data, *n_times * sizeof (double));
}
