#pragma once

#include "gpu-attributes-private.h"

/* What devices and platforms start with. Row 0 of their tables is the id. */
typedef struct
{
  GpuRecordObject parent_instance;
  gpointer handle;
  gboolean live; /* of this machine, not from a snapshot */
} GpuInstance;

/* From native handles to the instances that live for good. It only grows, so reading it takes no
 * lock. */
typedef struct
{
  struct _GpuHandleEntry *buckets[256];
} GpuHandleMap;

/* Returns the process's one instance for the record's id, which lives for good. Takes the record:
 * it makes the instance or, with @update, refreshes the one that is there. */
gpointer gpu_instance_intern (GType type, GpuRecord *record, gboolean update);

gpointer gpu_handle_map_lookup (GpuHandleMap *map, gconstpointer handle);
void gpu_handle_map_bind (GpuHandleMap *map, gpointer handle, gpointer instance);

static inline gpointer
gpu_instance_get_handle (gpointer instance)
{
  return g_atomic_pointer_get (&((GpuInstance *) instance)->handle);
}

/* Fails for an instance that can have no handle. */
gboolean gpu_instance_check_live (gpointer instance, GError **error);
