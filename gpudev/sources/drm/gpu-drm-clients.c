/* Turns the counters of a card's DRM clients into loads and processes. */

#include "gpu-drm-private.h"

#include "gpu-fdinfo-private.h"
#include "util/gpu-proc-private.h"
#include "util/gpu-sysfs-private.h"

typedef struct
{
  GpuClient counters; /* first, so that the id is the key */
  guint pid;
} Client;

/* How busy each engine was, from 0 to 1, for a process or for the card. */
typedef struct
{
  GpuClient engines; /* for their names */
  double shares[GPU_MAX_ENGINES];
} Load;

typedef struct
{
  Load load;
  guint64 memory;
  gboolean has_memory;
} Process;

struct _GpuDrmClients
{
  GHashTable *clients;
  gint64 time; /* 0 before the first tick */
  guint walk_serial;
};

static GHashTable *
new_client_table (void)
{
  return g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL);
}

GpuDrmClients *
gpu_drm_clients_new (void)
{
  GpuDrmClients *self = g_new0 (GpuDrmClients, 1);

  self->clients = new_client_table ();
  return self;
}

void
gpu_drm_clients_free (GpuDrmClients *self)
{
  g_hash_table_unref (self->clients);
  g_free (self);
}

static Process *
obtain_process (GHashTable *processes, guint pid)
{
  Process *process = g_hash_table_lookup (processes, GUINT_TO_POINTER (pid));

  if (process == NULL)
    g_hash_table_insert (processes, GUINT_TO_POINTER (pid), process = g_new0 (Process, 1));
  return process;
}

/* Returns FALSE if the descriptor is open and the driver says nothing about it. */
static gboolean
read_descriptor (const GpuDescriptor *descriptor, GHashTable *clients, GHashTable *processes)
{
  char name[48], buffer[GPU_SYSFS_MAX];
  Client client = { .pid = descriptor->pid };
  Client *known;

  g_snprintf (name, sizeof name, "%u/fdinfo/%u", descriptor->pid, descriptor->fd);
  if (gpu_sysfs_read ("/proc", name, buffer) == NULL)
    return TRUE;

  gpu_fdinfo_parse (buffer, &client.counters);
  if (!client.counters.has_id)
    {
      obtain_process (processes, descriptor->pid);
      return FALSE;
    }

  /* A shared client goes to the younger process: logind keeps a copy of the compositor's. */
  known = g_hash_table_lookup (clients, &client.counters.id);
  if (known != NULL)
    known->pid = MAX (known->pid, client.pid);
  else
    g_hash_table_add (clients, g_memdup2 (&client, sizeof client));
  return TRUE;
}

static void
add_share (Load *load, const char *name, double share)
{
  GpuEngine *engine = gpu_client_get_engine (&load->engines, name);

  if (engine != NULL)
    load->shares[engine - load->engines.engines] += share;
}

static void
add_client_load (GpuClient *now, GpuClient *before, gint64 elapsed_us, Load *process, Load *card)
{
  for (GpuEngine *engine = now->engines; engine < now->engines + now->n_engines; engine++)
    {
      /* amdgpu leaves an engine out until it is first used, so one that is new counts from 0. */
      const GpuEngine *old = gpu_client_get_engine (before, engine->name);
      double span, share;

      if (old == NULL)
        continue;
      if (engine->has_time)
        span = (double) elapsed_us * 1000;
      else if (engine->has_cycles && old->has_total && engine->total > old->total)
        span = (double) (engine->total - old->total);
      else
        continue;

      /* A counter may step back for a while. */
      engine->busy = MAX (engine->busy, old->busy);
      share = (double) (engine->busy - old->busy) / span / (double) engine->capacity;
      add_share (process, engine->name, share);
      add_share (card, engine->name, share);
    }
}

/* Sets a row that is missing to the load of the busiest engine whose name has the prefix. */
static void
set_busiest (GpuRecord *record, guint row, const Load *load, const char *prefix)
{
  double busiest = -1;

  for (guint i = 0; i < load->engines.n_engines; i++)
    if (g_str_has_prefix (load->engines.engines[i].name, prefix))
      busiest = MAX (busiest, load->shares[i]);

  if (busiest >= 0 && !gpu_record_has (record, row))
    gpu_record_set_double (record, row, MIN (busiest, 1) * 100);
}

static void
add_processes (GHashTable *processes, GpuReading *reading)
{
  GHashTableIter iter;
  gpointer pid, value;

  g_hash_table_iter_init (&iter, processes);
  while (g_hash_table_iter_next (&iter, &pid, &value))
    {
      GpuRecord *record = gpu_reading_add_process (reading, GPOINTER_TO_UINT (pid), TRUE);
      const Process *process = value;

      if (process->has_memory)
        gpu_record_set_uint (record, GPU_PROCESS_ROW_MEMORY_USED, process->memory);
      set_busiest (record, GPU_PROCESS_ROW_UTILIZATION, &process->load, "");
    }
}

void
gpu_drm_clients_read (GpuDrmClients *self, GpuCard *card, GpuReading *reading)
{
  const char *primary = g_intern_string (gpu_card_get_primary_node (card));
  const char *render = g_intern_string (gpu_card_get_render_node (card));
  g_autoptr (GpuProcWalk) walk = gpu_proc_walk_get (self->walk_serial);
  g_autoptr (GHashTable) processes = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  g_autoptr (GHashTable) before = g_steal_pointer (&self->clients);
  gint64 now = g_get_monotonic_time ();
  gboolean counted = walk->complete && self->time != 0;
  GHashTableIter iter;
  Load load = { 0 };
  gpointer key;

  self->clients = new_client_table ();
  for (guint i = 0; i < walk->descriptors->len; i++)
    {
      const GpuDescriptor *descriptor = &g_array_index (walk->descriptors, GpuDescriptor, i);

      if (descriptor->node == primary || descriptor->node == render)
        counted &= read_descriptor (descriptor, self->clients, processes);
    }

  g_hash_table_iter_init (&iter, self->clients);
  while (g_hash_table_iter_next (&iter, &key, NULL))
    {
      Client *client = key, *old = g_hash_table_lookup (before, key);
      Process *process = obtain_process (processes, client->pid);

      process->memory += client->counters.memory;
      process->has_memory |= client->counters.has_memory;
      if (old != NULL && now > self->time)
        add_client_load (&client->counters, &old->counters, now - self->time, &process->load,
                         &load);
    }
  add_processes (processes, reading);

  /* With processes out of sight, a low sum says nothing about the card. */
  gpu_record_set_uint (reading->record, GPU_MONITOR_ROW_PROCESSES_COMPLETE, walk->complete);
  if (counted && g_hash_table_size (self->clients) == 0)
    add_share (&load, "none", 0);
  if (counted)
    {
      set_busiest (reading->record, GPU_MONITOR_ROW_UTILIZATION, &load, "");
      set_busiest (reading->record, GPU_MONITOR_ROW_ENCODER_UTILIZATION, &load, "enc");
      set_busiest (reading->record, GPU_MONITOR_ROW_DECODER_UTILIZATION, &load, "dec");
    }

  self->time = now;
  self->walk_serial = walk->serial;
}
