#include "gpu-reading-private.h"

#include "util/gpu-proc-private.h"

G_LOCK_DEFINE_STATIC (problems);

static void
clear_process (gpointer data)
{
  gpu_record_free (((GpuProcessReading *) data)->record);
}

GpuReading *
gpu_reading_new (GpuMonitorState state)
{
  GpuReading *self = g_atomic_rc_box_new0 (GpuReading);

  self->time = g_get_monotonic_time ();
  self->record = gpu_record_new (&gpu_monitor_table);
  self->processes = g_array_new (FALSE, FALSE, sizeof (GpuProcessReading));
  g_array_set_clear_func (self->processes, clear_process);
  gpu_record_set_uint (self->record, GPU_MONITOR_ROW_STATE, state);
  return self;
}

static void
clear_reading (gpointer data)
{
  GpuReading *self = data;

  gpu_record_free (self->record);
  g_array_unref (self->processes);
}

void
gpu_reading_unref (GpuReading *self)
{
  g_atomic_rc_box_release_full (self, clear_reading);
}

void
gpu_reading_fail (GpuReading *self, GpuMonitorState state, GpuRecord *problem)
{
  static GHashTable *problems;
  const char *message = gpu_record_get_pointer (problem, GPU_PROBLEM_ROW_MESSAGE);
  GpuProblem *object;

  /* A monitor's problem hides readings, not an API's devices. */
  gpu_record_set_missing (problem, GPU_PROBLEM_ROW_API, GPU_CELL_MISSING, 0);
  gpu_record_set_uint (problem, GPU_PROBLEM_ROW_HIDES_HARDWARE, FALSE);

  G_LOCK (problems);
  if (problems == NULL)
    problems = g_hash_table_new (g_str_hash, g_str_equal);

  object = g_hash_table_lookup (problems, message);
  if (object != NULL)
    gpu_record_free (problem);
  else
    g_hash_table_insert (problems, (gpointer) message, object = gpu_record_object_new (problem));
  G_UNLOCK (problems);

  gpu_record_set_uint (self->record, GPU_MONITOR_ROW_STATE, state);
  gpu_record_take (self->record, GPU_MONITOR_ROW_PROBLEM, g_object_ref (object));
}

GpuRecord *
gpu_reading_add_process (GpuReading *self, guint pid, gboolean named)
{
  GpuProcessReading process = { 0, gpu_record_new (&gpu_process_table) };
  guint64 started = 0;

  gpu_record_set_uint (process.record, GPU_PROCESS_ROW_PID, pid);
  if (named)
    gpu_record_take (process.record, GPU_PROCESS_ROW_NAME, gpu_proc_read_name (pid, &started));

  process.key = started << 32 | pid;
  g_array_append_val (self->processes, process);
  return process.record;
}
