#include "gpu-nvml-private.h"

#include <dlfcn.h>
#include <unistd.h>

#include "util/gpu-proc-private.h"
#include "util/gpu-sysfs-private.h"

#define SYMBOL(name, slot) { name, G_STRUCT_OFFSET (GpuNvml, slot) }

#define LIST(name, symbol, arguments) SYMBOL (symbol, name),

static const GpuSymbol symbols[] = {
  GPU_NVML_FUNCTIONS (LIST) /* Then those with an older symbol, or of another type. */
  SYMBOL ("nvmlErrorString", ErrorString),
  SYMBOL ("nvmlDeviceGetCurrentClocksThrottleReasons", GetClocksReasons),
  SYMBOL ("nvmlDeviceGetComputeRunningProcesses_v3", GetProcesses2[GPU_NVML_LIST_COMPUTE]),
  SYMBOL ("nvmlDeviceGetGraphicsRunningProcesses_v3", GetProcesses2[GPU_NVML_LIST_GRAPHICS]),
  SYMBOL ("nvmlDeviceGetComputeRunningProcesses_v2", GetProcesses2[GPU_NVML_LIST_COMPUTE]),
  SYMBOL ("nvmlDeviceGetGraphicsRunningProcesses_v2", GetProcesses2[GPU_NVML_LIST_GRAPHICS]),
  SYMBOL ("nvmlDeviceGetComputeRunningProcesses", GetProcesses1[GPU_NVML_LIST_COMPUTE]),
  SYMBOL ("nvmlDeviceGetGraphicsRunningProcesses", GetProcesses1[GPU_NVML_LIST_GRAPHICS]),
  SYMBOL ("nvmlDeviceGetMPSComputeRunningProcesses_v3", GetProcesses2[GPU_NVML_LIST_MPS]),
  SYMBOL ("nvmlDeviceGetMPSComputeRunningProcesses_v2", GetProcesses2[GPU_NVML_LIST_MPS]),
  SYMBOL ("nvmlDeviceGetMPSComputeRunningProcesses", GetProcesses1[GPU_NVML_LIST_MPS]),
};

static const struct
{
  int code;
  GpuProblemCode problem;
  const char *remedy;
} known_failures[] = {
  { GPU_NVML_NO_PERMISSION, GPU_PROBLEM_CODE_NO_DEVICE, "Check that you may open /dev/nvidia*." },
  { GPU_NVML_NOT_FOUND, GPU_PROBLEM_CODE_NO_DEVICE, "In a container, pass this GPU in." },
  { GPU_NVML_DRIVER_NOT_LOADED, GPU_PROBLEM_CODE_FAILED,
    "Load the nvidia kernel module; in a container, pass the GPU in." },
  { GPU_NVML_GPU_IS_LOST, GPU_PROBLEM_CODE_FAILED,
    "Look for NVRM lines in the kernel's log; a reboot may bring the GPU back." },
  { GPU_NVML_RESET_REQUIRED, GPU_PROBLEM_CODE_FAILED,
    "The GPU needs a reset. End its processes, and run nvidia-smi --gpu-reset." },
  { GPU_NVML_OPERATING_SYSTEM, GPU_PROBLEM_CODE_NO_DEVICE,
    "A cgroup keeps this process from the GPU. In a container or a batch job, ask for the GPU." },
  { GPU_NVML_LIB_RM_VERSION_MISMATCH, GPU_PROBLEM_CODE_VERSION_MISMATCH,
    "The library and the nvidia kernel module have different versions. Reboot after a driver update." },
  { GPU_NVML_UNKNOWN, GPU_PROBLEM_CODE_FAILED,
    "In a container, restart the container: it may have lost its access to the GPU. Elsewhere, look for NVRM lines in the kernel's log." },
};

#define INSTALL_REMEDY "For readings, install the NVML of NVIDIA's driver."

G_LOCK_DEFINE_STATIC (load);

gboolean
gpu_nvml_is_fatal (int code)
{
  return code == GPU_NVML_GPU_IS_LOST || code == GPU_NVML_RESET_REQUIRED;
}

gboolean
gpu_nvml_is_unsupported (int code)
{
  /* A fan or a link that is not there is an invalid argument. */
  return code == GPU_NVML_NOT_SUPPORTED || code == GPU_NVML_FUNCTION_NOT_FOUND
         || code == GPU_NVML_INVALID_ARGUMENT;
}

gboolean
gpu_nvml_is_shortage (int code)
{
  return code == GPU_NVML_MEMORY || code == GPU_NVML_INSUFFICIENT_RESOURCES;
}

void
gpu_nvml_set_failure (GpuRecord *record, guint row, int code)
{
  GpuCellState state = code == GPU_NVML_NO_PERMISSION ? GPU_CELL_FORBIDDEN : GPU_CELL_REFUSED;

  gpu_record_set_missing (record, row,
                          gpu_nvml_is_unsupported (code) ? GPU_CELL_UNSUPPORTED : state, code);
}

