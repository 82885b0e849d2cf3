/* Times the first use of each answer about a node, and prints "NAME<tab>NANOSECONDS" lines:
 * bench-node N, where N devices are to be picked. node.py, node.js and node.vala do the same. */

#include <gpudev/gpudev.h>

static void
lap (const char *name)
{
  static gint64 last;

  if (name != NULL)
    g_print ("%s\t%" G_GINT64_FORMAT "\n", name, (g_get_monotonic_time () - last) * 1000);
  last = g_get_monotonic_time ();
}

int
main (int argc, char **argv)
{
  GpuRegistry *registry = gpu_registry_get_default ();
  g_autoptr (GPtrArray) cards = gpu_card_list_list_cards (gpu_card_list_get_default ());
  g_autoptr (GPtrArray) lookups = g_ptr_array_new_with_free_func (g_object_unref);
  guint wanted = strtoul (argv[1], NULL, 10);

  lap (NULL);
  g_ptr_array_unref (gpu_registry_pick (registry, wanted, NULL, NULL));
  lap ("pick");

  gpu_card_list_scan (gpu_card_list_get_default ());
  for (guint a = 0; a < cards->len; a++)
    for (guint b = 0; b < a; b++)
      {
        gpu_card_get_distance (cards->pdata[a], cards->pdata[b]);
        gpu_card_count_direct_links (cards->pdata[a], cards->pdata[b]);
      }
  lap ("topology");

  g_object_unref (gpu_hold_new (registry, wanted, NULL, GPU_HOLD_FLAGS_SHARE, NULL));
  lap ("hold");

  g_object_unref (gpu_registry_check (registry, NULL, 0, 0, NULL));
  lap ("check");

  for (guint i = 0; i < cards->len; i++)
    {
      GpuLookup *lookup = gpu_lookup_new (registry, gpu_card_get_id (cards->pdata[i]),
                                          (const char *[]){ "power", NULL }, NULL);

      g_ptr_array_add (lookups, lookup);
      gpu_lookup_sample (lookup);
    }
  lap ("lookup");

  for (guint i = 0; i < cards->len; i++)
    {
      g_autoptr (GpuHistory) history =
          gpu_history_new (gpu_lookup_get_monitor (lookups->pdata[i]), NULL, 60);

      gpu_lookup_sample (lookups->pdata[i]);
      g_free (gpu_history_to_csv (history, NULL, TRUE));
    }
  lap ("history");

  gpu_registry_capture (registry, NULL);
  g_free (gpu_registry_to_json (registry));
  lap ("snapshot");
  return 0;
}
