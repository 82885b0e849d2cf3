#include "instances.h"

void
cli_instance_choose_fields (GpuMonitor *monitor)
{
  gpu_monitor_set_readings (monitor, gpu_monitor_get_readings (monitor) & GPU_READINGS_COMMANDS);
  gpu_monitor_set_fields (monitor, (const char *[]){ "memory-used", "memory-free", "memory-total",
                                                     "processes", "processes-complete", NULL });
}

GPtrArray *
cli_sample_instances (const GPtrArray *monitors)
{
  GPtrArray *sampled = g_ptr_array_new_with_free_func (g_object_unref);

  for (guint i = 0; i < monitors->len; i++)
    {
      g_autoptr (GPtrArray) instances =
          gpu_card_dup_instances (gpu_monitor_get_card (monitors->pdata[i]));

      for (guint j = 0; j < instances->len; j++)
        {
          GpuMonitor *monitor = gpu_monitor_new (instances->pdata[j]);

          cli_instance_choose_fields (monitor);
          gpu_monitor_set_patient (monitor, TRUE);
          g_ptr_array_add (sampled, monitor);
        }
    }
  gpu_monitor_sample_all ((GpuMonitor **) sampled->pdata, sampled->len, NULL);
  return sampled;
}

gboolean
cli_is_instance_of (GpuMonitor *monitor, GpuMonitor *other)
{
  GpuCard *card = gpu_monitor_get_card (monitor);

  return gpu_card_get_kind (card) == GPU_CARD_KIND_INSTANCE
         && g_strcmp0 (gpu_card_get_parent_card (card),
                       gpu_card_get_id (gpu_monitor_get_card (other)))
                == 0;
}

GPtrArray *
cli_list_own_processes (GpuMonitor *monitor, const GPtrArray *others)
{
  g_autoptr (GHashTable) taken = g_hash_table_new (NULL, NULL);
  GPtrArray *own = gpu_monitor_list_processes (monitor);

  for (guint i = 0; i < others->len; i++)
    if (cli_is_instance_of (others->pdata[i], monitor))
      {
        g_autoptr (GPtrArray) theirs = gpu_monitor_list_processes (others->pdata[i]);

        for (guint j = 0; j < theirs->len; j++)
          g_hash_table_add (taken, GUINT_TO_POINTER (gpu_process_get_pid (theirs->pdata[j])));
      }

  for (guint i = own->len; i-- > 0;)
    if (g_hash_table_contains (taken, GUINT_TO_POINTER (gpu_process_get_pid (own->pdata[i]))))
      g_ptr_array_remove_index (own, i);
  return own;
}