static GpuRecord *
explain (const GpuNvml *nvml, const char *about, int code)
{
  const char *text = nvml->ErrorString != NULL ? nvml->ErrorString (code) : NULL;
  const char *remedy = "Look for NVRM lines in the kernel's log.";
  GpuProblemCode kind = GPU_PROBLEM_CODE_FAILED;

  for (guint i = 0; i < G_N_ELEMENTS (known_failures); i++)
    if (known_failures[i].code == code)
      {
        kind = known_failures[i].problem;
        remedy = known_failures[i].remedy;
      }

  /* NVML gives this code also to a container that has the library and none of the nodes. */
  if (code == GPU_NVML_DRIVER_NOT_LOADED && !gpu_proc_in_first_namespace ()
      && access ("/dev/nvidiactl", F_OK) != 0)
    kind = GPU_PROBLEM_CODE_NO_DEVICE;

  return gpu_problem_record_new (0, GPU_NVML_LIBRARY, kind, "%s: %s: %s (%d). %s", GPU_NVML_LIBRARY,
                                 about, text ?: "error", code, remedy);
}

void
gpu_nvml_fail (const GpuNvml *nvml, const char *about, int code, GpuReading *reading)
{
  gboolean lost = gpu_nvml_is_fatal (code) || code == GPU_NVML_UNKNOWN;

  gpu_reading_fail (reading, lost ? GPU_MONITOR_STATE_LOST : GPU_MONITOR_STATE_UNSUPPORTED,
                    explain (nvml, about, code));
  if (gpu_nvml_is_shortage (code) || !gpu_sysfs_can_open_files ())
    gpu_problem_record_own (reading->problem);
  if (code == GPU_NVML_RESET_REQUIRED)
    gpu_record_set_uint (reading->record, GPU_MONITOR_ROW_RECOVERY_ACTION,
                         GPU_RECOVERY_ACTION_RESET);
}

static const GpuNvml *
load (GpuRecord **problem)
{
  static GpuNvml nvml;
  static gpointer library;
  gboolean loaded, usable;

  G_LOCK (load);
  if (library == NULL && (library = gpu_library_open_nvidia (GPU_NVML_LIBRARY)) != NULL)
    gpu_library_resolve (library, symbols, G_N_ELEMENTS (symbols), &nvml);
  loaded = library != NULL;
  usable = nvml.Init != NULL && nvml.Shutdown != NULL && nvml.GetHandleByPciBusId != NULL;
  G_UNLOCK (load);

  if (usable)
    return &nvml;

  if (loaded)
    *problem = gpu_problem_record_new (0, GPU_NVML_LIBRARY, GPU_PROBLEM_CODE_NOT_INSTALLED,
                                       GPU_NVML_LIBRARY " is incomplete. " INSTALL_REMEDY);
  else
    *problem = gpu_problem_record_new_unloadable (0, GPU_NVML_LIBRARY, INSTALL_REMEDY);
  return NULL;
}

const GpuNvml *
gpu_nvml_init (GpuReading *reading)
{
  GpuRecord *problem = NULL;
  const GpuNvml *nvml = load (&problem);
  int code;

  if (nvml == NULL)
    {
      gpu_reading_fail (reading, GPU_MONITOR_STATE_UNSUPPORTED, problem);
      return NULL;
    }

  /* Not with NVML_INIT_FLAG_NO_ATTACH, after which no address leads to a handle. */
  code = nvml->Init ();
  if (code == GPU_NVML_SUCCESS)
    return nvml;

  /* A job that was not given a card may still start NVML. One that may not has seen nothing. */
  gpu_nvml_fail (nvml, "nvmlInit", code, reading);
  if (code == GPU_NVML_NO_PERMISSION)
    gpu_problem_record_own (reading->problem);
  return NULL;
}

int
gpu_nvml_set_number (GpuRecord *record, guint row, int code, double value)
{
  if (code == GPU_NVML_SUCCESS)
    gpu_record_set_number (record, row, value);
  return code;
}

int
gpu_nvml_read_number (const GpuNvmlCard *card, const GpuNvmlNumber *number, GpuRecord *record)
{
  gpointer function = G_STRUCT_MEMBER (gpointer, card->nvml, number->function);
  int (*plain) (gpointer device, guint *value) = function;
  int (*choosing) (gpointer device, int choice, guint *value) = function;
  guint value = 0;
  int code;

  if (function == NULL)
    return GPU_NVML_FUNCTION_NOT_FOUND;

  code = number->choice < 0 ? plain (card->device, &value)
                            : choosing (card->device, number->choice, &value);
  return gpu_nvml_set_number (
      record, number->row, code,
      value >= number->lowest && value <= number->highest ? value / number->unit : NAN);
}

double
gpu_nvml_get_field (const GpuNvmlFieldValue *field)
{
  /* By nvmlValueType_t. */
  const double values[] = { field->value.d,
                            field->value.ui,
                            (double) field->value.ul,
                            (double) field->value.ull,
                            (double) field->value.ull,
                            field->value.si };
  double value = (guint) field->type < G_N_ELEMENTS (values) ? values[field->type] : NAN;

  return field->code == GPU_NVML_SUCCESS && value >= 0 && value < 0x1p63 ? value : NAN;
}
