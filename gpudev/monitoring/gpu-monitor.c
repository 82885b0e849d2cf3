#include "gpu-monitor-private.h"

/**
 * GpuMonitor:
 *
 * The live readings of one card.
 *
 * [method@Gpu.Monitor.sample] reads once, with no main loop.
 * [method@Gpu.Monitor.start] reads at each interval, without blocking. Either way a reading
 * that the card does not give is missing, which [iface@Gpu.Attributes] tells from zero, and a rate
 * that needs two readings is missing from the first.
 *
 * Readings come from the probe, a process of gpudev's own. A driver that crashes or hangs there
 * makes the card `lost`, with a [property@Gpu.Monitor:problem], until it answers again.
 *
 * A monitor only reads. It leaves a suspended card alone, and lets an idle one fall asleep.
 *
 * A monitor belongs to one thread at a time. Any thread may read its attributes, or drop the last
 * reference.
 */
G_DEFINE_FINAL_TYPE_WITH_CODE (GpuMonitor, gpu_monitor, G_TYPE_OBJECT, GPU_IMPLEMENT_ATTRIBUTES)

#define MIN_INTERVAL 0.001
#define MAX_INTERVAL 86400
#define DEFAULT_READINGS (GPU_READINGS_BASIC | GPU_READINGS_PROCESSES)

enum
{
  PROP_CARD = GPU_FIRST_OTHER_PROPERTY,
  PROP_INTERVAL,
  PROP_READINGS,
  PROP_FIELDS,
};

static GParamSpec *interval_pspec, *readings_pspec, *fields_pspec;
guint gpu_monitor_sampled_signal, gpu_monitor_event_signal;

static void
set_card (GpuMonitor *self, GpuCard *card)
{
  if (card == NULL)
    return;

  self->card = g_object_ref (card);
  gpu_record_take (gpu_record_of (self), GPU_MONITOR_ROW_ID, g_strdup (gpu_card_get_id (card)));
  gpu_record_take (gpu_record_of (self), GPU_MONITOR_ROW_NAME, g_strdup (gpu_card_get_name (card)));
}

static void
gpu_monitor_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  if (id == PROP_CARD)
    g_value_set_object (value, GPU_MONITOR (object)->card);
  else if (id == PROP_INTERVAL)
    g_value_set_double (value, GPU_MONITOR (object)->interval);
  else if (id == PROP_READINGS)
    g_value_set_flags (value, GPU_MONITOR (object)->readings);
  else if (id == PROP_FIELDS)
    g_value_set_boxed (value, GPU_MONITOR (object)->fields);
  else
    gpu_record_object_get_property (object, id, value, pspec);
}

static void
gpu_monitor_set_property (GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  if (id == PROP_CARD)
    set_card (GPU_MONITOR (object), g_value_get_object (value));
  else if (id == PROP_READINGS)
    gpu_monitor_set_readings (GPU_MONITOR (object), g_value_get_flags (value));
  else if (id == PROP_FIELDS)
    gpu_monitor_set_fields (GPU_MONITOR (object), g_value_get_boxed (value));
  else
    gpu_monitor_set_interval (GPU_MONITOR (object), g_value_get_double (value));
}

static void
gpu_monitor_dispose (GObject *object)
{
  if (gpu_monitor_stop_from_any_thread (GPU_MONITOR (object)))
    G_OBJECT_CLASS (gpu_monitor_parent_class)->dispose (object);
}

static void
gpu_monitor_finalize (GObject *object)
{
  g_clear_object (&GPU_MONITOR (object)->card);
  g_array_unref (GPU_MONITOR (object)->keys);
  g_strfreev (GPU_MONITOR (object)->fields);
  gpu_record_object_finalize (object);
}

