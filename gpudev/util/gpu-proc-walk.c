/* Finds the descriptors that lead to GPUs, in all processes.
 *
 * Reading every descriptor of every process takes a tenth of a second on a desktop. A process that
 * has not run since the last walk has opened and closed nothing, and its CPU clock tells so. */

#include "gpu-proc-private.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <time.h>
#include <unistd.h>

/* The ticks of different cards fall together, and a walk this young serves them all. */
constexpr GTimeSpan SHARED_FOR_US = 50 * G_TIME_SPAN_MILLISECOND;

/* What a process had open when its descriptors were last read. */
typedef struct
{
  clockid_t clock;
  gint64 cpu_time; /* just before that, in nanoseconds; 0 if it is not known */
  GArray *descriptors;
  int code;     /* why they could not be read, or 0 */
  guint serial; /* of the last walk that met it */
} Process;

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

/* Returns errno where the process is there and its descriptors can't be seen, and else 0. */
static int
add_descriptors (guint pid, GArray *descriptors)
{
  const struct dirent *entry;
  char path[32];
  int code = 0;
  DIR *folder;

  g_snprintf (path, sizeof path, "/proc/%u/fd", pid);
  folder = opendir (path);
  if (folder == NULL)
    return errno == ENOENT || errno == ESRCH ? 0 : errno;

  while (code == 0 && (entry = readdir (folder)) != NULL)
    {
      GpuDescriptor descriptor = { pid, strtoul (entry->d_name, NULL, 10) };
      char target[PATH_MAX];
      gssize length;

      if (entry->d_name[0] == '.')
        continue;

      length = readlinkat (dirfd (folder), entry->d_name, target, sizeof target - 1);
      if (length < 0 && (errno == EACCES || errno == EPERM))
        code = errno;
      target[MAX (length, 0)] = '\0';
      if (identify (dirfd (folder), entry->d_name, target, &descriptor))
        g_array_append_val (descriptors, descriptor);
    }

  closedir (folder);
  return code;
}

static gboolean
is_probe (guint pid)
{
  g_auto (GpuProcStat) stat = gpu_proc_read_stat (pid);

  return g_strcmp0 (stat.name, "gpudev-probe") == 0;
}

/* A /proc that another PID namespace has mounted, as in some chroots, has other numbers than the
 * clocks do. */
static gboolean
has_our_numbers (DIR *proc)
{
  char self[32] = "";

  return readlinkat (dirfd (proc), "self", self, sizeof self - 1) > 0
         && strtol (self, NULL, 10) == getpid ();
}

static gint64
read_cpu_time (clockid_t clock)
{
  struct timespec time;

  return clock_gettime (clock, &time) == 0 ? time.tv_sec * (gint64) 1000000000 + time.tv_nsec : 0;
}

static void
free_process (gpointer data)
{
  g_array_unref (((Process *) data)->descriptors);
  g_free (data);
}

static Process *
obtain_process (GHashTable *processes, guint pid)
{
  Process *process = g_hash_table_lookup (processes, GUINT_TO_POINTER (pid));

  if (process == NULL)
    {
      process = g_new0 (Process, 1);
      process->descriptors = g_array_new (FALSE, FALSE, sizeof (GpuDescriptor));
      g_hash_table_insert (processes, GUINT_TO_POINTER (pid), process);
    }
  return process;
}

static void
update_process (Process *process, guint pid, gboolean use_clock)
{
  gint64 cpu_time = 0;

  if (use_clock && (process->cpu_time != 0 || clock_getcpuclockid (pid, &process->clock) == 0))
    cpu_time = read_cpu_time (process->clock);
  if (cpu_time != 0 && cpu_time == process->cpu_time)
    return;

  process->cpu_time = cpu_time;
  g_array_set_size (process->descriptors, 0);
  process->code = add_descriptors (pid, process->descriptors);
  if (process->descriptors->len > 0 && is_probe (pid))
    g_array_set_size (process->descriptors, 0);

  /* That is a fault of the walk's own, such as a lack of descriptors, and may pass. */
  if (process->code != 0 && process->code != EACCES && process->code != EPERM)
    process->cpu_time = 0;
}

static gboolean
was_not_met (gpointer pid, gpointer process, gpointer serial)
{
  return ((Process *) process)->serial != GPOINTER_TO_UINT (serial);
}

static GpuProcWalk *
walk_processes (GHashTable *processes, guint serial)
{
  GpuProcWalk *self = g_atomic_rc_box_new0 (GpuProcWalk);
  DIR *proc = opendir ("/proc/");
  gboolean use_clocks = proc != NULL && has_our_numbers (proc);
  const struct dirent *entry;

  self->descriptors = g_array_new (FALSE, FALSE, sizeof (GpuDescriptor));
  self->complete = gpu_proc_in_first_namespace ();
  self->serial = serial;

  while (proc != NULL && (entry = readdir (proc)) != NULL)
    {
      guint pid = strtoul (entry->d_name, NULL, 10);
      Process *process;

      if (pid == 0)
        continue;

      process = obtain_process (processes, pid);
      process->serial = serial;
      update_process (process, pid, use_clocks);
      g_array_append_vals (self->descriptors, process->descriptors->data,
                           process->descriptors->len);
      self->complete &= process->code == 0;
    }
  g_clear_pointer (&proc, closedir);
  g_hash_table_foreach_remove (processes, was_not_met, GUINT_TO_POINTER (serial));

  /* With hidepid, other users' processes are not even listed. */
  self->complete &= g_hash_table_contains (processes, GUINT_TO_POINTER (1));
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
  static GHashTable *processes;
  GpuProcWalk *walk;

  G_LOCK (walk);
  if (processes == NULL)
    processes = g_hash_table_new_full (NULL, NULL, NULL, free_process);
  if (latest == NULL || latest->serial == seen
      || g_get_monotonic_time () - latest->finished > SHARED_FOR_US)
    {
      g_autoptr (GpuProcWalk) old = latest;

      latest = walk_processes (processes, old != NULL ? old->serial + 1 : 1);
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
      return !is_probe (pid);
  return FALSE;
}
