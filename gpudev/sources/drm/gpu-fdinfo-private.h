#pragma once

#include <glib.h>

/* One DRM client, as the kernel's drm-usage-stats.rst has it. */

#define GPU_MAX_ENGINES 16

typedef struct
{
  char name[24];
  guint64 busy;                     /* nanoseconds or, where there is no time, cycles */
  guint64 total;                    /* the cycles that have passed, busy or not */
  guint32 megahertz, max_megahertz; /* of its clock, or 0 */
  guint64 capacity;
  gboolean has_time, has_cycles, has_total;
} GpuEngine;

typedef struct
{
  guint64 id;
  char address[24];      /* of the card on PCI; else empty */
  guint64 own_memory;    /* on the card */
  guint64 system_memory; /* the host's, which the card uses */
  gboolean has_id, has_own_memory, has_system_memory;
  gboolean has_unread_work; /* in an unknown unit, or on more engines than there is room for */
  guint n_engines;
  GpuEngine engines[GPU_MAX_ENGINES];
} GpuClient;

/* Cuts the text up as it goes. */
void gpu_fdinfo_parse (char *text, GpuClient *client);
