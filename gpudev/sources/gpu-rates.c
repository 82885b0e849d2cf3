#include "gpu-rates-private.h"

#include "util/gpu-proc-private.h"

/* A counter and its clock are not read at one instant, so a share may be a little over 1. */
constexpr double MAX_PLAUSIBLE_SHARE = 1.25;
constexpr int MAX_PLAUSIBLE_WATTS = 5000;

/* A card that sleeps between frames is often found asleep, so counters outlive a sleep. After a
 * longer one, a rate would say little about the present. */
constexpr GTimeSpan MAX_SLEEP = 10 * G_TIME_SPAN_SECOND;

/* In a sandbox, the most work that may have been hidden from a card's load. */
constexpr double MAX_HIDDEN_SHARE = 0.02;

/* An engine's own clock, at a time of the monotonic one. */
typedef struct
{
  guint64 cycles;
  gint64 time;
} Sighting;

struct _GpuRates
{
  GHashTable *counters;  /* the last ones, as a set */
  gint64 time;           /* when those were read, or 0 */
  gboolean listed;       /* whether the clients were listed then */
  GHashTable *sightings; /* the last of each engine that counts cycles, by its channel */
  gboolean sandboxed;    /* whether even the user's own programs are out of sight */
};

/* How busy one engine was, for a process or, with a pid of 0, for the card. */
typedef struct
{
  guint32 pid;
  guint32 channel;
  GpuWork work;
  double share;
} Load;

/* What one reading's counters come to. Shares are from 0 to 1, and NaN where they are unknown. */
typedef struct
{
  double watts;
  double busy[GPU_N_WORKS]; /* by the card's own counters */
  double by_clients[GPU_N_WORKS];
  gboolean counted[GPU_N_WORKS]; /* whether that is all the work of its sort */
  gboolean unrated[GPU_N_WORKS]; /* whether a client did some of it that has no rate */
  guint64 n_clients;
  double powered; /* the share of time that the chip was on */
  GHashTable *loads;
} Tally;

static const guint card_rows[GPU_N_WORKS] = {
  [GPU_WORK_GPU] = GPU_MONITOR_ROW_UTILIZATION,
  [GPU_WORK_VIDEO] = GPU_MONITOR_ROW_VIDEO_UTILIZATION,
  [GPU_WORK_ENCODER] = GPU_MONITOR_ROW_ENCODER_UTILIZATION,
  [GPU_WORK_DECODER] = GPU_MONITOR_ROW_DECODER_UTILIZATION,
};

static const guint process_rows[GPU_N_WORKS] = {
  [GPU_WORK_GPU] = GPU_PROCESS_ROW_UTILIZATION,
  [GPU_WORK_VIDEO] = GPU_PROCESS_ROW_VIDEO_UTILIZATION,
  [GPU_WORK_ENCODER] = GPU_PROCESS_ROW_ENCODER_UTILIZATION,
  [GPU_WORK_DECODER] = GPU_PROCESS_ROW_DECODER_UTILIZATION,
};

static guint
hash_counter (gconstpointer data)
{
  const GpuCounter *counter = data;

  return g_int64_hash (&counter->client) * 31 + counter->channel + counter->kind;
}

static gboolean
is_same_counter (gconstpointer a, gconstpointer b)
{
  const GpuCounter *first = a, *second = b;

  return first->kind == second->kind && first->client == second->client
         && first->channel == second->channel;
}

static guint
hash_load (gconstpointer data)
{
  return ((const Load *) data)->pid * 31 + ((const Load *) data)->channel;
}

static gboolean
is_same_load (gconstpointer a, gconstpointer b)
{
  const Load *first = a, *second = b;

  return first->pid == second->pid && first->channel == second->channel;
}

GpuRates *
gpu_rates_new (void)
{
  GpuRates *self = g_new0 (GpuRates, 1);

  self->counters = g_hash_table_new_full (hash_counter, is_same_counter, g_free, NULL);
  self->sightings = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  self->sandboxed = !gpu_proc_in_first_namespace ();
  return self;
}

void
gpu_rates_free (GpuRates *self)
{
  g_hash_table_unref (self->counters);
  g_hash_table_unref (self->sightings);
  g_free (self);
}

/* By how much the counter grew for each step of its clock. One that went down was reset. */
static double
find_rate (const GpuRates *self, const GpuCounter *now)
{
  const GpuCounter *old = g_hash_table_lookup (self->counters, now);

  if (old == NULL || now->clock <= old->clock || now->value < old->value)
    return NAN;
  return (double) (now->value - old->value) / (double) (now->clock - old->clock) / now->capacity;
}

