#pragma once

#include <glib.h>
#include <sys/types.h>

/* What /proc says about other processes. */

#define GPU_MAJOR_NVIDIA 195
#define GPU_MAJOR_DRM 226
#define GPU_MAJOR_ACCEL 261

#define GPU_NVIDIA_CONTROL_MINOR 255

/* One open descriptor of a GPU's node. */
typedef struct
{
  guint pid;
  guint fd;
  dev_t device;
  gboolean guessed; /* the number is from the node's name, which a container may have changed */
  gboolean is_kfd;  /* it is ROCm's way to all of AMD's cards, which has no fixed number */
} GpuDescriptor;

/* Those of all processes but gpudev's probes. Finding them does not touch a card. */
typedef struct
{
  GArray *descriptors;
  gboolean complete;
  guint serial;
  gint64 finished;
} GpuProcWalk;

/* Returns a walk that is newer than the one numbered @seen: one that another card's thread has
 * just made, or else a new one. */
GpuProcWalk *gpu_proc_walk_get (guint seen);
void gpu_proc_walk_unref (GpuProcWalk *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GpuProcWalk, gpu_proc_walk_unref)

/* The device number that a DRM, accel or NVIDIA node has if the kernel gave it this name; or 0. */
dev_t gpu_proc_guess_device (const char *path);

typedef struct
{
  char *name; /* NULL if the process has gone */
  guint parent;
  guint64 started;
} GpuProcStat;

GpuProcStat gpu_proc_read_stat (guint pid);
GpuProcStat gpu_proc_parse_stat (const char *text);
void gpu_proc_stat_clear (GpuProcStat *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GpuProcStat, gpu_proc_stat_clear)

/* Whether process numbers here are the kernel's own, as they are outside containers. */
gboolean gpu_proc_in_first_namespace (void);

/* Returns -1, with errno set, on failure. Linux has pidfds since 5.3. */
int gpu_proc_open_pidfd (pid_t pid);

/* Whether /proc has the pidfd's process under this number. One that another PID namespace has
 * mounted has other numbers than pidfd_open(). */
gboolean gpu_proc_shows_pidfd_as (int pidfd, guint pid);

gboolean gpu_proc_holds_nvidia_node (guint pid);

/* NULL for a user whom the user database lacks. */
char *gpu_proc_dup_user_name (guint uid);
