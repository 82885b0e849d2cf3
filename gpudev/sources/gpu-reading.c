#include "gpu-reading-private.h"

#include "util/gpu-proc-private.h"

static void
clear_entry (gpointer data)
{
  gpu_record_free (((GpuEntry *) data)->record);
}

GpuReadings
gpu_entry_get_flag (const GpuEntry *event)
{
  return gpu_record_get_uint (event->record, GPU_EVENT_ROW_KIND) == GPU_EVENT_KIND_CLOCK_CHANGE
             ? GPU_READINGS_CLOCK_EVENTS
             : GPU_READINGS_EVENTS;
}

static GArray *
make_entries (void)
{
  GArray *entries = g_array_new (FALSE, FALSE, sizeof (GpuEntry));

  g_array_set_clear_func (entries, clear_entry);
  return entries;
}

void
gpu_entries_copy (GArray *to, const GArray *from)
{
  for (guint i = 0; i < from->len; i++)
    {
      GpuEntry entry = { gpu_entry_at (from, i)->key,
                         gpu_record_copy (gpu_entry_at (from, i)->record) };

      g_array_append_val (to, entry);
    }
}

GpuReading *
gpu_reading_new (GpuMonitorState state)
{
  GpuReading *self = g_new0 (GpuReading, 1);

  self->started = self->finished = g_get_monotonic_time ();
  self->record = gpu_record_new (&gpu_monitor_table);
  self->processes = make_entries ();
  self->counters = g_array_new (FALSE, FALSE, sizeof (GpuCounter));
  self->events = make_entries ();
  self->parts = make_entries ();
  gpu_reading_set_state (self, state);
  return self;
}

GpuReading *
gpu_reading_copy (const GpuReading *self)
{
  GpuReading *copy = g_memdup2 (self, sizeof *self);

  copy->record = gpu_record_copy (self->record);
  copy->problem = self->problem != NULL ? gpu_record_copy (self->problem) : NULL;
  copy->facts = self->facts != NULL ? gpu_record_copy (self->facts) : NULL;
  copy->counters = g_array_copy (self->counters);
  copy->events = make_entries ();
  gpu_entries_copy (copy->events, self->events);
  copy->processes = make_entries ();
  gpu_entries_copy (copy->processes, self->processes);
  copy->parts = make_entries ();
  gpu_entries_copy (copy->parts, self->parts);
  return copy;
}

void
gpu_reading_free (GpuReading *self)
{
  gpu_record_free (self->record);
  gpu_record_free (self->problem);
  g_array_unref (self->processes);
  g_array_unref (self->counters);
  g_array_unref (self->events);
  g_array_unref (self->parts);
  gpu_record_free (self->facts);
  g_free (self);
}

GpuMonitorState
gpu_reading_get_state (const GpuReading *self)
{
  return gpu_record_get_uint (self->record, GPU_MONITOR_ROW_STATE);
}

void
gpu_reading_set_state (GpuReading *self, GpuMonitorState state)
{
  gpu_record_set_uint (self->record, GPU_MONITOR_ROW_STATE, state);
}

void
gpu_reading_fail (GpuReading *self, GpuMonitorState state, GpuRecord *problem)
{
  gpu_record_free (self->record);
  self->record = gpu_record_new (&gpu_monitor_table);
  gpu_reading_set_state (self, state);

  gpu_record_free (self->problem);
  self->problem = problem;
  g_clear_pointer (&self->facts, gpu_record_free);
  g_array_set_size (self->parts, 0);
  g_array_set_size (self->processes, 0);
  g_array_set_size (self->counters, 0);
  self->partial = FALSE;
}

GpuReading *
gpu_reading_new_lost (GpuRecord *problem)
{
  GpuReading *self = gpu_reading_new (GPU_MONITOR_STATE_LOST);

  self->problem = problem;
  return self;
}

GpuRecord *
gpu_reading_add_process (GpuReading *self, guint pid, gboolean named)
{
  GpuEntry process = { 0, gpu_record_new (&gpu_process_table) };
  GpuProcStat stat = named ? gpu_proc_read_stat (pid) : (GpuProcStat){ NULL };

  gpu_record_set_uint (process.record, GPU_PROCESS_ROW_PID, pid);
  gpu_record_take (process.record, GPU_PROCESS_ROW_NAME, stat.name);

  process.key = gpu_entry_make_process_key (pid, stat.started);
  g_array_append_val (self->processes, process);
  return process.record;
}

GpuRecord *
gpu_reading_add_event (GpuReading *self, GpuEventKind kind, const char *message)
{
  GpuEntry event = { g_get_monotonic_time (), gpu_record_new (&gpu_event_table) };

  gpu_record_set_uint (event.record, GPU_EVENT_ROW_KIND, kind);
  gpu_record_take (event.record, GPU_EVENT_ROW_MESSAGE, g_strdup (message));
  g_array_append_val (self->events, event);
  return event.record;
}

GpuRecord *
gpu_reading_add_part (GpuReading *self)
{
  GpuEntry part = { 0, gpu_record_new (&gpu_card_table) };

  g_array_append_val (self->parts, part);
  return part.record;
}

void
gpu_reading_add_counter (GpuReading *self, GpuCounter counter)
{
  if (counter.clock == 0 && counter.kind != GPU_COUNTER_CLIENT_CYCLES)
    counter.clock = g_get_monotonic_time () * 1000;
  counter.capacity = MAX (counter.capacity, 1);
  g_array_append_val (self->counters, counter);
}
