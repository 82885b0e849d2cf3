#include "gpu-card-reader-private.h"

#include "gpu-owners-private.h"
#include "gpu-sleep-private.h"
#include "util/gpu-sysfs-private.h"

/* Starting a driver costs milliseconds, so one that failed is not tried again at each tick. */
#define RETRY_PERIOD (5 * G_TIME_SPAN_SECOND)

/* A driver that is bound again between two ticks may have other nodes, and says nothing. That can't
 * happen while a vendor's library holds the card. */
#define LOOK_PERIOD (2 * G_TIME_SPAN_SECOND)

/* Monitors that share a reader each see only some of its readings, so each has the latest events.
 */
#define MAX_EVENTS 64

struct _GpuCardReader
{
  const GpuRecord *target;
  const char *folder;
  GpuStartFunc on_start;
  gpointer data;

  GpuFoundCard *card; /* NULL while it is not there */
  gint64 look_time;
  char *uevent; /* as it was then */
  GpuSysfsFile uevent_file, status_file;

  GpuSourceSet *sources;
  GpuReading *failure; /* the last reading, if it had a problem */
  GpuSleepPolicy *policy;
  GpuRecord *fixed; /* those values of the last reading that stay during a rest */
  GpuReading *past; /* holds the latest events */
  GpuOwners *owners;
};

GpuCardReader *
gpu_card_reader_new (const GpuRecord *target, GpuStartFunc on_start, gpointer data)
{
  GpuCardReader *self = g_new0 (GpuCardReader, 1);

  self->target = target;
  self->folder = gpu_record_get_pointer (target, GPU_TARGET_ROW_FOLDER);
  self->on_start = on_start;
  self->data = data;
  self->uevent_file = GPU_SYSFS_FILE ("uevent");
  self->status_file = GPU_SYSFS_FILE ("power/runtime_status");
  self->policy = gpu_sleep_policy_new ();
  self->fixed = gpu_record_new (&gpu_monitor_table);
  self->past = gpu_reading_new (GPU_MONITOR_STATE_UNKNOWN);
  self->owners = gpu_owners_new ();
  return self;
}

static void
close_sources (GpuCardReader *self)
{
  g_clear_pointer (&self->sources, gpu_source_set_close);
  g_clear_pointer (&self->failure, gpu_reading_free);
}

void
gpu_card_reader_free (GpuCardReader *self)
{
  close_sources (self);
  g_clear_pointer (&self->card, gpu_found_card_free);
  gpu_sysfs_file_close (&self->uevent_file);
  gpu_sysfs_file_close (&self->status_file);
  gpu_sleep_policy_free (self->policy);
  gpu_record_free (self->fixed);
  gpu_reading_free (self->past);
  gpu_owners_free (self->owners);
  g_free (self->uevent);
  g_free (self);
}

/* For a device that has no card. */
static GpuFoundCard *
make_stand_in (const GpuRecord *target)
{
  GpuFoundCard *card = g_new0 (GpuFoundCard, 1);

  card->record = gpu_record_new (&gpu_card_table);
  gpu_record_copy_cell (card->record, GPU_CARD_ROW_VENDOR_ID, target, GPU_TARGET_ROW_VENDOR_ID);
  gpu_record_copy_cell (card->record, GPU_CARD_ROW_PCI_ADDRESS, target, GPU_TARGET_ROW_PCI_ADDRESS);
  return card;
}

/* Returns NULL if the card has gone, or another model has its place. */
static GpuFoundCard *
find_card (const GpuCardReader *self)
{
  g_autoptr (GpuFoundCard) card = NULL;
  g_autofree char *identity = NULL;

  if (self->folder == NULL)
    return make_stand_in (self->target);

  card = gpu_found_card_new (self->folder);
  if (card == NULL)
    return NULL;

  identity = gpu_found_card_identify (card->record);
  if (g_strcmp0 (identity, gpu_record_get_pointer (self->target, GPU_TARGET_ROW_IDENTITY)) != 0)
    return NULL;

  /* Each tick reads that for itself. */
  gpu_record_set_missing (card->record, GPU_CARD_ROW_POWER_STATE, GPU_CELL_MISSING, 0);
  return g_steal_pointer (&card);
}

