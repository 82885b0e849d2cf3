#include "gpu-monitor-private.h"

#include "advice/gpu-rules-private.h"
#include "backends/gpu-backend-private.h"
#include "util/gpu-final-private.h"

/**
 * GpuMonitor:
 *
 * The live readings of one card.
 *
 * [method@Gpu.Monitor.sample] reads once, with no main loop.
 * [method@Gpu.Monitor.start] reads at each interval, without blocking. Either way a reading
 * that the card does not give is missing, which [iface@Gpu.Attributes] tells from zero. A rate
 * that needs two samples is missing from a started monitor's first reading.
 *
 * Readings come from the probe, a process of gpudev's own. A driver that crashes or hangs there
 * makes the card `lost`, with a [property@Gpu.Monitor:problem], until it answers again.
 *
 * A monitor only reads. It leaves a suspended card alone, and lets an idle one fall asleep.
 *
 * A monitor belongs to one thread at a time. Any thread may read its attributes, or drop the last
 * reference.
 */
G_DEFINE_TYPE_EXTENDED (GpuMonitor, gpu_monitor, G_TYPE_OBJECT, GPU_TYPE_FLAG_FINAL,
                        GPU_IMPLEMENT_ATTRIBUTES)

constexpr double MIN_INTERVAL = 0.001;
constexpr int MAX_INTERVAL = 86400;
#define DEFAULT_READINGS (GPU_READINGS_BASIC | GPU_READINGS_PROCESSES)

enum
{
  PROP_CARD = GPU_FIRST_OTHER_PROPERTY,
  PROP_INTERVAL,
  PROP_READINGS,
  PROP_FIELDS,
  PROP_ALLOW_SLEEP,
  PROP_PATIENT,
  PROP_RUNNING,
};

/* Among the fields, it stands for the readings that findings come from. */
#define FINDINGS "findings"

static GParamSpec *interval_pspec, *readings_pspec, *fields_pspec, *allow_sleep_pspec,
    *patient_pspec;
guint gpu_monitor_sampled_signal, gpu_monitor_event_signal;