/* How far the counter's clock has moved since the last reading. */
static double
find_span (const GpuRates *self, const GpuCounter *counter, gint64 now)
{
  const Sighting *last = g_hash_table_lookup (self->sightings, GUINT_TO_POINTER (counter->channel));

  if (counter->kind == GPU_COUNTER_CLIENT_TIME)
    return (double) counter->clock - (double) self->time * 1000;
  if (last == NULL || counter->clock <= last->cycles || now <= last->time)
    return NAN;
  return (double) (counter->clock - last->cycles) * (double) (now - self->time)
         / (double) (now - last->time);
}

static double
find_clients_share (const GpuRates *self, GpuCounter *counter, gint64 now)
{
  const GpuCounter *old = g_hash_table_lookup (self->counters, counter);
  double share;

  if (old != NULL)
    {
      /* The kernel lets a client's counter step back for a while. */
      counter->value = MAX (counter->value, old->value);
      return find_rate (self, counter);
    }
  if (!self->listed)
    return NAN;
  if (counter->value == 0)
    return 0;

  /* A client that has come since, or an engine that it had not used, counts from 0. If that makes
   * no sense, the client was there all along, and out of sight. */
  share = (double) counter->value / find_span (self, counter, now) / counter->capacity;
  return share >= 0 && share <= MAX_PLAUSIBLE_SHARE ? share : NAN;
}

static void
add_load (Tally *tally, guint32 pid, const GpuCounter *counter, double share)
{
  Load key = { pid, counter->channel, counter->work, 0 };
  Load *load = g_hash_table_lookup (tally->loads, &key);

  if (load == NULL)
    g_hash_table_add (tally->loads, load = g_memdup2 (&key, sizeof key));
  load->share += share;
}

static void
tally_client (const GpuRates *self, GpuCounter *counter, gint64 now, Tally *tally)
{
  double share = find_clients_share (self, counter, now);

  if (isnan (share))
    {
      tally->unrated[counter->work] = TRUE;
      return;
    }

  add_load (tally, 0, counter, share);
  if (counter->pid != 0)
    add_load (tally, counter->pid, counter, share);
}

static gboolean
has_earlier (const GpuRates *self, const GpuCounter *counter)
{
  return counter->kind >= GPU_COUNTER_CLIENT_TIME ? self->listed
                                                  : g_hash_table_contains (self->counters, counter);
}

static void
tally_counter (const GpuRates *self, GpuCounter *counter, gint64 now, Tally *tally)
{
  double rate = find_rate (self, counter);

  switch (counter->kind)
    {
    case GPU_COUNTER_ENERGY:
      /* A microjoule a nanosecond is a kilowatt. The first sensor that moves counts. */
      if (!(tally->watts > 0) && rate * 1000 <= MAX_PLAUSIBLE_WATTS)
        tally->watts = rate * 1000;
      break;
    case GPU_COUNTER_BUSY:
      tally->busy[counter->work] = fmax (tally->busy[counter->work], rate);
      break;
    case GPU_COUNTER_POWERED_DOWN:
      tally->powered = fmax (tally->powered, 1 - rate);
      break;
    case GPU_COUNTER_CLIENTS:
      tally->counted[counter->work] = self->listed;
      tally->n_clients = counter->value;
      break;
    default:
      tally_client (self, counter, now, tally);
      break;
    }
}

/* A load is that of the busiest engine. */
static void
raise_to (GpuRecord *record, guint row, double share)
{
  if (!isnan (share))
    gpu_record_set_double (record, row,
                           fmax (gpu_record_get_double (record, row), MIN (share, 1) * 100));
}

static void
hand_out_loads (Tally *tally, GpuReading *reading)
{
  g_autoptr (GHashTable) processes = g_hash_table_new (NULL, NULL);
  GHashTableIter iter;
  gpointer key;

  for (guint i = 0; i < reading->processes->len; i++)
    {
      const GpuEntry *process = gpu_entry_at (reading->processes, i);

      g_hash_table_insert (processes, GUINT_TO_POINTER ((guint32) process->key), process->record);
    }

  g_hash_table_iter_init (&iter, tally->loads);
  while (g_hash_table_iter_next (&iter, &key, NULL))
    {
      const Load *load = key;
      GpuRecord *process = g_hash_table_lookup (processes, GUINT_TO_POINTER (load->pid));

      if (load->pid == 0)
        tally->by_clients[load->work] = MAX (tally->by_clients[load->work], load->share);
      else if (process != NULL)
        {
          raise_to (process, process_rows[load->work], load->share);
          if (load->work != GPU_WORK_GPU)
            raise_to (process, GPU_PROCESS_ROW_VIDEO_UTILIZATION, load->share);
        }
    }
}

