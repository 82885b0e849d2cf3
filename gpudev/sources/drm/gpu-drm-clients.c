/* Finds a card's DRM clients, their processes and their counters. */

#include "gpu-drm-private.h"

#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "gpu-fdinfo-private.h"
#include "sources/pci/gpu-nodes-private.h"
#include "util/gpu-proc-private.h"
#include "util/gpu-sysfs-private.h"

typedef struct
{
  GpuClient info; /* first, so that the id is the key */
  gint64 time;
  GArray *holders;
} Client;

typedef struct
{
  guint64 own_memory, system_memory;
  gboolean has_own_memory, has_system_memory;
} Process;

/* One tick's search. */
typedef struct
{
  GpuDrm *drm;
  const char *address; /* NULL for a card that is not on PCI */
  GHashTable *clients;
  GHashTable *processes;
  GHashTable *kfd_users;
  GHashTable
      *other_nodes; /* from the number of a node of no card or another to whether to read it */
  gboolean silent;  /* whether the driver says nothing of some client's work */
} Search;

static void
free_client (gpointer data)
{
  g_array_unref (((Client *) data)->holders);
  g_free (data);
}

static Process *
obtain_process (Search *self, guint pid)
{
  Process *process = g_hash_table_lookup (self->processes, GUINT_TO_POINTER (pid));

  if (process == NULL)
    g_hash_table_insert (self->processes, GUINT_TO_POINTER (pid), process = g_new0 (Process, 1));
  return process;
}

/* The folder of the device that a DRM node belongs to, or NULL. */
static char *
find_nodes_device (guint minor)
{
  g_autofree char *render = g_strdup_printf ("/sys/class/drm/renderD%u/device", minor);
  g_autofree char *primary = g_strdup_printf ("/sys/class/drm/card%u/device", minor);

  return realpath (render, NULL) ?: realpath (primary, NULL);
}

/* Reading a client's fdinfo can wake its card, or keep it awake. */
static gboolean
can_be_disturbed (const char *folder)
{
  GpuPowerState power = GPU_POWER_STATE_ACTIVE;

  gpu_pci_read_power_state (folder, &power);
  return power == GPU_POWER_STATE_SUSPENDED || gpu_sysfs_holds (folder, "power/control", "auto");
}

/* The node of an Instinct's partition belongs to no card, and a number that was guessed may be
 * wrong. Only their fdinfo tells whose they are. */
static gboolean
may_be_ours (Search *self, const GpuDescriptor *descriptor)
{
  gpointer key = GUINT_TO_POINTER (minor (descriptor->device) << 1 | descriptor->guessed), answer;
  g_autofree char *folder = NULL;

  if (self->address == NULL || major (descriptor->device) != GPU_MAJOR_DRM)
    return FALSE;
  if (g_hash_table_lookup_extended (self->other_nodes, key, NULL, &answer))
    return answer != NULL;

  folder = find_nodes_device (minor (descriptor->device));
  if (folder != NULL && strstr (folder, "/amdgpu_xcp") != NULL)
    answer = GINT_TO_POINTER (g_str_equal (gpu_found_card_get_driver (self->drm->card), "amdgpu"));
  else
    answer = GINT_TO_POINTER (descriptor->guessed && !can_be_disturbed (folder));

  g_hash_table_insert (self->other_nodes, key, answer);
  return answer != NULL;
}

static void
add_holder (Search *self, const GpuClient *info, guint pid)
{
  Client *client = g_hash_table_lookup (self->clients, &info->id);

  if (client == NULL)
    {
      client = g_new (Client, 1);
      *client =
          (Client){ *info, g_get_monotonic_time (), g_array_new (FALSE, FALSE, sizeof (guint)) };
      g_hash_table_add (self->clients, client);
    }

  /* A process's descriptors come one after another. */
  if (client->holders->len == 0
      || g_array_index (client->holders, guint, client->holders->len - 1) != pid)
    g_array_append_val (client->holders, pid);
}