/* The one place that decides what is read. */
static void
update_wants (GpuMonitor *self)
{
  GpuWants wants = gpu_wants_from_flags (
      self->fields != NULL ? self->readings & GPU_READINGS_WITHOUT_ROWS : self->readings);

  for (GStrv field = self->fields; field != NULL && *field != NULL; field++)
    if (g_str_equal (*field, FINDINGS))
      gpu_rules_add_wants (gpu_card_get_whole (self->card), &wants);
    else
      gpu_wants_add_row (&wants, gpu_table_lookup (&gpu_monitor_table, *field));
  wants.keeps_awake = !self->allow_sleep;
  wants.patient = self->patient;

  if (memcmp (&wants, &self->wants, sizeof wants) == 0)
    return;
  self->wants = wants;
  gpu_monitor_ask_anew (self, TRUE);
}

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
  else if (id == PROP_ALLOW_SLEEP)
    g_value_set_boolean (value, GPU_MONITOR (object)->allow_sleep);
  else if (id == PROP_PATIENT)
    g_value_set_boolean (value, GPU_MONITOR (object)->patient);
  else if (id == PROP_RUNNING)
    g_value_set_boolean (value, gpu_monitor_get_running (GPU_MONITOR (object)));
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
  else if (id == PROP_ALLOW_SLEEP)
    gpu_monitor_set_allow_sleep (GPU_MONITOR (object), g_value_get_boolean (value));
  else if (id == PROP_PATIENT)
    gpu_monitor_set_patient (GPU_MONITOR (object), g_value_get_boolean (value));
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
  g_strfreev (GPU_MONITOR (object)->fields);
  gpu_record_free (GPU_MONITOR (object)->target);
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
   * This and [property@Gpu.Monitor:fields] can be changed at any time: no event is lost, and no
   * rest ends. Events are collected at each reading, and not while a card rests.
   *
   * A program's monitors of one card share one start of the driver, and one read when their times
   * fall together. The profile and the traffic are renewed ten times a second at most, and cover
   * the time since any monitor of the card last read them.
   *
   * One reading holds 8 MiB of command lines, so those of thousands of processes are shortened.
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
   * The names of the readings to take, or none for those that [property@Gpu.Monitor:readings]
   * choose.
   *
   * The others are missing. Events, command lines, facts and instances still follow the flags. The
   * name `findings` stands for the readings that [method@Gpu.Monitor.list_findings] looks at.
   *
   * Since: 0.2
   */
  fields_pspec =
      g_param_spec_boxed ("fields", NULL, NULL, G_TYPE_STRV,
                          G_PARAM_READWRITE | G_PARAM_EXPLICIT_NOTIFY | G_PARAM_STATIC_STRINGS);
  g_object_class_install_property (object_class, PROP_FIELDS, fields_pspec);

  /**
   * GpuMonitor:allow-sleep:
   *
   * Whether an idle card may get a rest, in which it is not read, so that it can fall asleep. It
   * gets none while any monitor of it says no. No monitor ever wakes a card.
   *
   * The first rest comes after 3 s of idleness, or after 2 minutes if the card has never slept. It
   * lasts 1.5 times the card's `autosuspend_delay_ms`, plus 1 s; or 30 s if the driver does not
   * give that delay, as NVIDIA's does not. A program's monitors of the card share it.
   *
   * If the card stays awake, rests recur at multiples of a period of the monotonic clock, so that
   * all programs that use gpudev rest together. The period starts at four times a rest's length. It
   * doubles after each rest in which the card did not sleep, up to about an hour.
   *
   * The load of a card that can sleep is read even for a monitor that does not ask for it. A card
   * that was not able to sleep is looked at again after 10 s.
   *
   * During a rest, `memory-total`, `memory-reserved`, `system-memory-total`, `power-limit` and
   * `sleep-blocker` keep their values. Asking for the card's facts, its free memory or a snapshot
   * ends a rest.
   *
   * Since: 0.3
   */
  allow_sleep_pspec =
      g_param_spec_boolean ("allow-sleep", NULL, NULL, TRUE,
                            G_PARAM_READWRITE | G_PARAM_EXPLICIT_NOTIFY | G_PARAM_STATIC_STRINGS);
  g_object_class_install_property (object_class, PROP_ALLOW_SLEEP, allow_sleep_pspec);

  /**
   * GpuMonitor:patient:
   *
   * Whether a reading may take `GPUDEV_TIMEOUT` seconds, and not just five, before the card is
   * `lost`. After a driver's crash the card is also tried once more. This is for a verdict, on
   * which a card may be taken out of service.
   *
   * Since: 0.3
   */
  patient_pspec =
      g_param_spec_boolean ("patient", NULL, NULL, FALSE,
                            G_PARAM_READWRITE | G_PARAM_EXPLICIT_NOTIFY | G_PARAM_STATIC_STRINGS);
  g_object_class_install_property (object_class, PROP_PATIENT, patient_pspec);

  /**
   * GpuMonitor:running:
   *
   * Whether the monitor has been started, and not stopped.
   *
   * Since: 0.3
   */
  g_object_class_install_property (
      object_class, PROP_RUNNING,
      g_param_spec_boolean ("running", NULL, NULL, FALSE,
                            G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));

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
  self->allow_sleep = TRUE;
  self->wants = gpu_wants_from_flags (DEFAULT_READINGS);
  self->processes = gpu_listing_new (GPU_TYPE_PROCESS);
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

GpuMonitor *
gpu_monitor_new_for_once (GpuCard *card, GpuReadings readings)
{
  return g_object_new (GPU_TYPE_MONITOR, "card", card, "readings", readings, "allow-sleep", FALSE,
                       NULL);
}

GpuMonitor *
gpu_monitor_new_for_device (GpuCard *card, const GpuRecord *device)
{
  g_autoptr (GpuRecord) values = gpu_record_copy (device);
  GpuMonitor *self = g_object_new (GPU_TYPE_MONITOR, "card", card, NULL);
  GpuRecord *target =
      card != NULL ? gpu_card_make_target (card) : gpu_record_new (&gpu_target_table);

  if (card == NULL)
    {
      gpu_record_copy_cell (target, GPU_TARGET_ROW_VENDOR_ID, values, GPU_DEVICE_ROW_VENDOR_ID);
      gpu_record_copy_cell (target, GPU_TARGET_ROW_PCI_ADDRESS, values, GPU_DEVICE_ROW_PCI_ADDRESS);
    }

  /* Only a vendor's library divides a card. A whole one is read by the card's own station. */
  if (card == NULL
      || (target != NULL && gpu_record_has (target, GPU_TARGET_ROW_LIBRARY)
          && gpu_backend_is_instance (values, TRUE)))
    gpu_record_copy_cell (target, GPU_TARGET_ROW_UUID, values, GPU_DEVICE_ROW_UUID);
  self->target = target;
  return self;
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
  gpu_monitor_ask_anew (self, FALSE);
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
  update_wants (self);
  g_object_notify_by_pspec (G_OBJECT (self), readings_pspec);
}

