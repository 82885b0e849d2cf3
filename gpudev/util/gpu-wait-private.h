#pragma once

#include <glib.h>

/* What unfinished work waits for: descriptors, and a time. Each part of the work adds its own. */
typedef struct
{
  GArray *fds; /* of GPollFD */
  gint64 until;
} GpuWait;

#define GPU_NEVER G_MAXINT64

GpuWait gpu_wait_make (void);
void gpu_wait_clear (GpuWait *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GpuWait, gpu_wait_clear)

void gpu_wait_reset (GpuWait *self);

/* @fd may be -1. */
void gpu_wait_add_fd (GpuWait *self, int fd, GIOCondition events);
void gpu_wait_add_time (GpuWait *self, gint64 time);

/* Blocks, and may return early. Only the descriptors that are ready stay. */
void gpu_wait_block (GpuWait *self);

/* What that found of a descriptor, or 0. */
GIOCondition gpu_wait_get_events (const GpuWait *self, int fd);
