/* The processes of an NVIDIA card. */

#include "gpu-nvml-private.h"

#include "util/gpu-proc-private.h"

constexpr int MAX_PROCESSES = 65536;
constexpr int MAX_TRIES = 4;

/* Each process's load costs milliseconds to ask for, and the driver samples it a few times a
 * second. So it is asked for this often, however fast the ticks come. */
constexpr GTimeSpan LOAD_PERIOD_US = 900 * G_TIME_SPAN_MILLISECOND;

typedef struct
{
  double gpu, encoder, decoder;
} Loads;

typedef struct
{
  guint64 memory[GPU_NVML_N_LISTS];
  gboolean memory_unknown;
  gboolean listed;
  gboolean computes;
  gboolean ours; /* the number means this process in our own namespace */
  Loads loads;
} Process;

/* The list may grow between two calls, so the next gets more room than was asked for. */
static gboolean
make_room (GpuNvmlProcesses *self, int code, guint needed)
{
  if (code != GPU_NVML_INSUFFICIENT_SIZE || needed > MAX_PROCESSES)
    return FALSE;

  self->room = MIN (MAX (needed, self->room) * 2, MAX_PROCESSES);
  return TRUE;
}

static void
add_entry (GpuNvmlProcesses *self, guint list, const GpuNvmlProcess1 *entry)
{
  gpointer key = GUINT_TO_POINTER (entry->pid);
  Process *process = g_hash_table_lookup (self->known, key);

  if (process == NULL)
    {
      process = g_new0 (Process, 1);
      process->loads = (Loads){ NAN, NAN, NAN };

      /* In a container the number may be the host's, and some other process's here. */
      process->ours = self->first_namespace || gpu_proc_holds_nvidia_node (entry->pid);
      g_hash_table_insert (self->known, key, process);
    }

  /* Under MIG, a list has one entry for each instance that the process uses. */
  process->listed = TRUE;
  process->computes |= list == GPU_NVML_LIST_COMPUTE || list == GPU_NVML_LIST_MPS;
  process->memory_unknown |= entry->memory == G_MAXUINT64;
  process->memory[list] += entry->memory;
}

/* Returns the number of entries, or NVML's code with a minus sign. */
static int
read_entries (GpuNvmlProcesses *self, GpuNvmlListProcesses get, gsize size, gpointer device,
              guint list)
{
  int code = GPU_NVML_FUNCTION_NOT_FOUND;

  for (guint try = 0; get != NULL && try < MAX_TRIES; try++)
    {
      /* Twice the room, for a driver that writes longer records than it should. */
      g_autofree guint8 *entries = g_malloc0_n (self->room, 2 * size);
      guint count = self->room;

      code = get (device, &count, entries);
      if (make_room (self, code, count))
        continue;
      if (code != GPU_NVML_SUCCESS || count > self->room)
        break;

      for (guint i = 0; i < count; i++)
        add_entry (self, list, (const GpuNvmlProcess1 *) (entries + i * size));
      return (int) count;
    }
  return code > 0 ? -code : -1;
}

static gboolean
is_unsupported (int code)
{
  return code == GPU_NVML_FUNCTION_NOT_FOUND || code == GPU_NVML_NOT_SUPPORTED;
}

/* The first call has all that is needed, and its record has never changed. The later ones' grew
 * without notice in some 535 drivers, so they serve only where the first does not. */
static int
read_list (GpuNvmlProcesses *self, const GpuNvml *nvml, gpointer device, guint list)
{
  int count =
      read_entries (self, nvml->GetProcesses1[list], sizeof (GpuNvmlProcess1), device, list);

  if (is_unsupported (-count))
    count = read_entries (self, nvml->GetProcesses2[list], sizeof (GpuNvmlProcess2), device, list);
  return count;
}

static void
reset_load (gpointer pid, gpointer process, gpointer load)
{
  double value = *(const double *) load;

  ((Process *) process)->loads = (Loads){ value, value, value };
}

static void
raise_load (double *load, guint percent)
{
  *load = percent <= 100 ? MAX (*load, percent) : NAN;
}

