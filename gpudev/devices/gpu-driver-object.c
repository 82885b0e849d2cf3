#include "gpu-driver-object-private.h"

#include "util/gpu-error-private.h"
#include "util/gpu-intern-private.h"
#include "util/gpu-lock-private.h"

static_assert (GPU_DEVICE_ROW_ID == GPU_ID_ROW);

static GPtrArray *scan_problems; /* under the lock */

/* An id may be made of no more than a slot's address, which another model can take. */
static char *
identify (const GpuRecord *record)
{
  const char *id = gpu_record_get_pointer (record, GPU_ID_ROW);
  const char *name;

  if (record->table->parent != &gpu_device_table)
    return g_strdup (id);

  name = gpu_record_get_pointer (record, GPU_DEVICE_ROW_NAME);
  return g_strdup_printf (
      "%s %x %s", id, (guint) gpu_record_get_uint (record, GPU_DEVICE_ROW_VENDOR_ID), name ?: "");
}

gboolean
gpu_driver_object_records_match (const GpuRecord *a, const GpuRecord *b)
{
  g_autofree char *first = NULL;
  g_autofree char *second = NULL;

  if (a->table != b->table)
    return FALSE;

  first = identify (a);
  second = identify (b);
  return g_str_equal (first, second);
}

gpointer
gpu_driver_object_intern (const GpuRecord *record)
{
  g_autofree char *identity = identify (record);
  GpuDriverObject *known = gpu_intern_lookup (identity);
  GpuDriverObject *made;

  if (known != NULL)
    return known;

  made = gpu_record_object_new (gpu_record_copy (record));
  made->live = TRUE;
  return gpu_intern_add (identity, made);
}

gpointer
gpu_handle_map_lookup (GpuHandleMap *map, gconstpointer handle)
{
  gpointer object;

  gpu_lock ();
  object = map->objects != NULL ? g_hash_table_lookup (map->objects, handle) : NULL;
  gpu_unlock ();
  return object;
}

void
gpu_handle_map_bind (GpuHandleMap *map, gpointer handle, gpointer object)
{
  gpu_lock ();
  if (map->objects == NULL)
    map->objects = g_hash_table_new (NULL, NULL);

  if (!g_hash_table_contains (map->objects, handle))
    {
      g_hash_table_insert (map->objects, handle, object);
      g_atomic_pointer_set (&((GpuDriverObject *) object)->handle, handle);
    }
  gpu_unlock ();
}

gboolean
gpu_driver_object_check_live (gpointer object, GError **error)
{
  return ((GpuDriverObject *) object)->live
         || gpu_set_error (error, GPU_ERROR_NO_HANDLE,
                           "This %s has no handle: it is from a snapshot, not from a driver",
                           G_OBJECT_TYPE_NAME (object));
}

void
gpu_driver_object_set_scan_problems (GPtrArray *problems)
{
  GPtrArray *old;

  gpu_lock ();
  old = scan_problems;
  scan_problems = g_ptr_array_ref (problems);
  gpu_unlock ();

  g_clear_pointer (&old, g_ptr_array_unref);
}

gboolean
gpu_driver_object_check_loadable (GpuApi api, GError **error)
{
  g_autoptr (GPtrArray) problems = NULL;

  gpu_lock ();
  problems = scan_problems != NULL ? g_ptr_array_ref (scan_problems) : g_ptr_array_new ();
  gpu_unlock ();

  for (guint i = 0; i < problems->len; i++)
    {
      GpuProblem *problem = problems->pdata[i];
      GpuProblemCode code = gpu_problem_get_code (problem);

      if ((gpu_problem_get_api (problem) & api)
          && (code == GPU_PROBLEM_CODE_CRASHED || code == GPU_PROBLEM_CODE_TIMED_OUT))
        return gpu_set_error (error, GPU_ERROR_NO_HANDLE,
                              "A handle needs %s loaded, which would take this process down: %s",
                              gpu_problem_get_source (problem), gpu_problem_get_message (problem));
    }
  return TRUE;
}
