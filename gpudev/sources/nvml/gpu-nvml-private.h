#pragma once

#include "record/gpu-problem-record-private.h"
#include "util/gpu-library-private.h"
#include "sources/gpu-source-private.h"

#define GPU_NVML_LIBRARY "libnvidia-ml.so.1"

/* The part of NVML that gpudev calls. An nvmlReturn_t and the other enumerations are ints. */

enum
{
  GPU_NVML_SUCCESS = 0,
  GPU_NVML_INVALID_ARGUMENT = 2,
  GPU_NVML_NOT_SUPPORTED = 3,
  GPU_NVML_NO_PERMISSION = 4,
  GPU_NVML_NOT_FOUND = 6,
  GPU_NVML_INSUFFICIENT_SIZE = 7,
  GPU_NVML_DRIVER_NOT_LOADED = 9,
  GPU_NVML_FUNCTION_NOT_FOUND = 13,
  GPU_NVML_GPU_IS_LOST = 15,
  GPU_NVML_RESET_REQUIRED = 16,
  GPU_NVML_OPERATING_SYSTEM = 17,
  GPU_NVML_LIB_RM_VERSION_MISMATCH = 18,
  GPU_NVML_UNKNOWN = 999,

  GPU_NVML_CLOCK_GRAPHICS = 0,
  GPU_NVML_CLOCK_MEM = 2,
  GPU_NVML_FI_DEV_ECC_SBE_VOL_TOTAL = 3,
  GPU_NVML_FI_DEV_ECC_DBE_VOL_TOTAL = 4,
  GPU_NVML_FI_DEV_MEMORY_TEMP = 82,
};

#define GPU_NVML_VERSION(type, version) ((guint) sizeof (type) | (version) << 24)

typedef struct
{
  unsigned long long total, free, used;
} GpuNvmlMemory1;

typedef struct
{
  guint version;
  unsigned long long total, reserved, free, used;
} GpuNvmlMemory2;

typedef struct
{
  guint gpu, memory;
} GpuNvmlUtilization;

typedef struct
{
  guint version;
  int sensor;
  int temperature;
} GpuNvmlTemperature;

typedef struct
{
  guint version, fan, speed;
} GpuNvmlFanSpeed;

typedef struct
{
  guint field, scope;
  long long timestamp, latency;
  int type, code;
  union
  {
    double d;
    int si;
    guint ui;
    unsigned long ul;
    unsigned long long ull;
  } value;
} GpuNvmlFieldValue;

typedef struct
{
  guint pid;
  unsigned long long memory;
} GpuNvmlProcess1;

typedef struct
{
  GpuNvmlProcess1 base;
  guint gpu_instance, compute_instance;
} GpuNvmlProcess2;

typedef struct
{
  guint pid;
  unsigned long long timestamp;
  guint sm, memory, encoder, decoder;
} GpuNvmlProcessSample;

typedef enum
{
  GPU_NVML_LIST_COMPUTE,
  GPU_NVML_LIST_GRAPHICS,
  GPU_NVML_LIST_MPS,
  GPU_NVML_N_LISTS,
} GpuNvmlList;

typedef int (*GpuNvmlListProcesses) (gpointer device, guint *count, gpointer processes);

/* Any of these may be NULL, but for the first three. */
typedef struct
{
  int (*Init) (void);
  int (*Shutdown) (void);
  int (*GetHandleByPciBusId) (const char *address, gpointer *device);
  const char *(*ErrorString) (int code);
  int (*GetHandleByUUID) (const char *uuid, gpointer *device);
  int (*GetUUID) (gpointer device, char *uuid, guint length);
  int (*GetMemoryInfo1) (gpointer device, GpuNvmlMemory1 *memory);
  int (*GetMemoryInfo2) (gpointer device, GpuNvmlMemory2 *memory);
  int (*GetUtilizationRates) (gpointer device, GpuNvmlUtilization *utilization);
  int (*GetEncoderUtilization) (gpointer device, guint *percent, guint *period);
  int (*GetDecoderUtilization) (gpointer device, guint *percent, guint *period);
  int (*GetTemperature) (gpointer device, int sensor, guint *temperature);
  int (*GetTemperatureV) (gpointer device, GpuNvmlTemperature *temperature);
  int (*GetPowerUsage) (gpointer device, guint *milliwatts);
  int (*GetEnforcedPowerLimit) (gpointer device, guint *milliwatts);
  int (*GetFanSpeed) (gpointer device, guint *percent);
  int (*GetFanSpeedRPM) (gpointer device, GpuNvmlFanSpeed *speed);
  int (*GetClockInfo) (gpointer device, int clock, guint *megahertz);
  int (*GetClocksReasons) (gpointer device, unsigned long long *reasons);
  int (*GetFieldValues) (gpointer device, int count, GpuNvmlFieldValue *values);
  int (*GetProcessUtilization) (gpointer device, GpuNvmlProcessSample *samples, guint *count,
                                unsigned long long since);
  /* For each GpuNvmlList: of GpuNvmlProcess2, and of GpuNvmlProcess1. */
  GpuNvmlListProcesses GetProcesses2[GPU_NVML_N_LISTS];
  GpuNvmlListProcesses GetProcesses1[GPU_NVML_N_LISTS];
} GpuNvml;

/* Loads and initialises NVML, which counts its users: each success needs one Shutdown(). Where
 * that fails, so does the reading. */
const GpuNvml *gpu_nvml_init (GpuReading *reading);

/* Fails the reading, with the state and the remedy that the code means. */
void gpu_nvml_fail (const GpuNvml *nvml, const char *subject, int code, GpuReading *reading);

/* Whether the code says that the card is lost, and not just that one call failed. */
gboolean gpu_nvml_is_fatal (int code);

/* Fills the memory rows of a monitor's record. */
int gpu_nvml_read_memory (const GpuNvml *nvml, gpointer device, GpuRecord *record);

/* A card's processes, with what is remembered of them from tick to tick. */
typedef struct _GpuNvmlProcesses GpuNvmlProcesses;

GpuNvmlProcesses *gpu_nvml_processes_new (void);
void gpu_nvml_processes_free (GpuNvmlProcesses *self);
void gpu_nvml_processes_forget_refusal (GpuNvmlProcesses *self);
/* Returns the code with which a call said that the card is lost, or 0. */
int gpu_nvml_processes_read (GpuNvmlProcesses *self, const GpuNvml *nvml, gpointer device,
                             GpuReading *reading);

/* The source's functions that need no NVML. */
void gpu_nvidia_read_facts (GpuFoundCard *card);
gboolean gpu_nvidia_forbids_sleep (const GpuFoundCard *card);
dev_t gpu_nvidia_find_node (const GpuFoundCard *card);
