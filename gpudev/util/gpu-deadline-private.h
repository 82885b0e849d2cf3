#pragma once

#include <glib.h>

/* A time limit that does not run while its owner is paused: by Ctrl+Z, a debugger or a frozen
 * cgroup. The owner checks it several times a second, and a longer gap counts as a pause. All
 * times are in microseconds of the monotonic clock. */
typedef struct
{
  gint64 left;
  gint64 checked;
} GpuDeadline;

/* @start may lie ahead. */
GpuDeadline gpu_deadline_start (gint64 start, gint64 limit);
gboolean gpu_deadline_has_passed (GpuDeadline *self, gint64 now);
gint64 gpu_deadline_get_next_check (const GpuDeadline *self);

/* A delay before each new try of something that keeps failing. */
typedef struct
{
  gint64 delay;
  gint64 retry_time; /* 0 before the first failure */
} GpuBackoff;

void gpu_backoff_fail (GpuBackoff *self, gint64 now);
