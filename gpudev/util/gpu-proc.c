#include "gpu-proc-private.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "gpu-sysfs-private.h"

/* The ticks of different cards fall together, and a walk this young serves them all. */
#define SHARED_FOR_US (50 * G_TIME_SPAN_MILLISECOND)

/* The kernel gives the first PID namespace this fixed number. */
#define FIRST_NAMESPACE "pid:[4026531836]"

/* In /proc/PID/stat, the start time is this many fields after the name. */
#define START_TIME_FIELD 20

typedef void (*LinkFunc) (guint pid, guint fd, const char *target, gpointer data);

G_LOCK_DEFINE_STATIC (walk);

/* Returns FALSE where the process is there and its descriptors may not be seen. */
static gboolean
visit_descriptors (guint pid, LinkFunc visit, gpointer data)
{
  const struct dirent *entry;
  gboolean allowed = TRUE;
  char path[32];
  DIR *folder;

  g_snprintf (path, sizeof path, "/proc/%u/fd", pid);
  folder = opendir (path);
  if (folder == NULL)
    return errno == ENOENT || errno == ESRCH;

  while (allowed && (entry = readdir (folder)) != NULL)
    {
      char target[64];
      gssize length;

      if (entry->d_name[0] == '.')
        continue;

      length = readlinkat (dirfd (folder), entry->d_name, target, sizeof target - 1);
      allowed = length >= 0 || (errno != EACCES && errno != EPERM);
      target[MAX (length, 0)] = '\0';
      visit (pid, strtoul (entry->d_name, NULL, 10), target, data);
    }

  closedir (folder);
  return allowed;
}

static void
add_if_drm (guint pid, guint fd, const char *target, gpointer descriptors)
{
  if (g_str_has_prefix (target, "/dev/dri/") || g_str_has_prefix (target, "/dev/accel/"))
    g_array_append_vals (descriptors, &(GpuDescriptor){ pid, fd, g_intern_string (target) }, 1);
}

static GpuProcWalk *
walk_processes (guint serial)
{
  GpuProcWalk *self = g_atomic_rc_box_new0 (GpuProcWalk);
  g_autoptr (GDir) proc = g_dir_open ("/proc/", 0, NULL);
  gboolean saw_init = FALSE;
  const char *name;

  self->descriptors = g_array_new (FALSE, FALSE, sizeof (GpuDescriptor));
  self->complete = gpu_proc_in_first_namespace ();
  self->serial = serial;

  while (proc != NULL && (name = g_dir_read_name (proc)) != NULL)
    {
      guint pid = strtoul (name, NULL, 10);

      saw_init |= pid == 1;
      if (pid != 0 && !visit_descriptors (pid, add_if_drm, self->descriptors))
        self->complete = FALSE;
    }

  /* With hidepid, other users' processes are not even listed. */
  self->complete &= saw_init;
  self->finished = g_get_monotonic_time ();
  return self;
}

static void
clear_walk (gpointer data)
{
  g_array_unref (((GpuProcWalk *) data)->descriptors);
}

void
gpu_proc_walk_unref (GpuProcWalk *self)
{
  g_atomic_rc_box_release_full (self, clear_walk);
}

GpuProcWalk *
gpu_proc_walk_get (guint seen)
{
  static GpuProcWalk *latest;
  GpuProcWalk *walk;

  G_LOCK (walk);
  if (latest == NULL || latest->serial == seen
      || g_get_monotonic_time () - latest->finished > SHARED_FOR_US)
    {
      g_autoptr (GpuProcWalk) old = latest;

      latest = walk_processes (old != NULL ? old->serial + 1 : 1);
    }
  walk = g_atomic_rc_box_acquire (latest);
  G_UNLOCK (walk);

  return walk;
}

char *
gpu_proc_parse_stat (const char *stat, guint64 *started)
{
  /* The name may hold any character, brackets and newlines too. */
  const char *open = strchr (stat, '(');
  const char *close = strrchr (stat, ')');
  const char *field = close;

  if (open == NULL || close == NULL || close < open)
    return NULL;

  for (guint i = 0; field != NULL && i < START_TIME_FIELD; i++)
    field = strchr (field + 1, ' ');
  *started = field != NULL ? g_ascii_strtoull (field, NULL, 10) : 0;
  return g_utf8_make_valid (open + 1, close - open - 1);
}

char *
gpu_proc_read_name (guint pid, guint64 *started)
{
  char folder[32], buffer[GPU_SYSFS_MAX];

  g_snprintf (folder, sizeof folder, "/proc/%u", pid);
  return gpu_proc_parse_stat (gpu_sysfs_read (folder, "stat", buffer) ?: "", started);
}

gboolean
gpu_proc_in_first_namespace (void)
{
  g_autofree char *namespace = g_file_read_link ("/proc/self/ns/pid", NULL);

  return g_strcmp0 (namespace, FIRST_NAMESPACE) == 0;
}

static void
forget_if_matching (guint pid, guint fd, const char *target, gpointer data)
{
  const char **prefix = data;

  if (*prefix != NULL && g_str_has_prefix (target, *prefix))
    *prefix = NULL;
}

gboolean
gpu_proc_has_open (guint pid, const char *prefix)
{
  visit_descriptors (pid, forget_if_matching, &prefix);
  return prefix == NULL;
}
