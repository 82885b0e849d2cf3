/* Which device or card of one snapshot is which of the other. */

#include "diff.h"

Side
diff_side_make (GpuRegistry *registry, gboolean cards)
{
  GPtrArray *objects = cards
                           ? gpu_card_list_list_cards (gpu_registry_get_cards (registry))
                           : gpu_registry_list_devices (registry, GPU_API_ALL, GPU_DEVICE_TYPE_ALL);

  return (Side){ registry, objects, g_new0 (gpointer, objects->len) };
}

void
diff_side_clear (Side *side)
{
  g_clear_pointer (&side->objects, g_ptr_array_unref);
  g_free (side->partners);
}

/* NULL where the object lacks the attribute. */
static char *
make_match_key (GpuAttributes *object, const char *attribute)
{
  g_autofree char *value = gpu_attributes_query_text (object, attribute, NULL);
  g_autofree char *platform = gpu_attributes_query_text (object, "platform", NULL);

  return value != NULL ? g_strconcat (platform ?: "", "\n", value, NULL) : NULL;
}

/* An update changes an OpenCL id, which holds the driver's path, and another machine has other
 * UUIDs. So devices are paired by the best evidence first, and at last by their order. A card
 * has no API, so its name is the last. */
void
diff_pair (Side *a, Side *b)
{
  static const char *const evidence[] = { "id", "uuid", "pci-address", "name", "api" };

  for (guint e = 0; e < G_N_ELEMENTS (evidence); e++)
    {
      g_autoptr (GHashTable) waiting =
          g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_queue_free);

      for (guint j = 0; j < b->objects->len; j++)
        {
          g_autofree char *key = make_match_key (b->objects->pdata[j], evidence[e]);

          if (b->partners[j] != NULL || key == NULL)
            continue;
          if (!g_hash_table_contains (waiting, key))
            g_hash_table_insert (waiting, g_strdup (key), g_queue_new ());
          g_queue_push_tail (g_hash_table_lookup (waiting, key), GUINT_TO_POINTER (j));
        }

      for (guint i = 0; i < a->objects->len; i++)
        {
          g_autofree char *key = make_match_key (a->objects->pdata[i], evidence[e]);
          GQueue *queue = key != NULL ? g_hash_table_lookup (waiting, key) : NULL;
          guint j;

          if (a->partners[i] != NULL || queue == NULL || g_queue_is_empty (queue))
            continue;

          j = GPOINTER_TO_UINT (g_queue_peek_head (queue));
          if (G_OBJECT_TYPE (a->objects->pdata[i]) != G_OBJECT_TYPE (b->objects->pdata[j]))
            continue;

          g_queue_pop_head (queue);
          a->partners[i] = b->objects->pdata[j];
          b->partners[j] = a->objects->pdata[i];
        }
    }
}
