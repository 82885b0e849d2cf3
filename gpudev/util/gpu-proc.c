#include "gpu-proc-private.h"

#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "gpu-sysfs-private.h"

/* The kernel gives the first PID namespace this fixed number. */
#define FIRST_NAMESPACE "pid:[4026531836]"

/* In /proc/PID/stat, these are so many fields after the name. */
constexpr int PARENT_FIELD = 2;
constexpr int START_TIME_FIELD = 20;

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
  const char *name = strrchr (path, '/');

  if (name == NULL)
    return 0;
  if (g_str_has_prefix (name, "/nvidiactl"))
    return makedev (GPU_MAJOR_NVIDIA, GPU_NVIDIA_CONTROL_MINOR);

  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    if (g_str_has_prefix (name, names[i].prefix)
        && g_ascii_isdigit (name[strlen (names[i].prefix)]))
      return makedev (names[i].major, strtoul (name + strlen (names[i].prefix), NULL, 10));
  return 0;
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

int
gpu_proc_open_pidfd (pid_t pid)
{
  return (int) syscall (SYS_pidfd_open, pid, 0);
}

gboolean
gpu_proc_shows_pidfd_as (int pidfd, guint pid)
{
  char name[32], buffer[GPU_SYSFS_MAX];
  guint64 shown;

  g_snprintf (name, sizeof name, "fdinfo/%d", pidfd);
  return gpu_sysfs_find_number (gpu_sysfs_read ("/proc/self", name, buffer), "Pid:", 10, G_MAXINT,
                                &shown)
         && shown == pid;
}

char *
gpu_proc_dup_user_name (guint uid)
{
  struct passwd entry, *found = NULL;
  char buffer[16384];

  getpwuid_r (uid, &entry, buffer, sizeof buffer, &found);
  return found != NULL ? g_utf8_make_valid (found->pw_name, -1) : NULL;
}
