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
  g_autoptr (GPtrArray) monitors = g_ptr_array_new_with_free_func (g_object_unref);

  lap (NULL);
  g_ptr_array_unref (gpu_registry_pick (registry, strtoul (argv[1], NULL, 10), NULL, NULL));
  lap ("pick");

  gpu_card_list_scan (gpu_card_list_get_default ());
  for (guint a = 0; a < cards->len; a++)
    for (guint b = 0; b < a; b++)
      {
        gpu_card_get_distance (cards->pdata[a], cards->pdata[b]);
        gpu_card_count_direct_links (cards->pdata[a], cards->pdata[b]);
      }
  lap ("topology");

  for (guint i = 0; i < cards->len; i++)
    {
      g_ptr_array_add (monitors, gpu_monitor_new (cards->pdata[i]));
      gpu_monitor_set_readings (monitors->pdata[i], GPU_READINGS_BASIC | GPU_READINGS_HEALTH);
      gpu_monitor_sample (monitors->pdata[i]);
      g_ptr_array_unref (gpu_monitor_list_findings (monitors->pdata[i]));
    }
  lap ("check");

  g_free (gpu_registry_to_json (registry));
  lap ("snapshot");
  return 0;
}