static int
read_loads (GpuNvmlProcesses *self, const GpuNvml *nvml, gpointer device)
{
  g_autofree GpuNvmlProcessSample *samples = NULL;
  int code = GPU_NVML_INSUFFICIENT_SIZE;
  guint count = 0;
  gboolean answered;

  /* The driver's timestamps follow the wall clock, which may have been set back. */
  if (self->load_since == 0 || self->load_since > (guint64) g_get_real_time ())
    self->load_since = g_get_real_time () - G_TIME_SPAN_SECOND;

  for (guint try = 0; try < MAX_TRIES && (try == 0 || make_room (self, code, count)); try++)
    {
      g_free (samples);
      samples = g_new0 (GpuNvmlProcessSample, count = self->room);
      code = nvml->GetProcessUtilization (device, samples, &count, self->load_since);
    }

  /* The driver lists the processes that were busy, and "not found" means that none was. */
  answered = code == GPU_NVML_NOT_FOUND || (code == GPU_NVML_SUCCESS && count <= self->room);
  g_hash_table_foreach (self->known, reset_load, &(double){ answered ? 0 : NAN });
  self->load_unsupported = code == GPU_NVML_NOT_SUPPORTED;

  for (guint i = 0; answered && code == GPU_NVML_SUCCESS && i < count; i++)
    {
      Process *process = g_hash_table_lookup (self->known, GUINT_TO_POINTER (samples[i].pid));

      if (process != NULL)
        {
          raise_load (&process->loads.gpu, samples[i].sm);
          raise_load (&process->loads.encoder, samples[i].encoder);
          raise_load (&process->loads.decoder, samples[i].decoder);
        }
      self->load_since = MAX (self->load_since, samples[i].timestamp);
    }
  return code;
}

static gboolean
report_or_forget (gpointer pid, gpointer value, gpointer reading)
{
  Process *process = value;
  guint64 memory = 0;
  GpuRecord *record;

  if (!process->listed)
    return TRUE;

  /* A process that is in several lists has the same memory in each. */
  for (guint list = 0; list < GPU_NVML_N_LISTS; list++)
    memory = MAX (memory, process->memory[list]);

  record = gpu_reading_add_process (reading, GPOINTER_TO_UINT (pid), process->ours);
  gpu_record_set_uint (record, GPU_PROCESS_ROW_COMPUTES, process->computes);
  if (!process->memory_unknown)
    gpu_record_set_uint (record, GPU_PROCESS_ROW_MEMORY_USED, memory);
  gpu_record_set_double (record, GPU_PROCESS_ROW_UTILIZATION, process->loads.gpu);
  gpu_record_set_double (record, GPU_PROCESS_ROW_ENCODER_UTILIZATION, process->loads.encoder);
  gpu_record_set_double (record, GPU_PROCESS_ROW_DECODER_UTILIZATION, process->loads.decoder);
  gpu_record_set_double (record, GPU_PROCESS_ROW_VIDEO_UTILIZATION,
                         fmax (process->loads.encoder, process->loads.decoder));

  *process = (Process){ .ours = process->ours, .loads = process->loads };
  return FALSE;
}

void
gpu_nvml_processes_read (GpuNvmlCard *card, GpuReading *reading)
{
  GpuNvmlProcesses *self = &card->processes;
  int counts[GPU_NVML_N_LISTS];
  gboolean complete = self->first_namespace;
  gboolean any = FALSE;

  for (guint list = 0; list < GPU_NVML_N_LISTS; list++)
    {
      counts[list] = read_list (self, card->nvml, card->memory_device, list);

      /* A driver or a card that has no list of MPS clients has no such clients. */
      if (list == GPU_NVML_LIST_MPS && is_unsupported (-counts[list]))
        counts[list] = 0;
      if (gpu_nvml_is_fatal (-counts[list]))
        card->fatal_code = -counts[list];
      if (counts[list] < 0 && list != GPU_NVML_LIST_GRAPHICS)
        gpu_nvml_set_failure (reading->record, GPU_MONITOR_ROW_PROCESSES, -counts[list]);
      complete &= counts[list] >= 0;
      any |= counts[list] > 0;
    }

  if (any && card->nvml->GetProcessUtilization != NULL && !self->load_unsupported
      && (self->load_time == 0 || reading->started - self->load_time >= LOAD_PERIOD_US))
    {
      int code = read_loads (self, card->nvml, card->device);

      if (gpu_nvml_is_fatal (code))
        card->fatal_code = code;
      self->load_time = reading->started;
    }

  /* That a process here has the number and holds a node is enough to name it, but is no proof. */
  if (!self->first_namespace)
    reading->pid_origin = GPU_PID_ORIGIN_UNKNOWN;

  g_hash_table_foreach_remove (self->known, report_or_forget, reading);
  gpu_record_set_uint (reading->record, GPU_MONITOR_ROW_PROCESSES_COMPLETE, complete);
  reading->held = counts[GPU_NVML_LIST_COMPUTE] > 0 || counts[GPU_NVML_LIST_MPS] > 0;
}
