#pragma once

#include "attributes/gpu-attributes-private.h"

/* What devices and platforms start with. */
typedef struct
{
  GpuRecordObject parent_instance;
  gpointer handle;
  gboolean live; /* of this machine, not from a snapshot */
} GpuInstance;

/* Returns the process's one instance for the record's hardware, which lives for good. If there is
 * none yet, it is made from a copy of the record. */
gpointer gpu_instance_intern (const GpuRecord *record);

/* Whether two records are of one piece of hardware. */
gboolean gpu_instance_records_match (const GpuRecord *a, const GpuRecord *b);

/* Every instance that was interned. The array holds no references. */
GPtrArray *gpu_instance_list_all (void);

/* From native handles to the instances that live for good. It starts as zeros. */
typedef struct
{
  GHashTable *instances;
} GpuHandleMap;

gpointer gpu_handle_map_lookup (GpuHandleMap *map, gconstpointer handle);
void gpu_handle_map_bind (GpuHandleMap *map, gpointer handle, gpointer instance);

static inline gpointer
gpu_instance_get_handle (gpointer instance)
{
  return g_atomic_pointer_get (&((GpuInstance *) instance)->handle);
}

/* Fails for an instance that can have no handle. */
gboolean gpu_instance_check_live (gpointer instance, GError **error);

/* Each scan leaves its GpuProblems here. Loading an API's drivers into this process then fails,
 * naming the driver, if one of them crashed or hung. */
void gpu_instance_set_scan_problems (GPtrArray *problems);
gboolean gpu_instance_check_loadable (GpuApi api, GError **error);