/* Brings the card up to date. Returns whether it is there. */
static gboolean
look_at_card (GpuCardReader *self, gint64 now)
{
  char buffer[GPU_SYSFS_MAX];
  const char *uevent = gpu_sysfs_file_read (&self->uevent_file, self->folder, buffer);
  gboolean held = self->sources != NULL && gpu_record_has (self->target, GPU_TARGET_ROW_LIBRARY);
  g_autoptr (GpuFoundCard) card = NULL;

  if (self->card != NULL && uevent != NULL && g_strcmp0 (uevent, self->uevent) == 0
      && (held || now - self->look_time < LOOK_PERIOD))
    return TRUE;

  g_free (self->uevent);
  self->uevent = g_strdup (uevent);
  self->look_time = now;

  card = find_card (self);
  if (card == NULL || self->card == NULL || !gpu_record_equal (card->record, self->card->record))
    {
      close_sources (self);
      g_clear_pointer (&self->card, gpu_found_card_free);
      self->card = g_steal_pointer (&card);
    }
  return self->card != NULL;
}

static gboolean
is_suspended (GpuCardReader *self)
{
  GpuPowerState power = GPU_POWER_STATE_ACTIVE;
  char buffer[GPU_SYSFS_MAX];

  if (g_strcmp0 (gpu_sysfs_file_read (&self->status_file, self->folder, buffer), "active") != 0)
    gpu_pci_read_power_state (self->folder, &power);
  return power == GPU_POWER_STATE_SUSPENDED;
}

static void
leave_alone (GpuCardReader *self, GpuReading *reading, GpuMonitorState state)
{
  close_sources (self);
  gpu_sleep_policy_reset (self->policy);
  gpu_reading_fail (reading, state, NULL);
}

static int
compare_pids (gconstpointer a, gconstpointer b)
{
  guint32 first = ((const GpuProcessReading *) a)->key;
  guint32 second = ((const GpuProcessReading *) b)->key;

  return (first > second) - (first < second);
}

static void
read_sources (GpuCardReader *self, GpuReading *reading)
{
  if (self->failure != NULL && reading->started - self->failure->finished < RETRY_PERIOD)
    {
      gpu_reading_fail (reading, gpu_reading_get_state (self->failure),
                        gpu_record_copy (self->failure->problem));
      return;
    }

  if (self->sources == NULL)
    {
      self->on_start (TRUE, self->data);
      self->sources = gpu_source_set_open (self->card, reading);
      self->on_start (FALSE, self->data);
    }
  if (self->sources != NULL)
    gpu_source_set_read (self->sources, reading);
  g_array_sort (reading->processes, compare_pids);
  gpu_owners_fill_in (self->owners, reading);
  reading->finished = g_get_monotonic_time ();

  if (reading->problem != NULL)
    {
      close_sources (self);
      self->failure = gpu_reading_copy (reading);
    }
}

static void
copy_fixed_values (GpuRecord *to, const GpuRecord *from)
{
  static const guint rows[] = {
    GPU_MONITOR_ROW_MEMORY_TOTAL,
    GPU_MONITOR_ROW_MEMORY_RESERVED,
    GPU_MONITOR_ROW_SYSTEM_MEMORY_TOTAL,
    GPU_MONITOR_ROW_POWER_LIMIT,
  };

  for (guint i = 0; i < G_N_ELEMENTS (rows); i++)
    gpu_record_copy_cell (to, rows[i], from, rows[i]);
}

/* Only an idle card gets a rest, so the policy needs a load that the monitor may not ask for. */
static GpuReading *
read_load_for_policy (GpuCardReader *self, const GpuReading *reading)
{
  const GpuReadings loads = GPU_READINGS_BASIC | GPU_READINGS_PROCESSES;
  GpuReading *load;

  if (((reading->wanted & loads) == loads && reading->fields == NULL)
      || gpu_record_has (reading->record, GPU_MONITOR_ROW_UTILIZATION)
      || !gpu_sleep_policy_needs_load (self->policy, self->card, reading->finished))
    return NULL;

  load = gpu_reading_new (GPU_MONITOR_STATE_UNSUPPORTED);
  load->wanted = loads;
  gpu_source_set_read (self->sources, load);
  load->finished = g_get_monotonic_time ();
  return load;
}

