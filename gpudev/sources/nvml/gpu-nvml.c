#include "gpu-nvml-private.h"

#include <dlfcn.h>

#define SYMBOL(name, slot)                \
  {                                       \
    name, G_STRUCT_OFFSET (GpuNvml, slot) \
  }

static const GpuSymbol symbols[] = {
  SYMBOL ("nvmlInit_v2", Init),
  SYMBOL ("nvmlShutdown", Shutdown),
  SYMBOL ("nvmlDeviceGetHandleByPciBusId_v2", GetHandleByPciBusId),
  SYMBOL ("nvmlErrorString", ErrorString),
  SYMBOL ("nvmlDeviceGetHandleByUUID", GetHandleByUUID),
  SYMBOL ("nvmlDeviceGetUUID", GetUUID),
  SYMBOL ("nvmlDeviceGetMemoryInfo", GetMemoryInfo1),
  SYMBOL ("nvmlDeviceGetMemoryInfo_v2", GetMemoryInfo2),
  SYMBOL ("nvmlDeviceGetUtilizationRates", GetUtilizationRates),
  SYMBOL ("nvmlDeviceGetEncoderUtilization", GetEncoderUtilization),
  SYMBOL ("nvmlDeviceGetDecoderUtilization", GetDecoderUtilization),
  SYMBOL ("nvmlDeviceGetTemperature", GetTemperature),
  SYMBOL ("nvmlDeviceGetTemperatureV", GetTemperatureV),
  SYMBOL ("nvmlDeviceGetPowerUsage", GetPowerUsage),
  SYMBOL ("nvmlDeviceGetEnforcedPowerLimit", GetEnforcedPowerLimit),
  SYMBOL ("nvmlDeviceGetFanSpeed", GetFanSpeed),
  SYMBOL ("nvmlDeviceGetFanSpeedRPM", GetFanSpeedRPM),
  SYMBOL ("nvmlDeviceGetClockInfo", GetClockInfo),
  SYMBOL ("nvmlDeviceGetCurrentClocksEventReasons", GetClocksReasons),
  SYMBOL ("nvmlDeviceGetCurrentClocksThrottleReasons", GetClocksReasons),
  SYMBOL ("nvmlDeviceGetFieldValues", GetFieldValues),
  SYMBOL ("nvmlDeviceGetProcessUtilization", GetProcessUtilization),
  SYMBOL ("nvmlDeviceGetComputeRunningProcesses_v3", GetProcesses2[0]),
  SYMBOL ("nvmlDeviceGetGraphicsRunningProcesses_v3", GetProcesses2[1]),
  SYMBOL ("nvmlDeviceGetComputeRunningProcesses_v2", GetProcesses2[0]),
  SYMBOL ("nvmlDeviceGetGraphicsRunningProcesses_v2", GetProcesses2[1]),
  SYMBOL ("nvmlDeviceGetComputeRunningProcesses", GetProcesses1[0]),
  SYMBOL ("nvmlDeviceGetGraphicsRunningProcesses", GetProcesses1[1]),
};

#define INSTALL_REMEDY "For readings, install the NVML of NVIDIA's driver."

G_LOCK_DEFINE_STATIC (load);

gboolean
gpu_nvml_is_fatal (int code)
{
  return code == GPU_NVML_GPU_IS_LOST;
}

GpuRecord *
gpu_nvml_explain (const GpuNvml *nvml, const char *subject, int code)
{
  const char *text = nvml->ErrorString != NULL ? nvml->ErrorString (code) : NULL;
  const char *remedy = "Look for NVRM lines in the kernel's log; a reboot may bring the GPU back.";
  GpuProblemCode kind = GPU_PROBLEM_CODE_FAILED;

  if (code == GPU_NVML_DRIVER_NOT_LOADED)
    remedy = "Load the nvidia kernel module; in a container, pass the GPU in.";
  else if (code == GPU_NVML_NO_PERMISSION)
    remedy = "Check that you may open /dev/nvidia*.";
  else if (code == GPU_NVML_NOT_FOUND)
    {
      kind = GPU_PROBLEM_CODE_NO_DEVICE;
      remedy = "In a container, pass this GPU in.";
    }
  else if (code == GPU_NVML_LIB_RM_VERSION_MISMATCH)
    {
      kind = GPU_PROBLEM_CODE_VERSION_MISMATCH;
      remedy = "The library and the nvidia kernel module have different versions. Reboot after a "
               "driver update.";
    }

  return gpu_problem_record_new (0, GPU_NVML_LIBRARY, kind, "%s: %s: %s (%d). %s", GPU_NVML_LIBRARY,
                                 subject, text ?: "error", code, remedy);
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
gpu_nvml_init (GpuRecord **problem)
{
  const GpuNvml *nvml = load (problem);
  int code;

  if (nvml == NULL)
    return NULL;

  /* Not with NVML_INIT_FLAG_NO_ATTACH, after which no address leads to a handle. */
  code = nvml->Init ();
  if (code == GPU_NVML_SUCCESS)
    return nvml;

  *problem = gpu_nvml_explain (nvml, "nvmlInit", code);
  return NULL;
}

int
gpu_nvml_read_memory (const GpuNvml *nvml, gpointer device, GpuRecord *record)
{
  GpuNvmlMemory2 memory = { .version = GPU_NVML_VERSION (GpuNvmlMemory2, 2) };
  GpuNvmlMemory1 old = { 0 };
  int code = nvml->GetMemoryInfo2 != NULL ? nvml->GetMemoryInfo2 (device, &memory)
                                          : GPU_NVML_FUNCTION_NOT_FOUND;

  if (code == GPU_NVML_SUCCESS)
    gpu_record_set_uint (record, GPU_MONITOR_ROW_MEMORY_RESERVED, memory.reserved);
  else if (code == GPU_NVML_FUNCTION_NOT_FOUND && nvml->GetMemoryInfo1 != NULL)
    {
      /* Drivers before 510 can't tell what is reserved from what is used. */
      code = nvml->GetMemoryInfo1 (device, &old);
      memory = (GpuNvmlMemory2){ .total = old.total, .free = old.free, .used = old.used };
    }

  if (code == GPU_NVML_SUCCESS)
    {
      gpu_record_set_uint (record, GPU_MONITOR_ROW_MEMORY_TOTAL, memory.total);
      gpu_record_set_uint (record, GPU_MONITOR_ROW_MEMORY_FREE, memory.free);
      gpu_record_set_uint (record, GPU_MONITOR_ROW_MEMORY_USED, memory.used);
    }
  return code;
}
