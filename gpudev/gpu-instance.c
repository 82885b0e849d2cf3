#include "gpu-device-private.h"

#include "util/gpu-error-private.h"

typedef struct _GpuHandleEntry
{
  struct _GpuHandleEntry *next;
  gconstpointer handle;
  gpointer instance;
} GpuHandleEntry;

G_STATIC_ASSERT (GPU_DEVICE_ROW_ID == 0 && GPU_CL_PLATFORM_ROW_ID == 0);

/* Nothing is ever removed: a device that comes back is the same object, and a pointer from these
 * maps can be given a reference after the lock is dropped, which toggle references need. */
static GHashTable *by_id;
G_LOCK_DEFINE_STATIC (instances);

static gpointer
lookup_or_add (const char *id, gpointer candidate)
{
  gpointer known;

  G_LOCK (instances);
  if (by_id == NULL)
    by_id = g_hash_table_new (g_str_hash, g_str_equal);

  known = g_hash_table_lookup (by_id, id);
  if (known == NULL && candidate != NULL)
    g_hash_table_insert (by_id, (gpointer) id, candidate);
  G_UNLOCK (instances);

  return known;
}

gpointer
gpu_instance_intern (GType type, GpuRecord *record, gboolean update)
{
  const char *id = gpu_record_get_pointer (record, 0);
  GpuInstance *known = lookup_or_add (id, NULL);
  GpuInstance *made;

  if (known != NULL)
    {
      if (update && GPU_IS_DEVICE (known))
        gpu_device_update (GPU_DEVICE (known), record);
      else if (update)
        gpu_record_object_update (known, record);
      gpu_record_free (record);
      return known;
    }

  made = gpu_record_object_new (record);
  made->live = TRUE;

  known = lookup_or_add (id, made);
  if (known == NULL)
    return made;

  g_object_unref (made);
  return known;
}

static GpuHandleEntry **
find_bucket (GpuHandleMap *map, gconstpointer handle)
{
  return &map->buckets[((guint64) (guintptr) handle * G_GUINT64_CONSTANT (0x9e3779b97f4a7c15))
                       >> 56];
}

gpointer
gpu_handle_map_lookup (GpuHandleMap *map, gconstpointer handle)
{
  GpuHandleEntry *entry = g_atomic_pointer_get (find_bucket (map, handle));

  while (entry != NULL && entry->handle != handle)
    entry = entry->next;
  return entry != NULL ? entry->instance : NULL;
}

void
gpu_handle_map_bind (GpuHandleMap *map, gpointer handle, gpointer instance)
{
  GpuHandleEntry **bucket = find_bucket (map, handle);

  G_LOCK (instances);
  if (gpu_handle_map_lookup (map, handle) == NULL)
    {
      GpuHandleEntry *entry = g_new (GpuHandleEntry, 1);

      *entry = (GpuHandleEntry){ *bucket, handle, instance };
      g_atomic_pointer_set (&((GpuInstance *) instance)->handle, handle);
      g_atomic_pointer_set (bucket, entry);
    }
  G_UNLOCK (instances);
}

gboolean
gpu_instance_check_live (gpointer instance, GError **error)
{
  return ((GpuInstance *) instance)->live
         || gpu_set_error (error, GPU_ERROR_NO_HANDLE,
                           "This %s has no handle: it is from a snapshot, not from a driver",
                           G_OBJECT_TYPE_NAME (instance));
}
