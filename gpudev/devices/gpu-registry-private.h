#pragma once

#include "gpu-device-private.h"
#include "util/gpu-job-private.h"

/* One for each bit of GPU_API_ALL. */
#define GPU_MAX_BACKENDS 16

/* What a registry holds. It never changes: a registry swaps one for another. */
typedef struct
{
  GPtrArray *devices;
  GArray *numbers; /* for each device, the N of its key */
  GPtrArray *platforms;
  GPtrArray *problems;
  guint scans[GPU_MAX_BACKENDS]; /* for each back end, the serial of its last whole scan, or 0 */

  /* Only a snapshot has these. */
  GPtrArray *cards;
  char *time;
  char *host_name;
  char *gpudev_version;
} GpuContents;

GpuContents *gpu_contents_new (void);
void gpu_contents_unref (GpuContents *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GpuContents, gpu_contents_unref)

/* Call this once all the devices are there. */
void gpu_contents_number_devices (GpuContents *self);

/* NULL for a device of an API that has no platforms. */
gpointer gpu_contents_get_platform (GpuDevice *device);

/* Takes the contents. */
GpuRegistry *gpu_registry_new_fixed (GpuContents *contents);

/* The APIs that no scan has covered yet. */
GpuApi gpu_registry_find_unscanned_apis (GpuRegistry *self);

/* Scans those of the APIs that have had no scan. Returns FALSE if the wait was interrupted. */
gboolean gpu_registry_ensure_scanned (GpuRegistry *self, GpuApi apis, GError **error);

gboolean gpu_registry_get_identify (GpuRegistry *self);

GpuContents *gpu_registry_ref_contents (GpuRegistry *self);

/* Puts @contents in the place of @expected, if that is still there, and emits the difference. */
gboolean gpu_registry_swap_contents (GpuRegistry *self, GpuContents *expected,
                                     GpuContents *contents);

/* Returns NULL where there is nothing to scan. */
GpuJob *gpu_registry_start_scan (GpuRegistry *registry, GpuApi apis, gboolean publishes_early);

#define GPU_SNAPSHOT_FORMAT 1

/* A snapshot's bytes; @name is for the error. */
GpuContents *gpu_snapshot_parse (const char *text, gsize length, const char *name, GError **error);
