/* The least that a program can do with a driver, with no gpudev and no GLib.
 *
 *   bench-floor cuinit       print a line as soon as cuInit returns
 *   bench-floor cuda         print every attribute of the first CUDA device
 *   bench-floor nvml MS      make a monitor's calls at that interval, and print a line each time
 *   bench-floor icds         load the OpenCL drivers, and print the peak memory in KiB */

#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "peak.h"

static void *library;

typedef int (*Call) (uintptr_t, uintptr_t, uintptr_t);

#define FIND(name) ((Call) dlsym (library, name))
#define CALL(call, a, b, c) (call) ((uintptr_t) (a), (uintptr_t) (b), (uintptr_t) (c))

static int
poll_nvml (long interval_ms)
{
  static unsigned answer[4096], count;
  static unsigned memory[10] = { 0x2000028 }, temperature[3] = { 0x100000c };
  static unsigned fields[30] = { [0] = 82, [10] = 3, [20] = 4 };
  const struct
  {
    Call call;
    void *second, *third;
  } calls[] = {
    { FIND ("nvmlDeviceGetMemoryInfo_v2"), memory },
    { FIND ("nvmlDeviceGetUtilizationRates"), answer },
    { FIND ("nvmlDeviceGetEncoderUtilization"), answer, answer + 1 },
    { FIND ("nvmlDeviceGetDecoderUtilization"), answer, answer + 1 },
    { FIND ("nvmlDeviceGetTemperatureV"), temperature },
    { FIND ("nvmlDeviceGetPowerUsage"), answer },
    { FIND ("nvmlDeviceGetEnforcedPowerLimit"), answer },
    { FIND ("nvmlDeviceGetClockInfo"), (void *) 0, answer },
    { FIND ("nvmlDeviceGetClockInfo"), (void *) 2, answer },
    { FIND ("nvmlDeviceGetCurrentClocksEventReasons"), answer },
    { FIND ("nvmlDeviceGetFieldValues"), (void *) 3, fields },
    { FIND ("nvmlDeviceGetComputeRunningProcesses_v3"), &count, answer },
    { FIND ("nvmlDeviceGetGraphicsRunningProcesses_v3"), &count, answer },
  };
  void *device = NULL;

  if (CALL (FIND ("nvmlInit_v2"), 0, 0, 0) != 0
      || CALL (FIND ("nvmlDeviceGetHandleByIndex_v2"), 0, &device, 0) != 0)
    return EXIT_FAILURE;

  do
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
      {
        count = 64;
        CALL (calls[i].call, device, calls[i].second, calls[i].third);
      }
  while (write (STDOUT_FILENO, "\n", 1) == 1 && usleep (interval_ms * 1000) == 0);
  return EXIT_SUCCESS;
}

int
main (int argc, char **argv)
{
  const char *mode = argc > 1 ? argv[1] : "";
  unsigned count;

  library = dlopen (strcmp (mode, "nvml") == 0   ? "libnvidia-ml.so.1"
                    : strcmp (mode, "icds") == 0 ? "libOpenCL.so.1"
                                                 : "libcuda.so.1",
                    RTLD_LAZY);
  if (library == NULL)
    return EXIT_FAILURE;

  if (strcmp (mode, "nvml") == 0 && argc > 2)
    return poll_nvml (strtol (argv[2], NULL, 10));

  if (strcmp (mode, "icds") == 0)
    {
      CALL (FIND ("clGetPlatformIDs"), 0, NULL, &count);
      printf ("%ld\n", peak_memory_kib ());
      return EXIT_SUCCESS;
    }

  if (CALL (FIND ("cuInit"), 0, 0, 0) != 0)
    return EXIT_FAILURE;
  puts ("ready");
  fflush (stdout);

  for (int attribute = 1, value = 0; strcmp (mode, "cuda") == 0 && attribute <= 148; attribute++)
    if (CALL (FIND ("cuDeviceGetAttribute"), &value, attribute, 0) == 0)
      printf ("%d %d\n", attribute, value);
  return EXIT_SUCCESS;
}
