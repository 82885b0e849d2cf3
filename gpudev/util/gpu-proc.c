#include "gpu-proc-private.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "gpu-sysfs-private.h"

/* The ticks of different cards fall together, and a walk this young serves them all. */
#define SHARED_FOR_US (50 * G_TIME_SPAN_MILLISECOND)

/* The kernel gives the first PID namespace this fixed number. */
#define FIRST_NAMESPACE "pid:[4026531836]"

/* In /proc/PID/stat, these are so many fields after the name. */
#define PARENT_FIELD 2
#define START_TIME_FIELD 20

G_LOCK_DEFINE_STATIC (walk);

dev_t
gpu_proc_guess_device (const char *path)
{
  static const struct
  {
    const char *prefix;
    guint major;
  } names[] = {
    { "/card", GPU_MAJOR_DRM },
    { "/renderD", GPU_MAJOR_DRM },
    { "/accel", GPU_MAJOR_ACCEL },
    { "/nvidia", GPU_MAJOR_NVIDIA },
  };
  const char *name = strrchr (path, '/') ?: "";

  if (g_str_has_prefix (name, "/nvidiactl"))
    return makedev (GPU_MAJOR_NVIDIA, GPU_NVIDIA_CONTROL_MINOR);

  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    if (g_str_has_prefix (name, names[i].prefix)
        && g_ascii_isdigit (name[strlen (names[i].prefix)]))
      return makedev (names[i].major, strtoul (name + strlen (names[i].prefix), NULL, 10));
  return 0;
}

/* In a chroot, or in another mount namespace, the link has more or less in front of these. */
static gboolean
may_be_node (const char *target)
{
  static const char *const parts[] = { "/dri/", "/accel/", "/renderD", "/dev/nvidia", "/dev/kfd" };

  for (guint i = 0; *target == '/' && i < G_N_ELEMENTS (parts); i++)
    if (strstr (target, parts[i]) != NULL)
      return TRUE;
  return FALSE;
}

/* Returns FALSE if the link does not lead to a GPU's node. */
static gboolean
identify (int folder, const char *name, const char *target, GpuDescriptor *descriptor)
{
  struct statx status;

  /* The text comes first, since asking about a file on a mount that is dead can hang. */
  if (!may_be_node (target))
    return FALSE;

  descriptor->is_kfd = strstr (target, "/dev/kfd") != NULL;
  descriptor->guessed = statx (folder, name, AT_STATX_DONT_SYNC, STATX_TYPE, &status) != 0;
  if (descriptor->guessed)
    descriptor->device = gpu_proc_guess_device (target);
  else if (S_ISCHR (status.stx_mode))
    descriptor->device = makedev (status.stx_rdev_major, status.stx_rdev_minor);
  return descriptor->device != 0 || descriptor->is_kfd;
}

/* Returns FALSE where the process is there and its descriptors may not be seen. */
static gboolean
add_descriptors (guint pid, GArray *descriptors)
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
      GpuDescriptor descriptor = { pid, strtoul (entry->d_name, NULL, 10) };
      char target[PATH_MAX];
      gssize length;

      if (entry->d_name[0] == '.')
        continue;

      length = readlinkat (dirfd (folder), entry->d_name, target, sizeof target - 1);
      allowed = length >= 0 || (errno != EACCES && errno != EPERM);
      target[MAX (length, 0)] = '\0';
      if (identify (dirfd (folder), entry->d_name, target, &descriptor))
        g_array_append_val (descriptors, descriptor);
    }

  closedir (folder);
  return allowed;
}

static gboolean
is_probe (guint pid)
{
  g_auto (GpuProcStat) stat = gpu_proc_read_stat (pid);

  return g_strcmp0 (stat.name, "gpudev-probe") == 0;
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
      guint before = self->descriptors->len;

      saw_init |= pid == 1;
      if (pid != 0 && !add_descriptors (pid, self->descriptors))
        self->complete = FALSE;
      if (self->descriptors->len > before && is_probe (pid))
        g_array_set_size (self->descriptors, before);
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

GpuProcStat
gpu_proc_parse_stat (const char *text)
{
  /* The name may hold any character, brackets and newlines too. */
  const char *open = strchr (text, '(');
  const char *close = strrchr (text, ')');
  const char *field = close;
  GpuProcStat stat = { NULL };

  if (open == NULL || close == NULL || close < open)
    return stat;

  stat.name = g_utf8_make_valid (open + 1, close - open - 1);
  for (guint i = 1; i <= START_TIME_FIELD && (field = strchr (field + 1, ' ')) != NULL; i++)
    if (i == PARENT_FIELD)
      stat.parent = g_ascii_strtoull (field, NULL, 10);
    else if (i == START_TIME_FIELD)
      stat.started = g_ascii_strtoull (field, NULL, 10);
  return stat;
}

GpuProcStat
gpu_proc_read_stat (guint pid)
{
  char folder[32], buffer[GPU_SYSFS_MAX];

  g_snprintf (folder, sizeof folder, "/proc/%u", pid);
  return gpu_proc_parse_stat (gpu_sysfs_read (folder, "stat", buffer) ?: "");
}

void
gpu_proc_stat_clear (GpuProcStat *self)
{
  g_clear_pointer (&self->name, g_free);
}

gboolean
gpu_proc_in_first_namespace (void)
{
  g_autofree char *namespace = g_file_read_link ("/proc/self/ns/pid", NULL);

  return g_strcmp0 (namespace, FIRST_NAMESPACE) == 0;
}

gboolean
gpu_proc_holds_nvidia_node (guint pid)
{
  g_autoptr (GArray) descriptors = g_array_new (FALSE, FALSE, sizeof (GpuDescriptor));

  add_descriptors (pid, descriptors);
  for (guint i = 0; i < descriptors->len; i++)
    if (major (g_array_index (descriptors, GpuDescriptor, i).device) == GPU_MAJOR_NVIDIA)
      return TRUE;
  return FALSE;
}
