#pragma once

#include "gpu-device-private.h"

/* What a registry holds. It never changes: a registry swaps one for another. */
typedef struct
{
  GPtrArray *devices;
  GPtrArray *platforms;
  GPtrArray *problems;
} GpuContents;

GpuContents *gpu_contents_new (void);
void gpu_contents_unref (GpuContents *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GpuContents, gpu_contents_unref)

/* Takes the contents. */
GpuRegistry *gpu_registry_new_fixed (GpuContents *contents);

GpuContents *gpu_registry_ref_contents (GpuRegistry *self);

/* Puts @contents in the place of @expected, if that is still there, and emits the difference. */
gboolean gpu_registry_swap_contents (GpuRegistry *self, GpuContents *expected,
                                     GpuContents *contents);

/* A snapshot's bytes; @name is for the error. */
GpuContents *gpu_snapshot_parse (const char *text, gsize length, const char *name, GError **error);
