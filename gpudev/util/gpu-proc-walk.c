/* Finds the descriptors that lead to GPUs, in all processes. */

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

/* The ticks of different cards fall together, and a walk this young serves them all. */
#define SHARED_FOR_US (50 * G_TIME_SPAN_MILLISECOND)

G_LOCK_DEFINE_STATIC (walk);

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