static void
gpu_monitor_class_init (GpuMonitorClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  gpu_record_class_install (object_class, &gpu_monitor_table);
  object_class->get_property = gpu_monitor_get_property;
  object_class->set_property = gpu_monitor_set_property;
  object_class->dispose = gpu_monitor_dispose;
  object_class->finalize = gpu_monitor_finalize;

  /**
   * GpuMonitor:card:
   *
   * The card that is read.
   */
  g_object_class_install_property (
      object_class, PROP_CARD,
      g_param_spec_object ("card", NULL, NULL, GPU_TYPE_CARD,
                           G_PARAM_READWRITE | G_PARAM_CONSTRUCT_ONLY | G_PARAM_STATIC_STRINGS));

  /**
   * GpuMonitor:interval:
   *
   * The seconds between two readings of a started monitor, from 0.001 to 86400. It is 1 at first.
   */
  interval_pspec =
      g_param_spec_double ("interval", NULL, NULL, MIN_INTERVAL, MAX_INTERVAL, 1,
                           G_PARAM_READWRITE | G_PARAM_EXPLICIT_NOTIFY | G_PARAM_STATIC_STRINGS);
  g_object_class_install_property (object_class, PROP_INTERVAL, interval_pspec);

  /**
   * GpuMonitor:readings:
   *
   * What is read. It is `basic` and `processes` at first.
   *
   * Since: 0.2
   */
  readings_pspec =
      g_param_spec_flags ("readings", NULL, NULL, GPU_TYPE_READINGS, DEFAULT_READINGS,
                          G_PARAM_READWRITE | G_PARAM_EXPLICIT_NOTIFY | G_PARAM_STATIC_STRINGS);
  g_object_class_install_property (object_class, PROP_READINGS, readings_pspec);

  /**
   * GpuMonitor:fields:
   *
   * The names of the only readings that are needed, or none for all that
   * [property@Gpu.Monitor:readings] choose.
   *
   * Where each reading costs a call of the driver, as with NVML, the others are not read and are
   * missing. That makes a first reading some milliseconds sooner. The name `findings` stands for
   * the readings that [method@Gpu.Monitor.list_findings] looks at.
   *
   * Since: 0.2
   */
  fields_pspec =
      g_param_spec_boxed ("fields", NULL, NULL, G_TYPE_STRV,
                          G_PARAM_READWRITE | G_PARAM_EXPLICIT_NOTIFY | G_PARAM_STATIC_STRINGS);
  g_object_class_install_property (object_class, PROP_FIELDS, fields_pspec);

  /**
   * GpuMonitor::event:
   * @self: the monitor
   * @event: what happened
   *
   * Emitted, before [signal@Gpu.Monitor::sampled], for each event since the reading before. It
   * needs `events` or `clock-events` in [property@Gpu.Monitor:readings]. Of more than 64 events
   * between two readings, the oldest are lost.
   *
   * Since: 0.2
   */
  gpu_monitor_event_signal = g_signal_new ("event", GPU_TYPE_MONITOR, G_SIGNAL_RUN_LAST, 0, NULL,
                                           NULL, NULL, G_TYPE_NONE, 1, GPU_TYPE_EVENT);

  /**
   * GpuMonitor::sampled:
   *
   * Emitted after each reading, changed or not, when the properties and processes are up to date.
   */
  gpu_monitor_sampled_signal = g_signal_new ("sampled", GPU_TYPE_MONITOR, G_SIGNAL_RUN_LAST, 0,
                                             NULL, NULL, NULL, G_TYPE_NONE, 0);
}

static void
gpu_monitor_init (GpuMonitor *self)
{
  self->interval = 1;
  self->readings = DEFAULT_READINGS;
  self->processes = gpu_listing_new (GPU_TYPE_PROCESS);
  self->keys = g_array_new (FALSE, FALSE, sizeof (guint64));
  gpu_record_object_take (self, gpu_record_new (&gpu_monitor_table));
  gpu_record_take (gpu_record_of (self), GPU_MONITOR_ROW_PROCESSES, self->processes);
}

/**
 * gpu_monitor_new:
 * @card: the card to read
 *
 * Makes a monitor. It has no readings until it samples or starts.
 *
 * Returns: (transfer full): a new monitor
 */
GpuMonitor *
gpu_monitor_new (GpuCard *card)
{
  g_return_val_if_fail (GPU_IS_CARD (card), NULL);

  return g_object_new (GPU_TYPE_MONITOR, "card", card, NULL);
}

/**
 * gpu_monitor_get_card: (get-property card)
 * @self: a monitor
 *
 * Gets the card that is read.
 *
 * Returns: (transfer none): the card
 */
GpuCard *
gpu_monitor_get_card (GpuMonitor *self)
{
  g_return_val_if_fail (GPU_IS_MONITOR (self), NULL);

  return self->card;
}

