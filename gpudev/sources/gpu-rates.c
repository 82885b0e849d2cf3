#include "gpu-rates-private.h"

/* A counter and its clock are not read at one instant, so a share may be a little over 1. */
#define MAX_PLAUSIBLE_SHARE 1.25

struct _GpuRates
{
  GHashTable *counters;  /* the last ones, as a set */
  GHashTable *clocks;    /* from an engine's channel to a counter of its cycles among those */
  guint64 listing_clock; /* when the clients were last listed, or 0 */
};

/* How busy one engine was, for a process or, with a pid of 0, for the card. */
typedef struct
{
  guint32 pid;
  guint32 channel;
  GpuWork work;
  double share;
} Load;

static const guint card_rows[GPU_N_WORKS] = {
  [GPU_WORK_GPU] = GPU_MONITOR_ROW_UTILIZATION,
  [GPU_WORK_ENCODER] = GPU_MONITOR_ROW_ENCODER_UTILIZATION,
  [GPU_WORK_DECODER] = GPU_MONITOR_ROW_DECODER_UTILIZATION,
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
  self->clocks = g_hash_table_new (NULL, NULL);
  return self;
}

void
gpu_rates_free (GpuRates *self)
{
  g_hash_table_unref (self->counters);
  g_hash_table_unref (self->clocks);
  g_free (self);
}

static gboolean
is_clients (const GpuCounter *counter)
{
  return counter->kind == GPU_COUNTER_CLIENT_TIME || counter->kind == GPU_COUNTER_CLIENT_CYCLES;
}

/* By how much the counter grew for each step of its clock. */
static double
find_rate (const GpuCounter *now, guint64 old_value, guint64 old_clock)
{
  if (old_clock == 0 || now->clock <= old_clock || now->value < old_value)
    return NAN;
  return (double) (now->value - old_value) / (double) (now->clock - old_clock) / now->capacity;
}

/* A client that has come since the last listing, or an engine that it had not used, counts from 0.
 * If that makes no sense, the client was there all along, and out of sight. */
static double
find_first_share (const GpuRates *self, const GpuCounter *counter)
{
  guint64 old_clock = self->listing_clock;
  double share;

  if (counter->kind == GPU_COUNTER_CLIENT_CYCLES)
    {
      const GpuCounter *other =
          g_hash_table_lookup (self->clocks, GUINT_TO_POINTER (counter->channel));

      old_clock = other != NULL ? other->clock : 0;
    }

  share = find_rate (counter, 0, old_clock);
  return share <= MAX_PLAUSIBLE_SHARE ? share : NAN;
}

static double
find_share (const GpuRates *self, GpuCounter *counter)
{
  const GpuCounter *old = g_hash_table_lookup (self->counters, counter);

  if (old == NULL)
    return find_first_share (self, counter);

  /* The kernel lets a client's counter step back for a while. */
  counter->value = MAX (counter->value, old->value);
  return find_rate (counter, old->value, old->clock);
}

static void
add_share (GHashTable *loads, guint32 pid, const GpuCounter *counter, double share)
{
  Load key = { pid, counter->channel, counter->work, 0 };
  Load *load = g_hash_table_lookup (loads, &key);

  if (load == NULL)
    g_hash_table_add (loads, load = g_memdup2 (&key, sizeof key));
  load->share += share;
}

static void
raise_to (GpuRecord *record, guint row, double share)
{
  gpu_record_set_double (record, row,
                         fmax (gpu_record_get_double (record, row), MIN (share, 1) * 100));
}

