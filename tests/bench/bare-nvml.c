#include "bare-nvml.h"

#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef int (*Function) (void *, void *, void *, void *, void *);

typedef struct
{
  const char *works, *name;
  void *arguments[4]; /* after the device */
} Call;

#define NUMBER(n) ((void *) (uintptr_t) (n))

/* A structure starts with its version and size, and a field has ten words. */
static unsigned answer[4096], room = 64, samples = 64;
static unsigned memory[10] = { 0x2000028 }, temperature[3] = { 0x100000c }, fan[3] = { 0x100000c };
static unsigned repairs[3] = { 0x100000c }, sram[26] = { 0x1000068 }, fabric[9] = { 0x2000024 };
static unsigned fields[40] = { [0] = 82, [10] = 3, [20] = 4, [30] = 230 };

static const Call calls[] = {
  { "get once tick", "nvmlDeviceGetMemoryInfo_v2", { memory } },
  { "get once tick facts", "nvmlDeviceGetUtilizationRates", { answer } },
  { "once tick", "nvmlDeviceGetEncoderUtilization", { answer, answer + 1 } },
  { "once tick", "nvmlDeviceGetDecoderUtilization", { answer, answer + 1 } },
  { "once tick", "nvmlDeviceGetTemperatureV", { temperature } },
  { "once tick", "nvmlDeviceGetPowerUsage", { answer } },
  { "once tick", "nvmlDeviceGetEnforcedPowerLimit", { answer } },
  { "once tick", "nvmlDeviceGetClockInfo", { NUMBER (0), answer } },
  { "once tick", "nvmlDeviceGetClockInfo", { NUMBER (2), answer } },
  { "once tick", "nvmlDeviceGetClockInfo", { NUMBER (3), answer } },
  { "once tick", "nvmlDeviceGetCurrentClocksEventReasons", { answer } },
  { "once tick", "nvmlDeviceGetPerformanceState", { answer } },
  { "tick", "nvmlDeviceGetFieldValues", { NUMBER (3), fields } },
  { "once", "nvmlDeviceGetFieldValues", { NUMBER (4), fields } },
  { "once", "nvmlDeviceGetFanSpeed", { answer } },
  { "once", "nvmlDeviceGetFanSpeedRPM", { fan } },
  { "once", "nvmlDeviceGetCurrPcieLinkGeneration", { answer } },
  { "once", "nvmlDeviceGetCurrPcieLinkWidth", { answer } },
  { "once", "nvmlDeviceGetRemappedRows", { answer, answer + 1, answer + 2, answer + 3 } },
  { "once", "nvmlDeviceGetRepairStatus", { repairs } },
  { "once", "nvmlDeviceGetSramEccErrorStatus", { sram } },
  { "once", "nvmlDeviceGetGpuFabricInfoV", { fabric } },
  { "once", "nvmlDeviceGetComputeRunningProcesses_v3", { &room, answer } },
  { "once", "nvmlDeviceGetGraphicsRunningProcesses_v3", { &room, answer } },
  { "once", "nvmlDeviceGetMPSComputeRunningProcesses_v3", { &room, answer } },
  { "once", "nvmlDeviceGetProcessUtilization", { answer, &samples, NUMBER (0) } },
  { "once facts", "nvmlDeviceGetMigMode", { answer, answer + 1 } },
  { "facts", "nvmlDeviceGetPowerManagementDefaultLimit", { answer } },
  { "facts", "nvmlDeviceGetPowerManagementLimitConstraints", { answer, answer + 1 } },
  { "facts", "nvmlDeviceGetMaxClockInfo", { NUMBER (0), answer } },
  { "facts", "nvmlDeviceGetMaxClockInfo", { NUMBER (2), answer } },
  { "facts", "nvmlDeviceGetTemperatureThreshold", { NUMBER (1), answer } },
  { "facts", "nvmlDeviceGetTemperatureThreshold", { NUMBER (0), answer } },
  { "facts", "nvmlDeviceGetPersistenceMode", { answer } },
  { "facts", "nvmlDeviceGetUUID", { answer, NUMBER (128) } },
  { "facts", "nvmlDeviceGetSerial", { answer, NUMBER (128) } },
  { "facts", "nvmlDeviceGetVbiosVersion", { answer, NUMBER (128) } },
  { "facts", "nvmlDeviceGetArchitecture", { answer } },
  { "facts", "nvmlDeviceGetEccMode", { answer, answer + 1 } },
  { "facts", "nvmlDeviceGetNvLinkState", { NUMBER (0), answer } },
};

constexpr size_t N_CALLS = sizeof calls / sizeof *calls;

int
bare_nvml_run (const char *work, long interval_ms)
{
  void *library = dlopen ("libnvidia-ml.so.1", RTLD_LAZY), *device = NULL;
  Function functions[N_CALLS] = {};

  if (library == NULL || ((int (*) (void)) dlsym (library, "nvmlInit_v2")) () != 0
      || ((int (*) (unsigned, void **)) dlsym (library, "nvmlDeviceGetHandleByIndex_v2")) (0,
                                                                                           &device)
             != 0)
    return EXIT_FAILURE;

  for (size_t i = 0; i < N_CALLS; i++)
    if (strstr (calls[i].works, work) != NULL)
      functions[i] = (Function) dlsym (library, calls[i].name);

  do
    for (size_t i = 0; i < N_CALLS; i++)
      {
        void *const *arguments = calls[i].arguments;

        if (functions[i] != NULL)
          functions[i](device, arguments[0], arguments[1], arguments[2], arguments[3]);
      }
  while (write (STDOUT_FILENO, "\n", 1) == 1 && interval_ms > 0
         && usleep (interval_ms * 1000) == 0);
  return EXIT_SUCCESS;
}