/* Where other users' processes are hidden, the rest stand for the card, unless that would make it
 * look idle while it works for those. A chip stays on for a while after each frame, so it is on
 * for far longer than a desktop keeps it busy. */
static gboolean
clients_tell_the_load (const Tally *tally, const GpuReading *reading)
{
  double busiest = 0;

  if (gpu_record_get_uint (reading->record, GPU_MONITOR_ROW_PROCESSES_COMPLETE))
    return TRUE;
  if (isnan (tally->powered))
    return tally->n_clients > 0;

  for (guint work = 0; work < GPU_N_WORKS; work++)
    busiest = MAX (busiest, tally->by_clients[work]);
  return !(busiest < 0.01 && tally->powered > 0.2) && !(busiest < 0.1 && tally->powered > 0.9);
}

/* The few clients that a sandbox sees can't stand for the card. But a load lies between theirs and
 * the time that the chip was on, so it is known where those two meet. */
static gboolean
leaves_no_room_for_others (const Tally *tally, GpuWork work)
{
  return tally->powered - tally->by_clients[work] <= MAX_HIDDEN_SHARE;
}

static void
fill_in_card (const GpuRates *self, const Tally *tally, GpuReading *reading)
{
  g_autoptr (GpuRecord) rated = gpu_record_new (&gpu_monitor_table);

  gpu_record_set_double (rated, GPU_MONITOR_ROW_POWER, tally->watts);
  for (guint work = 0; work < GPU_N_WORKS; work++)
    {
      double share = tally->busy[work];
      gboolean trusted = self->sandboxed ? leaves_no_room_for_others (tally, work)
                                         : clients_tell_the_load (tally, reading);

      if (isnan (share) && trusted && tally->counted[work] && !tally->unrated[work])
        share = tally->by_clients[work];

      raise_to (rated, card_rows[work], share);
      if (work != GPU_WORK_GPU)
        raise_to (rated, GPU_MONITOR_ROW_VIDEO_UTILIZATION, share);
    }

  for (guint row = 0; row < rated->table->n_rows; row++)
    if (gpu_record_has (rated, row) && !gpu_record_has (reading->record, row))
      gpu_record_copy_cell (reading->record, row, rated, row);
}

static void
remember (GpuRates *self, const GpuReading *reading)
{
  g_hash_table_remove_all (self->counters);
  self->time = reading->finished;
  self->listed = gpu_record_has (reading->record, GPU_MONITOR_ROW_PROCESSES_COMPLETE);

  for (guint i = 0; i < reading->counters->len; i++)
    {
      const GpuCounter *counter = &g_array_index (reading->counters, GpuCounter, i);
      Sighting sighting = { counter->clock, reading->finished };

      g_hash_table_add (self->counters, g_memdup2 (counter, sizeof *counter));
      if (counter->kind == GPU_COUNTER_CLIENT_CYCLES)
        g_hash_table_insert (self->sightings, GUINT_TO_POINTER (counter->channel),
                             g_memdup2 (&sighting, sizeof sighting));
    }
}

static gboolean
was_left_alone (const GpuReading *reading)
{
  return gpu_reading_get_state (reading) == GPU_MONITOR_STATE_SUSPENDED
         || gpu_record_get_uint (reading->record, GPU_MONITOR_ROW_RESTING);
}

void
gpu_rates_apply (GpuRates *self, GpuReading *reading)
{
  Tally tally = { .watts = NAN, .powered = NAN };

  if (was_left_alone (reading) && reading->finished - self->time < MAX_SLEEP)
    return;

  if (reading->counters->len > 0)
    {
      tally.loads = g_hash_table_new_full (hash_load, is_same_load, g_free, NULL);
      for (guint work = 0; work < GPU_N_WORKS; work++)
        tally.busy[work] = NAN;
      for (guint i = 0; i < reading->counters->len; i++)
        {
          GpuCounter *counter = &g_array_index (reading->counters, GpuCounter, i);

          reading->partial |= !has_earlier (self, counter);
          tally_counter (self, counter, reading->finished, &tally);
        }

      hand_out_loads (&tally, reading);
      fill_in_card (self, &tally, reading);
      g_hash_table_unref (tally.loads);
    }
  remember (self, reading);
}
