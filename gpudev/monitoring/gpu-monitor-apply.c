/* How a monitor shows a reading: its properties, its processes and its signals. */

#include "gpu-monitor-private.h"

#include "gpu-process-private.h"

/* Processes that stay keep their object and their order, and new ones come last. */
static void
update_processes (GpuMonitor *self, const GpuReading *reading)
{
  g_autoptr (GHashTable) fresh = g_hash_table_new (g_int64_hash, g_int64_equal);
  g_autoptr (GPtrArray) before = gpu_listing_ref_items (self->processes);
  g_autoptr (GPtrArray) after = g_ptr_array_new_with_free_func (g_object_unref);
  GpuEntry *all = (GpuEntry *) reading->processes->data;
  guint stops = self->stops;

  for (guint i = 0; i < reading->processes->len; i++)
    g_hash_table_add (fresh, &all[i]);

  for (guint i = 0; i < before->len; i++)
    {
      guint64 key = gpu_process_get_key (before->pdata[i]);
      gpointer found;

      if (!g_hash_table_steal_extended (fresh, &key, &found, NULL))
        continue;

      g_ptr_array_add (after, g_object_ref (before->pdata[i]));
      gpu_process_update (before->pdata[i], reading, found);
      if (self->stops != stops)
        return;
    }

  for (guint i = 0; i < reading->processes->len; i++)
    if (g_hash_table_contains (fresh, &all[i]))
      g_ptr_array_add (after, gpu_process_new (reading, &all[i]));

  gpu_listing_set_items (self->processes, after);
}

/* A problem that persists stays the same object, so that nothing is emitted for it. */
static void
add_problem (GpuMonitor *self, GpuReading *reading)
{
  GpuProblem *shown = gpu_monitor_get_problem (self);

  if (reading->problem == NULL)
    return;

  if (shown != NULL && gpu_record_equal (gpu_record_of (shown), reading->problem))
    g_object_ref (shown);
  else
    shown = gpu_record_object_new (g_steal_pointer (&reading->problem));
  gpu_record_take (reading->record, GPU_MONITOR_ROW_PROBLEM, shown);
}

static void
tell_events (GpuMonitor *self, const GpuReading *reading, guint stops)
{
  gint64 told = self->events_time;

  self->events_time = reading->finished;
  for (guint i = 0; i < reading->events->len && self->stops == stops; i++)
    {
      const GpuEntry *found = gpu_entry_at (reading->events, i);

      if ((gint64) found->key > told)
        {
          g_autoptr (GpuEvent) event = gpu_record_object_new (gpu_record_copy (found->record));

          g_signal_emit (self, gpu_monitor_event_signal, 0, event);
        }
    }
}

void
gpu_monitor_apply (GpuMonitor *self, GpuReading *reading)
{
  guint stops = self->stops;

  /* A handler that samples would change the lists that are being walked. */
  if (self->applying || reading->started <= self->reading_time)
    return;

  self->reading_time = reading->started;
  self->has_facts |= reading->facts != NULL;
  reading->wants = self->wants;
  if (self->captures)
    gpu_card_keep_reading (self->card, gpu_reading_copy (reading));
  add_problem (self, reading);

  /* Any handler may stop the monitor. */
  self->applying = TRUE;
  if (self->card != NULL)
    gpu_card_follow_reading (self->card, reading);
  if (self->stops == stops)
    update_processes (self, reading);
  if (self->stops == stops)
    gpu_record_object_update (self, reading->record);
  tell_events (self, reading, stops);
  self->applying = FALSE;

  if (self->stops == stops)
    g_signal_emit (self, gpu_monitor_sampled_signal, 0);
}
