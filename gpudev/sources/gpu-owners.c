#include "gpu-owners-private.h"

#include <string.h>

#include "util/gpu-proc-private.h"
#include "util/gpu-sysfs-private.h"
#include "util/gpu-text-private.h"

#define ROW(name) GPU_PROCESS_ROW_##name

constexpr GTimeSpan LIFETIME = 30 * G_TIME_SPAN_SECOND;

/* The most that one reading's command lines take together, and its control groups too. */
constexpr int MAX_TEXT = 8 << 20;

constexpr int USUAL_OVERFLOW_UID = 65534;
#define ALL_USERS "4294967295"

typedef struct
{
  guint64 key; /* the process's, and first */
  gint64 time;
  gboolean with_command;
  GpuRecord *record;
} Owner;

struct _GpuOwners
{
  GHashTable *known; /* of the last reading's processes */
  GHashTable *users; /* from a number to a name, or to NULL */
};

static void
free_owner (gpointer data)
{
  gpu_record_free (((Owner *) data)->record);
  g_free (data);
}

static GHashTable *
make_set (void)
{
  return g_hash_table_new_full (g_int64_hash, g_int64_equal, free_owner, NULL);
}

GpuOwners *
gpu_owners_new (void)
{
  GpuOwners *self = g_new (GpuOwners, 1);

  self->known = make_set ();
  self->users = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  return self;
}

void
gpu_owners_free (GpuOwners *self)
{
  g_hash_table_unref (self->known);
  g_hash_table_unref (self->users);
  g_free (self);
}

/* The user database may be on the network, so it is asked once. */
static const char *
find_user (GpuOwners *self, guint uid)
{
  if (!g_hash_table_contains (self->users, GUINT_TO_POINTER (uid)))
    g_hash_table_insert (self->users, GUINT_TO_POINTER (uid), gpu_proc_dup_user_name (uid));
  return g_hash_table_lookup (self->users, GUINT_TO_POINTER (uid));
}

/* A user namespace shows all the users that it lacks as one, usually "nobody". */
static gboolean
stands_for_strangers (guint64 uid)
{
  char buffer[GPU_SYSFS_MAX];
  const char *map;
  gint64 overflow;

  if (!gpu_sysfs_read_int ("/proc/sys/kernel", "overflowuid", &overflow))
    overflow = USUAL_OVERFLOW_UID;
  if (uid != (guint64) overflow)
    return FALSE;

  /* A line ends with its number of users. A kernel with no such namespaces has no map. */
  map = gpu_sysfs_read ("/proc/self", "uid_map", buffer);
  return map != NULL && !g_str_has_suffix (map, " " ALL_USERS);
}

/* Not the folder's owner, which is root for a process that may not be dumped. */
static void
read_user (GpuOwners *self, const char *folder, GpuRecord *record)
{
  g_autofree char *ids = gpu_sysfs_read_value (folder, "status", "Uid:");
  guint64 uid;

  if (ids == NULL || !g_ascii_isdigit (*ids)
      || (uid = g_ascii_strtoull (ids, NULL, 10)) >= G_MAXUINT32 || stands_for_strangers (uid))
    return;

  gpu_record_set_uint (record, ROW (UID), uid);
  gpu_record_take (record, ROW (USER), g_strdup (find_user (self, uid)));
}

static void
read_command (const char *folder, GpuRecord *record)
{
  char buffer[GPU_SYSFS_MAX];
  gssize size = gpu_sysfs_read_bytes (folder, "cmdline", buffer, sizeof buffer);

  for (gssize i = 0; i < size; i++)
    if (buffer[i] == '\0')
      buffer[i] = ' ';
  if (size > 0)
    gpu_record_take (record, ROW (COMMAND), gpu_text_from_bytes (buffer, size));
}

/* Each line is NUMBER:CONTROLLERS:PATH. With version 1 of control groups there are many, and the
 * longest path tells most. */
static void
read_cgroup (const char *folder, GpuRecord *record)
{
  g_auto (GStrv) lines = gpu_sysfs_read_lines (folder, "cgroup");
  const char *longest = "";

  for (GStrv line = lines; *line != NULL; line++)
    {
      const char *path = strstr (*line, ":/");

      if (path != NULL && strlen (path + 1) > strlen (longest))
        longest = path + 1;
    }
  if (*longest != '\0')
    gpu_record_take (record, ROW (CGROUP), g_utf8_make_valid (longest, -1));
}

static Owner *
look_up (GpuOwners *self, const GpuEntry *process, gint64 now, gboolean with_command)
{
  g_autofree char *folder = g_strdup_printf ("/proc/%u", (guint32) process->key);
  Owner *owner = g_new (Owner, 1);

  *owner = (Owner){ process->key, now, with_command, gpu_record_copy (process->record) };
  read_user (self, folder, owner->record);
  read_cgroup (folder, owner->record);
  if (with_command)
    read_command (folder, owner->record);
  return owner;
}

static Owner *
take_owner (GpuOwners *self, const GpuEntry *process, gint64 now, gboolean with_command)
{
  Owner *owner = g_hash_table_lookup (self->known, &process->key);

  if (owner == NULL || now - owner->time > LIFETIME || (with_command && !owner->with_command)
      || !g_str_equal (gpu_record_get_pointer (owner->record, ROW (NAME)),
                       gpu_record_get_pointer (process->record, ROW (NAME))))
    return look_up (self, process, now, with_command);

  g_hash_table_steal (self->known, owner);
  return owner;
}

/* The start of a command line is still of use. That of a path would name another group. */
static void
limit_texts (GpuRecord *record, gsize limit)
{
  char *command = gpu_record_get_pointer (record, ROW (COMMAND));

  if (command != NULL && strlen (command) > limit)
    *g_utf8_find_prev_char (command, command + limit + 1) = '\0';
  if (strlen (gpu_record_get_pointer (record, ROW (CGROUP)) ?: "") > limit)
    gpu_record_take (record, ROW (CGROUP), NULL);
}

void
gpu_owners_fill_in (GpuOwners *self, GpuReading *reading)
{
  static const guint rows[] = { ROW (UID), ROW (USER), ROW (COMMAND), ROW (CGROUP) };
  GHashTable *known = make_set ();

  for (guint i = 0; i < reading->processes->len; i++)
    {
      const GpuEntry *process = gpu_entry_at (reading->processes, i);
      Owner *owner;

      /* Without a name, the number may be another namespace's. */
      if (!gpu_record_has (process->record, ROW (NAME)))
        continue;

      owner = take_owner (self, process, reading->started,
                          (reading->wants.flags & GPU_READINGS_COMMANDS) != 0);
      for (guint j = 0; j < G_N_ELEMENTS (rows); j++)
        gpu_record_copy_cell (process->record, rows[j], owner->record, rows[j]);
      limit_texts (process->record, MAX_TEXT / reading->processes->len);
      g_hash_table_add (known, owner);
    }

  g_hash_table_unref (self->known);
  self->known = known;
}
