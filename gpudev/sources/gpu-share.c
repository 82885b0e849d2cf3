#include "gpu-share-private.h"

#define ROW(name) GPU_MONITOR_ROW_##name

static gboolean
wants_counter (const GpuWants *wants, GpuCounterKind kind)
{
  if (kind == GPU_COUNTER_ENERGY)
    return gpu_wants_row (wants, ROW (POWER));
  if (kind == GPU_COUNTER_BUSY)
    return gpu_wants_rows (wants, ROW (UTILIZATION), ROW (DECODER_UTILIZATION));
  return (wants->flags & GPU_READINGS_PROCESSES) != 0;
}

static void
drop_counters (GpuReading *reading)
{
  GpuCounter *counters = (GpuCounter *) reading->counters->data;
  guint kept = 0;

  for (guint i = 0; i < reading->counters->len; i++)
    if (wants_counter (&reading->wants, counters[i].kind))
      counters[kept++] = counters[i];
  g_array_set_size (reading->counters, kept);

  if (!(reading->wants.flags & GPU_READINGS_PROCESSES))
    gpu_record_set_missing (reading->record, ROW (PROCESSES_COMPLETE), GPU_CELL_MISSING, 0);
}

static void
drop_processes (GpuReading *reading)
{
  if (!gpu_reading_wants (reading, ROW (PROCESSES)))
    g_array_set_size (reading->processes, 0);

  if (!(reading->wants.flags & GPU_READINGS_COMMANDS))
    for (guint i = 0; i < reading->processes->len; i++)
      gpu_record_take (gpu_entry_at (reading->processes, i)->record, GPU_PROCESS_ROW_COMMAND, NULL);
}

/* A snapshot keeps no cell's state, and must lead to the same verdict. So the names are a value. */
static void
name_unread (GpuReading *reading, guint row, guint states)
{
  const GpuRecord *const records[] = { reading->record, reading->facts };
  g_autoptr (GStrvBuilder) names = NULL;

  for (guint i = 0; i < G_N_ELEMENTS (records) && records[i] != NULL; i++)
    for (guint j = 0; j < records[i]->table->n_rows; j++)
      if (states >> records[i]->cells[j].state & 1)
        {
          names = names ?: g_strv_builder_new ();
          g_strv_builder_add (names, records[i]->table->rows[j].name);
        }

  if (names != NULL)
    gpu_record_take (reading->record, row, g_strv_builder_end (names));
}

void
gpu_share_reading (GpuReading *reading, const GpuWants *wants, GpuRates *rates)
{
  reading->wants = *wants;
  drop_counters (reading);
  gpu_rates_apply (rates, reading);
  drop_processes (reading);

  /* The state is everybody's, and so is what a failure says. */
  for (guint row = ROW (PROBLEM) + 1; reading->problem == NULL && row < gpu_monitor_table.n_rows;
       row++)
    if (!gpu_wants_row (wants, row))
      gpu_record_set_missing (reading->record, row, GPU_CELL_MISSING, 0);

  for (guint i = reading->events->len; i-- > 0;)
    if (!(gpu_entry_get_flag (gpu_entry_at (reading->events, i)) & wants->flags))
      g_array_remove_index (reading->events, i);

  if (!(wants->flags & GPU_READINGS_ANY_FACTS))
    g_clear_pointer (&reading->facts, gpu_record_free);

  name_unread (reading, ROW (FAILED_READINGS), 1 << GPU_CELL_REFUSED | 1 << GPU_CELL_MALFORMED);
  name_unread (reading, ROW (FORBIDDEN_READINGS), 1 << GPU_CELL_FORBIDDEN);
}
