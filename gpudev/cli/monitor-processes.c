/* A tick for people: the table of processes. */

#include "monitor.h"

static int
compare_memory (gconstpointer a, gconstpointer b)
{
  guint64 first = gpu_process_get_memory_used (*(GpuProcess *const *) a);
  guint64 second = gpu_process_get_memory_used (*(GpuProcess *const *) b);

  return (first < second) - (first > second);
}

static GPtrArray *
list_largest_first (GpuMonitor *monitor, const GPtrArray *monitors)
{
  GPtrArray *processes = cli_list_own_processes (monitor, monitors);

  g_ptr_array_sort (processes, compare_memory);
  return processes;
}

void
cli_monitor_print_processes (const CliView *view, const GPtrArray *monitors)
{
  g_autoptr (GPtrArray) lists = g_ptr_array_new_with_free_func ((GDestroyNotify) g_ptr_array_unref);
  CliTable *table;
  guint count = 0;

  for (guint i = 0; i < monitors->len; i++)
    {
      GPtrArray *processes = list_largest_first (monitors->pdata[i], monitors);

      count += processes->len;
      g_ptr_array_add (lists, processes);
    }
  if (count == 0)
    return;

  table = cli_table_new ("#\tPID\tUSER\tLOAD\tMEMORY\tPROCESS", 0);
  for (guint i = 0; i < lists->len; i++)
    {
      const GPtrArray *processes = lists->pdata[i];
      g_autofree char *index = cli_monitor_dup_index (monitors->pdata[i]);

      for (guint j = 0; j < processes->len; j++)
        {
          gpointer process = processes->pdata[j];

          cli_table_take (table, g_strdup (index));
          cli_table_add_attributes (table, process,
                                    gpu_attributes_has (process, "user") ? "pid user" : "pid uid");
          cli_table_add_attributes (table, process, "utilization memory-used");
          cli_table_take (table, cli_monitor_dup_process_name (process) ?: g_strdup ("-"));
        }
    }

  cli_print ("\n");
  cli_table_fit (table, view->columns, 2);
  cli_table_print (table, "");
}