/* A load is that of the busiest engine. */
static void
set_loads (GHashTable *loads, GpuRecord *card, GpuReading *reading)
{
  g_autoptr (GHashTable) processes = g_hash_table_new (NULL, NULL);
  GHashTableIter iter;
  gpointer key;

  for (guint i = 0; i < reading->processes->len; i++)
    {
      const GpuProcessReading *process = &g_array_index (reading->processes, GpuProcessReading, i);

      g_hash_table_insert (processes, GUINT_TO_POINTER ((guint32) process->key), process->record);
    }

  g_hash_table_iter_init (&iter, loads);
  while (g_hash_table_iter_next (&iter, &key, NULL))
    {
      const Load *load = key;
      GpuRecord *process = g_hash_table_lookup (processes, GUINT_TO_POINTER (load->pid));

      if (load->pid == 0)
        {
          raise_to (card, card_rows[load->work], load->share);
          raise_to (card, GPU_MONITOR_ROW_UTILIZATION, load->share);
        }
      else if (process != NULL)
        raise_to (process, GPU_PROCESS_ROW_UTILIZATION, load->share);
    }
}

static void
rate_clients (const GpuRates *self, GpuReading *reading, GpuRecord *card)
{
  g_autoptr (GHashTable) loads = g_hash_table_new_full (hash_load, is_same_load, g_free, NULL);
  gboolean counts_for_card = FALSE;

  for (guint i = 0; i < reading->counters->len; i++)
    {
      const GpuCounter *counter = &g_array_index (reading->counters, GpuCounter, i);

      counts_for_card |= counter->kind == GPU_COUNTER_CLIENTS && self->listing_clock != 0;
    }

  for (guint i = 0; i < reading->counters->len; i++)
    {
      GpuCounter *counter = &g_array_index (reading->counters, GpuCounter, i);
      double share = is_clients (counter) ? find_share (self, counter) : NAN;

      if (!isnan (share) && counter->pid != 0)
        add_share (loads, counter->pid, counter, share);
      if (!isnan (share) && counts_for_card)
        add_share (loads, 0, counter, share);
      if (counter->kind == GPU_COUNTER_CLIENTS && counts_for_card && counter->value == 0)
        add_share (loads, 0, counter, 0);
    }
  set_loads (loads, card, reading);
}

static void
rate_energy (const GpuRates *self, const GpuReading *reading, GpuRecord *card)
{
  for (guint i = 0; i < reading->counters->len; i++)
    {
      const GpuCounter *counter = &g_array_index (reading->counters, GpuCounter, i);
      const GpuCounter *old = g_hash_table_lookup (self->counters, counter);

      /* A microjoule a nanosecond is a kilowatt. */
      if (counter->kind == GPU_COUNTER_ENERGY && old != NULL)
        gpu_record_set_double (card, GPU_MONITOR_ROW_POWER,
                               find_rate (counter, old->value, old->clock) * 1000);
    }
}

static void
remember (GpuRates *self, const GpuReading *reading)
{
  g_hash_table_remove_all (self->clocks);
  g_hash_table_remove_all (self->counters);
  self->listing_clock = gpu_record_has (reading->record, GPU_MONITOR_ROW_PROCESSES_COMPLETE)
                            ? reading->finished * 1000
                            : 0;

  for (guint i = 0; i < reading->counters->len; i++)
    {
      const GpuCounter *counter = &g_array_index (reading->counters, GpuCounter, i);
      GpuCounter *copy;

      if (g_hash_table_contains (self->counters, counter))
        continue;

      copy = g_memdup2 (counter, sizeof *counter);
      g_hash_table_add (self->counters, copy);
      if (copy->kind == GPU_COUNTER_CLIENT_CYCLES)
        g_hash_table_insert (self->clocks, GUINT_TO_POINTER (copy->channel), copy);
    }
}

void
gpu_rates_apply (GpuRates *self, GpuReading *reading)
{
  if (reading->counters->len > 0)
    {
      g_autoptr (GpuRecord) rated = gpu_record_new (&gpu_monitor_table);

      rate_energy (self, reading, rated);
      rate_clients (self, reading, rated);
      for (guint row = 0; row < rated->table->n_rows; row++)
        if (gpu_record_has (rated, row) && !gpu_record_has (reading->record, row))
          gpu_record_copy_cell (reading->record, row, rated, row);
    }
  remember (self, reading);
}
