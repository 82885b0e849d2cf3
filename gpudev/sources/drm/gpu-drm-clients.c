/* Finds a card's DRM clients, their processes and their counters. */

#include "gpu-drm-private.h"

#include "gpu-fdinfo-private.h"
#include "sources/pci/gpu-card-nodes-private.h"
#include "util/gpu-proc-private.h"
#include "util/gpu-sysfs-private.h"

typedef struct
{
  GpuClient counters; /* first, so that the id is the key */
  guint pid;
} Client;

typedef struct
{
  guint64 memory;
  gboolean has_memory;
} Process;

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
add_counters (const Client *client, GpuReading *reading)
{
  for (guint i = 0; i < client->counters.n_engines; i++)
    {
      const GpuEngine *engine = &client->counters.engines[i];
      GpuCounter counter = {
        .kind = engine->has_time ? GPU_COUNTER_CLIENT_TIME : GPU_COUNTER_CLIENT_CYCLES,
        .value = engine->busy,
        .clock = engine->has_time ? 0 : engine->total,
        .client = client->counters.id,
        .channel = g_str_hash (engine->name),
        .capacity = MIN (engine->capacity, G_MAXUINT32),
        .pid = client->pid,
        .work = GPU_WORK_GPU,
      };

      if (g_str_has_prefix (engine->name, "enc"))
        counter.work = GPU_WORK_ENCODER;
      else if (g_str_has_prefix (engine->name, "dec"))
        counter.work = GPU_WORK_DECODER;

      if (engine->has_time || (engine->has_cycles && engine->has_total))
        gpu_reading_add_counter (reading, counter);
    }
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
    }
}

void
gpu_drm_read_clients (const GpuFoundCard *card, guint *walk_serial, GpuReading *reading)
{
  g_autoptr (GpuProcWalk) walk = gpu_proc_walk_get (*walk_serial);
  g_autoptr (GHashTable) processes = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  g_autoptr (GHashTable) clients =
      g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL);
  gboolean counted = walk->complete;
  GHashTableIter iter;
  gpointer key;

  for (guint i = 0; i < walk->descriptors->len; i++)
    {
      const GpuDescriptor *descriptor = &g_array_index (walk->descriptors, GpuDescriptor, i);

      if (gpu_card_has_node (card->record, descriptor->device))
        counted &= read_descriptor (descriptor, clients, processes);
    }

  g_hash_table_iter_init (&iter, clients);
  while (g_hash_table_iter_next (&iter, &key, NULL))
    {
      const Client *client = key;
      Process *process = obtain_process (processes, client->pid);

      process->memory += client->counters.memory;
      process->has_memory |= client->counters.has_memory;
      add_counters (client, reading);
    }
  add_processes (processes, reading);

  /* With processes out of sight, a low sum says nothing about the card. */
  gpu_record_set_uint (reading->record, GPU_MONITOR_ROW_PROCESSES_COMPLETE, walk->complete);
  if (counted)
    gpu_reading_add_counter (
        reading, (GpuCounter){ .kind = GPU_COUNTER_CLIENTS, .value = g_hash_table_size (clients) });
  *walk_serial = walk->serial;
}
