#pragma once

#include "attributes/gpu-attributes-private.h"

/* What devices and platforms start with. */
typedef struct
{
  GpuRecordObject parent_instance;
  gpointer handle;
  gboolean live; /* of this machine, not from a snapshot */
} GpuDriverObject;

/* Returns the process's one object for the record's hardware, which lives for good. If there is
 * none yet, it is made from a copy of the record. */
gpointer gpu_driver_object_intern (const GpuRecord *record);

/* Whether two records are of one piece of hardware. */
gboolean gpu_driver_object_records_match (const GpuRecord *a, const GpuRecord *b);

/* From native handles to the objects that live for good. It starts as zeros. */
typedef struct
{
  GHashTable *objects;
} GpuHandleMap;

gpointer gpu_handle_map_lookup (GpuHandleMap *map, gconstpointer handle);
void gpu_handle_map_bind (GpuHandleMap *map, gpointer handle, gpointer object);

static inline gpointer
gpu_driver_object_get_handle (gpointer object)
{
  return g_atomic_pointer_get (&((GpuDriverObject *) object)->handle);
}

/* Fails for an object that can have no handle. */
gboolean gpu_driver_object_check_live (gpointer object, GError **error);

/* Each scan leaves its GpuProblems here. Loading an API's drivers into this process then fails,
 * naming the driver, if one of them crashed or hung. */
void gpu_driver_object_set_scan_problems (GPtrArray *problems);
gboolean gpu_driver_object_check_loadable (GpuApi api, GError **error);
