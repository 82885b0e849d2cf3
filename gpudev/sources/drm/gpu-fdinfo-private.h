#pragma once

#include <glib.h>

/* One DRM client, as the kernel's drm-usage-stats.rst has it. */

#define GPU_MAX_ENGINES 16

typedef struct
{
  char name[24];
  guint64 busy;  /* nanoseconds or, where there is a total, cycles */
  guint64 total; /* the cycles that have passed, busy or not */
  guint64 capacity;
  gboolean has_time, has_cycles, has_total;
} GpuEngine;

typedef struct
{
  guint64 id;
  guint64 memory;
  gboolean has_id, has_memory;
  guint n_engines;
  GpuEngine engines[GPU_MAX_ENGINES];
} GpuClient;

/* Cuts the text up as it goes. */
void gpu_fdinfo_parse (char *text, GpuClient *client);

/* Finds the engine, or adds it. NULL when there is no room. */
GpuEngine *gpu_client_get_engine (GpuClient *self, const char *name);
