#include "gpu-card-reader-private.h"

#include "gpu-host-memory-private.h"
#include "gpu-owners-private.h"
#include "gpu-sleep-private.h"
#include "util/gpu-sysfs-private.h"

/* Starting a driver costs milliseconds, so one that failed is not tried again at each tick. */
constexpr GTimeSpan RETRY_PERIOD = 5 * G_TIME_SPAN_SECOND;

/* A driver that is bound again between two ticks may have other nodes, and says nothing. That can't
 * happen while a vendor's library holds the card. */
constexpr GTimeSpan LOOK_PERIOD = 2 * G_TIME_SPAN_SECOND;

static const guint fixed_rows[] = {
  GPU_MONITOR_ROW_MEMORY_TOTAL,
  GPU_MONITOR_ROW_MEMORY_RESERVED,
  GPU_MONITOR_ROW_SYSTEM_MEMORY_TOTAL,
  GPU_MONITOR_ROW_POWER_LIMIT,
};

/* Monitors that share a reader each see only some of its readings, so each has the latest events:
 * this many for each flag, so that changes of the clocks push out no error. */
constexpr int MAX_EVENTS = 64;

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
  GpuRecord *fixed; /* those values of the last reading that stay in a rest or in sleep */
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
  gpu_record_copy_cell (card->record, GPU_CARD_ROW_UUID, target, GPU_TARGET_ROW_UUID);
  gpu_record_copy_cell (card->record, GPU_CARD_ROW_KERNEL_DRIVER, target, GPU_TARGET_ROW_DRIVER);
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

  gpu_record_copy_cell (card->record, GPU_CARD_ROW_UUID, self->target, GPU_TARGET_ROW_UUID);

  /* Each tick reads that for itself. */
  gpu_record_set_missing (card->record, GPU_CARD_ROW_POWER_STATE, GPU_CELL_MISSING, 0);
  return g_steal_pointer (&card);
}

/* A vendor's library tells of a card's loss itself. */
static gboolean
is_held (const GpuCardReader *self)
{
  return self->sources != NULL && gpu_record_has (self->target, GPU_TARGET_ROW_LIBRARY);
}

/* Brings the card up to date. Returns whether it is there. */
static gboolean
look_at_card (GpuCardReader *self, gint64 now)
{
  char buffer[GPU_SYSFS_MAX];
  const char *uevent = gpu_sysfs_file_read (&self->uevent_file, self->folder, buffer);
  g_autoptr (GpuFoundCard) card = NULL;

  if (self->card != NULL && uevent != NULL && g_strcmp0 (uevent, self->uevent) == 0
      && (is_held (self) || now - self->look_time < LOOK_PERIOD))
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
  guint32 first = ((const GpuEntry *) a)->key;
  guint32 second = ((const GpuEntry *) b)->key;

  return (first > second) - (first < second);
}

static void
finish_processes (GpuCardReader *self, GpuReading *reading)
{
  g_array_sort (reading->processes, compare_pids);
  if (gpu_reading_wants (reading, GPU_MONITOR_ROW_PROCESSES))
    gpu_owners_fill_in (self->owners, reading);
}

/* Facts take a driver some 10 ms, and whether a card is divided hardly any time. */
static gboolean
wants_facts (GpuCardReader *self, GpuReadings flags)
{
  return (flags & GPU_READINGS_FACTS)
         || ((flags & GPU_READINGS_INSTANCES) && gpu_source_set_is_divided (self->sources));
}

static void
read_facts (GpuCardReader *self, GpuReading *reading)
{
  reading->facts = gpu_record_copy (self->card->record);
  self->on_start (TRUE, self->data);
  gpu_source_set_read_facts (self->sources, reading->facts);
  gpu_source_set_read_parts (self->sources, reading);

  /* A card that slept when it was listed has no link yet. */
  if (gpu_record_has (reading->facts, GPU_CARD_ROW_PCI_ADDRESS))
    gpu_found_card_read_link (&(GpuFoundCard){ reading->facts, self->card->folder });
  self->on_start (FALSE, self->data);
}