/**
 * gpu_monitor_list_processes:
 * @self: a monitor
 *
 * Lists [property@Gpu.Monitor:processes] as an array, which every binding can iterate. Safe from
 * any thread.
 *
 * Returns: (transfer container) (element-type GpuProcess): the processes
 *
 * Since: 0.2
 */
GPtrArray *
gpu_monitor_list_processes (GpuMonitor *self)
{
  g_return_val_if_fail (GPU_IS_MONITOR (self), NULL);

  return gpu_listing_dup_items (self->processes);
}

/**
 * gpu_monitor_get_interval: (get-property interval)
 * @self: a monitor
 *
 * Gets the time between two readings.
 *
 * Returns: the interval in seconds
 */
double
gpu_monitor_get_interval (GpuMonitor *self)
{
  g_return_val_if_fail (GPU_IS_MONITOR (self), NAN);

  return self->interval;
}

/**
 * gpu_monitor_set_interval: (set-property interval)
 * @self: a monitor
 * @interval: seconds, from 0.001 to 86400
 *
 * Sets the time between two readings, also while the monitor runs.
 */
void
gpu_monitor_set_interval (GpuMonitor *self, double interval)
{
  g_return_if_fail (GPU_IS_MONITOR (self));
  g_return_if_fail (interval >= MIN_INTERVAL && interval <= MAX_INTERVAL);

  if (self->interval == interval)
    return;

  self->interval = interval;
  gpu_monitor_reschedule (self);
  g_object_notify_by_pspec (G_OBJECT (self), interval_pspec);
}

/**
 * gpu_monitor_get_readings: (get-property readings)
 * @self: a monitor
 *
 * Gets what is read.
 *
 * Returns: the flags
 *
 * Since: 0.2
 */
GpuReadings
gpu_monitor_get_readings (GpuMonitor *self)
{
  g_return_val_if_fail (GPU_IS_MONITOR (self), 0);

  return self->readings;
}

/**
 * gpu_monitor_set_readings: (set-property readings)
 * @self: a monitor
 * @readings: what to read
 *
 * Chooses what is read from the next reading on. A monitor that runs takes that at once.
 *
 * Since: 0.2
 */
void
gpu_monitor_set_readings (GpuMonitor *self, GpuReadings readings)
{
  g_return_if_fail (GPU_IS_MONITOR (self));
  g_return_if_fail ((readings & ~G_PARAM_SPEC_FLAGS (readings_pspec)->flags_class->mask) == 0);

  if (self->readings == readings)
    return;

  self->readings = readings;
  gpu_monitor_reconnect (self);
  g_object_notify_by_pspec (G_OBJECT (self), readings_pspec);
}

/**
 * gpu_monitor_get_fields: (get-property fields)
 * @self: a monitor
 *
 * Gets the names of the only readings that are needed.
 *
 * Returns: (nullable) (array zero-terminated=1) (transfer none): the names, or `NULL` for all
 *
 * Since: 0.2
 */
const char *const *
gpu_monitor_get_fields (GpuMonitor *self)
{
  g_return_val_if_fail (GPU_IS_MONITOR (self), NULL);

  return (const char *const *) self->fields;
}

/**
 * gpu_monitor_set_fields: (set-property fields)
 * @self: a monitor
 * @fields: (nullable) (array zero-terminated=1): names of the monitor's attributes, or `findings`
 *
 * Names the only readings that are needed from the next reading on, or with no name asks for all.
 *
 * Since: 0.2
 */
void
gpu_monitor_set_fields (GpuMonitor *self, const char *const *fields)
{
  g_autoptr (GStrvBuilder) names = g_strv_builder_new ();

  g_return_if_fail (GPU_IS_MONITOR (self));

  for (guint i = 0; fields != NULL && fields[i] != NULL; i++)
    {
      int row = gpu_table_lookup (&gpu_monitor_table, fields[i]);

      if (g_str_equal (fields[i], "findings"))
        gpu_findings_add_fields (names);
      else if (row >= 0)
        g_strv_builder_add (names, gpu_monitor_table.rows[row].name);
      else
        {
          g_critical ("A monitor has no attribute “%s”", fields[i]);
          return;
        }
    }

  g_strfreev (self->fields);
  self->fields = fields != NULL && *fields != NULL ? g_strv_builder_end (names) : NULL;
  gpu_monitor_reconnect (self);
  g_object_notify_by_pspec (G_OBJECT (self), fields_pspec);
}