/**
 * gpu_monitor_get_fields: (get-property fields)
 * @self: a monitor
 *
 * Gets the names of the readings to take.
 *
 * Returns: (nullable) (array zero-terminated=1) (transfer none): the names, or `NULL` for none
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
 * Names the readings to take from the next one on, or with no name leaves that to the flags.
 *
 * Since: 0.2
 */
void
gpu_monitor_set_fields (GpuMonitor *self, const char *const *fields)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) names = NULL;

  g_return_if_fail (GPU_IS_MONITOR (self));

  for (guint i = 0; fields != NULL && fields[i] != NULL; i++)
    {
      int row = gpu_table_lookup (&gpu_monitor_table, fields[i]);

      if (row < 0 && !g_str_equal (fields[i], FINDINGS))
        {
          g_critical ("A monitor has no attribute “%s”", fields[i]);
          return;
        }
      g_strv_builder_add (builder, row >= 0 ? gpu_monitor_table.rows[row].name : FINDINGS);
    }

  names = g_strv_builder_end (builder);
  if (g_strv_equal ((const char *const *) names, self->fields != NULL
                                                     ? gpu_monitor_get_fields (self)
                                                     : (const char *[]){ NULL }))
    return;

  g_strfreev (self->fields);
  self->fields = *names != NULL ? g_steal_pointer (&names) : NULL;
  update_wants (self);
  g_object_notify_by_pspec (G_OBJECT (self), fields_pspec);
}

/**
 * gpu_monitor_get_allow_sleep: (get-property allow-sleep)
 * @self: a monitor
 *
 * Gets whether an idle card may get a rest.
 *
 * Returns: `TRUE` if it may
 *
 * Since: 0.3
 */
gboolean
gpu_monitor_get_allow_sleep (GpuMonitor *self)
{
  g_return_val_if_fail (GPU_IS_MONITOR (self), TRUE);

  return self->allow_sleep;
}

/**
 * gpu_monitor_set_allow_sleep: (set-property allow-sleep)
 * @self: a monitor
 * @allow_sleep: whether an idle card may get a rest
 *
 * With `FALSE`, ends a rest, and has the card read for as long as it is awake.
 *
 * Since: 0.3
 */
void
gpu_monitor_set_allow_sleep (GpuMonitor *self, gboolean allow_sleep)
{
  g_return_if_fail (GPU_IS_MONITOR (self));

  if (self->allow_sleep == !!allow_sleep)
    return;

  self->allow_sleep = !!allow_sleep;
  update_wants (self);
  g_object_notify_by_pspec (G_OBJECT (self), allow_sleep_pspec);
}

/**
 * gpu_monitor_get_patient: (get-property patient)
 * @self: a monitor
 *
 * Gets whether a reading may take as long as a driver's start.
 *
 * Returns: `TRUE` if it may
 *
 * Since: 0.3
 */
gboolean
gpu_monitor_get_patient (GpuMonitor *self)
{
  g_return_val_if_fail (GPU_IS_MONITOR (self), FALSE);

  return self->patient;
}

/**
 * gpu_monitor_set_patient: (set-property patient)
 * @self: a monitor
 * @patient: whether a reading may take as long as a driver's start
 *
 * With `TRUE`, a slow card is `lost` only after `GPUDEV_TIMEOUT` seconds.
 *
 * Since: 0.3
 */
void
gpu_monitor_set_patient (GpuMonitor *self, gboolean patient)
{
  g_return_if_fail (GPU_IS_MONITOR (self));

  if (self->patient == !!patient)
    return;

  self->patient = !!patient;
  update_wants (self);
  g_object_notify_by_pspec (G_OBJECT (self), patient_pspec);
}