static void
read_sources (GpuCardReader *self, GpuReading *reading)
{
  if (self->failure != NULL && reading->started - self->failure->finished < RETRY_PERIOD)
    {
      gpu_reading_fail (reading, gpu_reading_get_state (self->failure),
                        gpu_record_copy (self->failure->problem));
      gpu_record_copy_cell (reading->record, GPU_MONITOR_ROW_RECOVERY_ACTION, self->failure->record,
                            GPU_MONITOR_ROW_RECOVERY_ACTION);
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
  gpu_host_memory_fill_in (self->card, reading);
  if (reading->problem == NULL && wants_facts (self, reading->wants.flags))
    read_facts (self, reading);

  finish_processes (self, reading);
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
  for (guint i = 0; i < G_N_ELEMENTS (fixed_rows); i++)
    if (gpu_record_has (from, fixed_rows[i]))
      gpu_record_copy_cell (to, fixed_rows[i], from, fixed_rows[i]);
}

/* Only an idle card gets a rest, whether or not a monitor asks what it is doing. */
static void
add_wants_of_policy (GpuWants *wants)
{
  gpu_wants_add_row (wants, GPU_MONITOR_ROW_UTILIZATION);
  gpu_wants_add_row (wants, GPU_MONITOR_ROW_VIDEO_UTILIZATION);
  gpu_wants_add_row (wants, GPU_MONITOR_ROW_PROCESSES_COMPLETE);
  for (guint i = 0; i < G_N_ELEMENTS (fixed_rows); i++)
    gpu_wants_add_row (wants, fixed_rows[i]);
}

static void
read_awake_card (GpuCardReader *self, GpuReading *reading)
{
  gboolean may_rest = !reading->wants.keeps_awake;
  gboolean resting;

  if (!may_rest)
    gpu_sleep_policy_reset (self->policy);
  resting = gpu_sleep_policy_is_resting (self->policy, self->card, reading->started);

  if (resting)
    {
      close_sources (self);
      copy_fixed_values (reading->record, self->fixed);
      gpu_reading_set_state (reading, GPU_MONITOR_STATE_ACTIVE);
    }
  else
    {
      may_rest = may_rest && gpu_sleep_policy_may_rest (self->policy, self->card, reading->started);
      if (may_rest)
        add_wants_of_policy (&reading->wants);
      read_sources (self, reading);
      gpu_sources_read_log (self->card, reading);
      copy_fixed_values (self->fixed, reading->record);
    }
  gpu_record_set_uint (reading->record, GPU_MONITOR_ROW_RESTING, resting);
  if (gpu_reading_get_state (reading) == GPU_MONITOR_STATE_ACTIVE)
    gpu_sleep_policy_explain (self->policy, self->card, reading);
  if (resting)
    finish_processes (self, reading);
  if (resting || gpu_reading_get_state (reading) == GPU_MONITOR_STATE_LOST)
    return;

  /* What was read of a card while it was unplugged can't be trusted. */
  if (!is_held (self) && !look_at_card (self, reading->started))
    leave_alone (self, reading, GPU_MONITOR_STATE_LOST);
  /* amdgpu refuses each sensor of a card that has just fallen asleep. */
  else if (reading->record->cells[GPU_MONITOR_ROW_UTILIZATION].state == GPU_CELL_REFUSED
           && is_suspended (self))
    leave_alone (self, reading, GPU_MONITOR_STATE_SUSPENDED);
  else if (may_rest && gpu_reading_get_state (reading) == GPU_MONITOR_STATE_ACTIVE
           && self->sources != NULL
           && gpu_sleep_policy_note_reading (self->policy, self->card, reading, reading->finished))
    close_sources (self);
}

static void
add_past_events (GpuCardReader *self, GpuReading *reading)
{
  GArray *past = self->past->events;
  guint counts[2] = {};

  gpu_entries_copy (self->past->events, reading->events);
  for (guint i = past->len; i-- > 0;)
    if (++counts[gpu_entry_get_flag (gpu_entry_at (past, i)) == GPU_READINGS_EVENTS] > MAX_EVENTS)
      g_array_remove_index (past, i);
  g_array_set_size (reading->events, 0);
  gpu_entries_copy (reading->events, self->past->events);
}

GpuReading *
gpu_card_reader_read (GpuCardReader *self, const GpuWants *wants, const char **library)
{
  g_autoptr (GpuReading) reading = gpu_reading_new (GPU_MONITOR_STATE_UNSUPPORTED);
  guint failures = gpu_sysfs_count_failures ();
  gboolean present = look_at_card (self, reading->started);
  gboolean suspended = present && is_suspended (self);

  reading->wants = *wants;
  *library = present ? gpu_sources_get_library (self->card) : NULL;
  if (gpu_sysfs_count_failures () != failures)
    {
      /* The card may be asleep, so it must not be read. */
      self->look_time = reading->started - LOOK_PERIOD;
      return gpu_reading_new_lost (gpu_problem_record_own (gpu_problem_record_new (
          0, self->folder, GPU_PROBLEM_CODE_FAILED,
          "%s could not be read, since no descriptor is left. Raise the limit on open files.",
          self->folder)));
    }

  if (!present)
    leave_alone (self, reading, GPU_MONITOR_STATE_LOST);
  else if (suspended)
    leave_alone (self, reading, GPU_MONITOR_STATE_SUSPENDED);
  else if (g_strcmp0 (*library, gpu_record_get_pointer (self->target, GPU_TARGET_ROW_LIBRARY)) != 0)
    return NULL;

  else
    read_awake_card (self, reading);

  if (suspended)
    copy_fixed_values (reading->record, self->fixed);
  add_past_events (self, reading);
  reading->finished = g_get_monotonic_time ();
  return g_steal_pointer (&reading);
}