/* Fills in what tells how busy the engine is, for a client that was read at this time. Returns
 * FALSE if nothing does. */
static gboolean
make_counter (const GpuEngine *engine, gint64 time, GpuCounter *counter)
{
  guint64 megahertz = engine->megahertz ?: engine->max_megahertz;

  *counter = (GpuCounter){
    .kind = GPU_COUNTER_CLIENT_TIME,
    .value = engine->busy,
    .clock = (guint64) time * 1000,
    .channel = g_str_hash (engine->name),
    .capacity = MIN (engine->capacity, G_MAXUINT32),
  };
  if (engine->has_time || !engine->has_cycles)
    return engine->has_time;

  if (engine->has_total)
    {
      counter->kind = GPU_COUNTER_CLIENT_CYCLES;
      counter->clock = engine->total;
      return TRUE;
    }

  /* In a nanosecond, an engine can do as many thousandths of a cycle as it has megahertz. They get
   * a channel of their own, since the driver may be told to count time from one tick on. */
  counter->channel = ~counter->channel;
  counter->capacity = MIN (counter->capacity * megahertz, G_MAXUINT32);
  return megahertz != 0 && g_uint64_checked_mul (&counter->value, engine->busy, 1000);
}

/* Whether the client's counters have all of its work. */
static gboolean
tells_its_work (const GpuDrm *drm, const GpuClient *info)
{
  gboolean tells = drm->omits_idle_engines;

  for (guint i = 0; i < info->n_engines; i++)
    {
      GpuCounter counter;

      if (make_counter (&info->engines[i], 0, &counter))
        tells = TRUE;
      else if (info->engines[i].has_cycles)
        return FALSE;
    }
  return tells && info->has_id && !info->has_unread_work;
}

static void
read_descriptor (Search *self, const GpuDescriptor *descriptor)
{
  gboolean ours = gpu_nodes_include (self->drm->card->record, descriptor->device);
  char name[48], buffer[GPU_SYSFS_MAX];
  GpuClient info;

  g_snprintf (name, sizeof name, "%u/fdinfo/%u", descriptor->pid, descriptor->fd);
  if ((!ours && !may_be_ours (self, descriptor)) || gpu_sysfs_read ("/proc", name, buffer) == NULL)
    return;

  gpu_fdinfo_parse (buffer, &info);
  if (self->address != NULL && *info.address != '\0')
    ours = g_ascii_strcasecmp (info.address, self->address) == 0;
  if (!ours)
    return;

  self->silent |= !tells_its_work (self->drm, &info);
  if (info.has_id)
    add_holder (self, &info, descriptor->pid);
  else
    obtain_process (self, descriptor->pid);
}

/* Returns FALSE for what is no engine of the card: v3d's jobs for the CPU, xe's security chip. */
static gboolean
classify_engine (const GpuDrm *drm, const char *name, GpuWork *work)
{
  static const char *const video[] = {
    "video", "video-enhance", "vcs", "vecs", "jpeg", "vpe", NULL
  };

  if (g_str_has_prefix (name, "enc"))
    *work = drm->has_one_video_queue ? GPU_WORK_VIDEO : GPU_WORK_ENCODER;
  else if (g_str_has_prefix (name, "dec"))
    *work = drm->has_one_video_queue ? GPU_WORK_VIDEO : GPU_WORK_DECODER;
  else
    *work = g_strv_contains (video, name) ? GPU_WORK_VIDEO : GPU_WORK_GPU;
  return !g_str_equal (name, "cpu") && !g_str_equal (name, "other");
}

static void
add_engine (Search *self, const Client *client, const GpuEngine *engine, guint pid,
            GpuReading *reading)
{
  GpuCounter counter;
  GpuWork work;

  if (!classify_engine (self->drm, engine->name, &work)
      || !make_counter (engine, client->time, &counter))
    return;

  counter.client = client->info.id;
  counter.work = work;

  /* The counters of a process that uses ROCm leave that work out, so they are not its load. */
  if (work != GPU_WORK_GPU || !(self->drm->never_counted & GPU_WORK_BIT (GPU))
      || !g_hash_table_contains (self->kfd_users, GUINT_TO_POINTER (pid)))
    counter.pid = pid;

  self->drm->counted |= 1u << work;
  gpu_reading_add_counter (reading, counter);
}

