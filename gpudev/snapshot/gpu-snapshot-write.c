/* Saves a snapshot; docs/snapshots.md has its format. */

#include "gpu-registry-private.h"

#include "record/gpu-json-private.h"

static json_object *
list_to_json (const GPtrArray *objects, GHashTable *left_out)
{
  json_object *list = json_object_new_array ();

  for (guint i = 0; i < objects->len; i++)
    if (!g_hash_table_contains (left_out, objects->pdata[i]))
      json_object_array_add (list, gpu_json_from_record (gpu_record_of (objects->pdata[i])));
  return list;
}

/**
 * gpu_registry_to_json:
 * @self: a registry
 *
 * Gets the registry's snapshot as text, the same in any locale.
 *
 * Returns: (transfer full): the JSON, with a newline at its end
 */
char *
gpu_registry_to_json (GpuRegistry *self)
{
  g_autoptr (GHashTable) nested = g_hash_table_new (NULL, NULL);
  g_autoptr (json_object) root = json_object_new_object ();
  g_autoptr (GpuContents) contents = NULL;
  g_autofree char *text = NULL;

  g_return_val_if_fail (GPU_IS_REGISTRY (self), NULL);

  contents = gpu_registry_ref_contents (self);
  for (guint i = 0; i < contents->devices->len; i++)
    g_hash_table_add (nested, gpu_contents_get_platform (contents->devices->pdata[i]));

  json_object_object_add (root, "format", json_object_new_int (GPU_SNAPSHOT_FORMAT));
  json_object_object_add (root, "devices", list_to_json (contents->devices, nested));
  json_object_object_add (root, "empty-platforms", list_to_json (contents->platforms, nested));
  json_object_object_add (root, "problems", list_to_json (contents->problems, nested));

  text = gpu_json_to_text (root, TRUE);
  return g_strconcat (text, "\n", NULL);
}

/**
 * gpu_registry_save_snapshot:
 * @self: a registry
 * @filename: (type filename): the file to make or replace
 * @error: return location for an error
 *
 * Saves a snapshot through [func@Gpu.save_text], so the file holds either its old contents or all
 * of the new.
 *
 * Returns: whether it was saved
 */
gboolean
gpu_registry_save_snapshot (GpuRegistry *self, const char *filename, GError **error)
{
  g_autofree char *text = NULL;

  g_return_val_if_fail (GPU_IS_REGISTRY (self) && filename != NULL, FALSE);

  text = gpu_registry_to_json (self);
  return gpu_save_text (filename, text, error);
}
