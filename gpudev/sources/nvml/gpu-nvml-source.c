/* NVML as a source: opens a card, and has each sort of reading taken. */

#include "gpu-nvml-private.h"

#include "util/gpu-proc-private.h"
#include "util/gpu-sysfs-private.h"

/* A refusal takes longer than an answer, so it is remembered. It can end all the same, as when MIG
 * is switched off. */
constexpr GTimeSpan REFUSAL_LIFETIME = 5 * G_TIME_SPAN_SECOND;

static gboolean
serves (const GpuFoundCard *card)
{
  const char *driver = gpu_record_get_pointer (card->record, GPU_CARD_ROW_KERNEL_DRIVER);

  /* Under WSL, and in some containers, NVML knows GPUs that sysfs does not show. */
  if (card->folder == NULL)
    return gpu_record_get_uint (card->record, GPU_CARD_ROW_VENDOR_ID) == GPU_VENDOR_NVIDIA;
  return g_strcmp0 (driver, "nvidia") == 0
         && gpu_record_has (card->record, GPU_CARD_ROW_PCI_ADDRESS);
}

static void
nvml_close (gpointer state)
{
  GpuNvmlCard *self = state;

  gpu_nvml_rates_clear (self);
  if (self->event_set != NULL)
    GPU_NVML_CALL (self->nvml, EventSetFree, self->event_set);
  self->nvml->Shutdown ();
  g_hash_table_unref (self->processes.known);
  gpu_record_free (self->refusals);
  g_free (self->instance);
  g_free (self);
}

static gpointer
nvml_open (const GpuFoundCard *card, GpuReading *reading)
{
  const char *address = gpu_record_get_pointer (card->record, GPU_CARD_ROW_PCI_ADDRESS);
  const char *uuid = gpu_record_get_pointer (card->record, GPU_CARD_ROW_UUID);
  const GpuNvml *nvml = gpu_nvml_init (reading);

  GpuNvmlCard *self;
  int code;

  if (nvml == NULL)
    {
      /* A container that has none of the cards has no use for the library. */
      if (gpu_record_get_uint (reading->problem, GPU_PROBLEM_ROW_CODE)
              == GPU_PROBLEM_CODE_NOT_INSTALLED
          && !gpu_proc_in_first_namespace () && !gpu_nvidia_is_given (card))
        gpu_record_set_uint (reading->problem, GPU_PROBLEM_ROW_CODE, GPU_PROBLEM_CODE_NO_DEVICE);
      return NULL;
    }

  self = g_new0 (GpuNvmlCard, 1);
  self->address = address ?: "a GPU that is not on PCI";
  self->nvml = nvml;
  self->processes = (GpuNvmlProcesses){ g_hash_table_new_full (NULL, NULL, NULL, g_free),
                                        gpu_proc_in_first_namespace (), 64 };

  code = address != NULL ? nvml->GetHandleByPciBusId (address, &self->device) : GPU_NVML_NOT_FOUND;
  if (code == GPU_NVML_SUCCESS && gpu_nvml_instances_open (self, uuid, reading))
    return self;

  if (code == GPU_NVML_NOT_FOUND && self->device == NULL && card->folder != NULL
      && gpu_nvidia_is_given (card))
    gpu_reading_fail (
        reading, GPU_MONITOR_STATE_UNSUPPORTED,
        gpu_problem_record_new (
            0, GPU_NVML_LIBRARY, GPU_PROBLEM_CODE_FAILED,
            "NVIDIA's driver has %s, and could not start it. Look for NVRM lines in the kernel's log.",
            address));
  else if (code != GPU_NVML_SUCCESS)
    gpu_nvml_fail (self->nvml, self->address, code, reading);
  nvml_close (self);
  return NULL;
}

static void
nvml_read (gpointer state, GpuReading *reading)
{
  GpuNvmlCard *self = state;

  if (!gpu_nvml_instances_confirm (self, reading))
    return;

  if (self->refusals == NULL || reading->started - self->refusals_time > REFUSAL_LIFETIME)
    {
      gpu_record_free (self->refusals);
      self->refusals = gpu_record_new (&gpu_monitor_table);
      self->refusals_time = reading->started;
      self->processes.load_unsupported = FALSE;
    }

  /* The events come first, since they tell why a card is lost. */
  self->fatal_code = 0;
  gpu_nvml_events_read (self, reading);
  gpu_nvml_queries_read (self, reading);
  if (self->fatal_code == 0)
    gpu_nvml_rates_read (self, reading);
  if (self->fatal_code == 0 && gpu_reading_wants_processes (reading))
    gpu_nvml_processes_read (self, reading);

  if (self->fatal_code == 0)
    gpu_reading_set_state (reading, GPU_MONITOR_STATE_ACTIVE);
  else
    gpu_nvml_fail (self->nvml, self->address, self->fatal_code, reading);
}

const GpuSource gpu_nvml_source = {
  .library = GPU_NVML_LIBRARY,
  .serves = serves,
  .read_facts = gpu_nvidia_read_facts,
  .forbids_sleep = gpu_nvidia_forbids_sleep,
  .find_node = gpu_nvidia_find_node,
  .open = nvml_open,
  .read = nvml_read,
  .close = nvml_close,
  .is_divided = gpu_nvml_instances_are_enabled,
  .read_log = gpu_nvidia_read_log,
  .read_driver_facts = gpu_nvml_facts_read,
  .read_parts = gpu_nvml_instances_list,
};
