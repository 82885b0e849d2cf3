#include "gpu-intern-private.h"

#include "gpu-lock-private.h"

static GHashTable *by_identity;

static GHashTable *
lock_table (void)
{
  gpu_lock ();
  if (by_identity == NULL)
    by_identity = g_hash_table_new (g_str_hash, g_str_equal);
  return by_identity;
}

gpointer
gpu_intern_lookup (const char *identity)
{
  gpointer known = g_hash_table_lookup (lock_table (), identity);

  gpu_unlock ();
  return known;
}

gpointer
gpu_intern_add (const char *identity, gpointer made)
{
  gpointer known = g_hash_table_lookup (lock_table (), identity);

  if (known == NULL)
    g_hash_table_insert (by_identity, g_strdup (identity), made);
  gpu_unlock ();

  if (known != NULL)
    g_object_unref (made);
  return known ?: made;
}

GPtrArray *
gpu_intern_list (GType type)
{
  GPtrArray *objects = g_ptr_array_new ();
  GHashTableIter iter;
  gpointer object;

  g_hash_table_iter_init (&iter, lock_table ());
  while (g_hash_table_iter_next (&iter, NULL, &object))
    if (G_TYPE_CHECK_INSTANCE_TYPE (object, type))
      g_ptr_array_add (objects, object);
  gpu_unlock ();
  return objects;
}