static void
add_client (Search *self, Client *client, GpuReading *reading)
{
  guint pid = gpu_drm_choose_owner (client->holders);
  Process *process = obtain_process (self, pid);
  GpuClient *info = &client->info;

  process->own_memory += info->own_memory;
  process->system_memory += info->system_memory;
  process->has_own_memory |= info->has_own_memory;
  process->has_system_memory |= info->has_system_memory;

  for (guint i = 0; i < info->n_engines; i++)
    add_engine (self, client, &info->engines[i], pid, reading);

  /* These stay at 0, so that the process has both loads before it has done any work. */
  if (self->drm->omits_idle_engines)
    {
      add_engine (self, client, &(GpuEngine){ "none", .has_time = TRUE }, pid, reading);
      add_engine (self, client, &(GpuEngine){ "video", .has_time = TRUE }, pid, reading);
    }
}

static void
add_process (const Search *self, guint pid, const Process *process, GpuReading *reading)
{
  GpuRecord *record = gpu_reading_add_process (reading, pid, TRUE);
  gboolean lives_in_system_memory = self->drm->integrated || !process->has_own_memory;

  if (process->has_system_memory)
    gpu_record_set_uint (record, GPU_PROCESS_ROW_SYSTEM_MEMORY_USED, process->system_memory);
  if (process->has_own_memory || process->has_system_memory)
    gpu_record_set_uint (record, GPU_PROCESS_ROW_MEMORY_USED,
                         process->own_memory
                             + (lives_in_system_memory ? process->system_memory : 0));
}

static void
report (Search *self, GpuReading *reading)
{
  GHashTableIter iter;
  gpointer key, value;

  g_hash_table_iter_init (&iter, self->clients);
  while (g_hash_table_iter_next (&iter, &key, NULL))
    add_client (self, key, reading);

  g_hash_table_iter_init (&iter, self->processes);
  while (g_hash_table_iter_next (&iter, &key, &value))
    add_process (self, GPOINTER_TO_UINT (key), value, reading);

  for (guint work = 0; work < GPU_N_WORKS && !self->silent; work++)
    if (self->drm->counted & ~self->drm->never_counted & 1u << work)
      gpu_reading_add_counter (reading, (GpuCounter){ .kind = GPU_COUNTER_CLIENTS,
                                                      .work = work,
                                                      .channel = work,
                                                      .value = g_hash_table_size (self->clients) });
}

void
gpu_drm_read_clients (GpuDrm *drm, GpuReading *reading)
{
  g_autoptr (GpuProcWalk) walk = gpu_proc_walk_get (drm->walk_serial);
  g_autoptr (GHashTable) clients =
      g_hash_table_new_full (g_int64_hash, g_int64_equal, free_client, NULL);
  g_autoptr (GHashTable) processes = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  g_autoptr (GHashTable) kfd_users = g_hash_table_new (NULL, NULL);
  g_autoptr (GHashTable) other_nodes = g_hash_table_new (NULL, NULL);
  const char *address = gpu_record_get_pointer (drm->card->record, GPU_CARD_ROW_PCI_ADDRESS);
  Search search = { drm, address, clients, processes, kfd_users, other_nodes };

  for (guint i = 0; i < walk->descriptors->len; i++)
    {
      const GpuDescriptor *descriptor = &g_array_index (walk->descriptors, GpuDescriptor, i);

      if (descriptor->is_kfd)
        g_hash_table_add (kfd_users, GUINT_TO_POINTER (descriptor->pid));
      else
        read_descriptor (&search, descriptor);
    }

  report (&search, reading);
  gpu_record_set_uint (reading->record, GPU_MONITOR_ROW_PROCESSES_COMPLETE, walk->complete);
  drm->walk_serial = walk->serial;
}