static void
consult_policy (GpuCardReader *self, const GpuReading *reading)
{
  g_autoptr (GpuReading) load = read_load_for_policy (self, reading);

  if (gpu_sleep_policy_note_reading (self->policy, self->card, load ?: reading, reading->finished))
    close_sources (self);
}

static void
read_awake_card (GpuCardReader *self, GpuReading *reading)
{
  gboolean resting = gpu_sleep_policy_is_resting (self->policy, self->card, reading->started);

  if (resting)
    {
      close_sources (self);
      copy_fixed_values (reading->record, self->fixed);
      gpu_reading_set_state (reading, GPU_MONITOR_STATE_ACTIVE);
    }
  else
    {
      read_sources (self, reading);
      copy_fixed_values (self->fixed, reading->record);
    }
  gpu_record_set_uint (reading->record, GPU_MONITOR_ROW_RESTING, resting);
  if (resting || gpu_reading_get_state (reading) == GPU_MONITOR_STATE_LOST)
    return;

  /* What was read of a card while it was unplugged can't be trusted. */
  if (!look_at_card (self, reading->started))
    leave_alone (self, reading, GPU_MONITOR_STATE_LOST);
  else if (gpu_reading_get_state (reading) == GPU_MONITOR_STATE_ACTIVE && self->sources != NULL)
    consult_policy (self, reading);
}

static void
read_driver_facts (GpuCardReader *self, GpuReading *reading)
{
  self->on_start (TRUE, self->data);
  gpu_sources_read_driver_facts (self->card, reading);
  self->on_start (FALSE, self->data);
}

static void
add_past_events (GpuCardReader *self, GpuReading *reading)
{
  GArray *past = self->past->events;

  gpu_reading_copy_events (self->past, reading);
  if (past->len > MAX_EVENTS)
    g_array_remove_range (past, 0, past->len - MAX_EVENTS);
  g_array_set_size (reading->events, 0);
  gpu_reading_copy_events (reading, self->past);
}

GpuReading *
gpu_card_reader_read (GpuCardReader *self, const char **library)
{
  g_autoptr (GpuReading) reading = gpu_reading_new (GPU_MONITOR_STATE_UNSUPPORTED);
  guint failures = gpu_sysfs_count_failures ();
  gboolean present = look_at_card (self, reading->started);
  gboolean suspended = present && is_suspended (self);

  reading->wanted = gpu_record_get_uint (self->target, GPU_TARGET_ROW_READINGS);
  reading->fields = gpu_record_get_pointer (self->target, GPU_TARGET_ROW_FIELDS);
  *library = present ? gpu_sources_get_library (self->card) : NULL;
  if (gpu_sysfs_count_failures () != failures)
    {
      /* The card may be asleep, so it must not be read. */
      self->look_time = reading->started - LOOK_PERIOD;
      return gpu_reading_new_lost (gpu_problem_record_new (
          0, self->folder, GPU_PROBLEM_CODE_FAILED,
          "%s could not be read, since no descriptor is left. Raise the limit on open files.",
          self->folder));
    }

  if (!present)
    leave_alone (self, reading, GPU_MONITOR_STATE_LOST);
  else if (suspended)
    leave_alone (self, reading, GPU_MONITOR_STATE_SUSPENDED);
  else if (g_strcmp0 (*library, gpu_record_get_pointer (self->target, GPU_TARGET_ROW_LIBRARY)) != 0)
    return NULL;
  else if (gpu_record_get_uint (self->target, GPU_TARGET_ROW_MEMORY_ONLY))
    gpu_sources_read_memory (self->card, gpu_record_get_pointer (self->target, GPU_TARGET_ROW_UUID),
                             reading);
  else if (gpu_record_get_uint (self->target, GPU_TARGET_ROW_FACTS_ONLY))
    read_driver_facts (self, reading);
  else
    read_awake_card (self, reading);

  add_past_events (self, reading);
  reading->finished = g_get_monotonic_time ();
  return g_steal_pointer (&reading);
}
