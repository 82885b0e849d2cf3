#pragma once

#include <glib.h>

/* What /proc says about other processes. */

typedef struct
{
  guint pid;
  guint fd;
  const char *node; /* interned, such as "/dev/dri/renderD128" */
} GpuDescriptor;

/* The open DRM descriptors of all processes. Finding them does not touch a card. */
typedef struct
{
  GArray *descriptors;
  gboolean complete;
  guint serial;
  gint64 finished;
} GpuProcWalk;

/* Returns a walk that is newer than the one numbered @seen: one that another card's sampler has
 * just made, or else a new one. */
GpuProcWalk *gpu_proc_walk_get (guint seen);
void gpu_proc_walk_unref (GpuProcWalk *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GpuProcWalk, gpu_proc_walk_unref)

/* The process's name and start time; NULL if it has gone. */
char *gpu_proc_read_name (guint pid, guint64 *started);
char *gpu_proc_parse_stat (const char *stat, guint64 *started);

/* Whether process numbers here are the kernel's own, as they are outside containers. */
gboolean gpu_proc_in_first_namespace (void);

gboolean gpu_proc_has_open (guint pid, const char *prefix);
