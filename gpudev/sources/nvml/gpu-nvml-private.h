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
  GPU_NVML_TIMEOUT = 10,
  GPU_NVML_FUNCTION_NOT_FOUND = 13,
  GPU_NVML_GPU_IS_LOST = 15,
  GPU_NVML_RESET_REQUIRED = 16,
  GPU_NVML_OPERATING_SYSTEM = 17,
  GPU_NVML_LIB_RM_VERSION_MISMATCH = 18,
  GPU_NVML_MEMORY = 20,
  GPU_NVML_INSUFFICIENT_RESOURCES = 23,
  GPU_NVML_UNKNOWN = 999,

  GPU_NVML_CLOCK_GRAPHICS = 0,
  GPU_NVML_CLOCK_MEM = 2,
  GPU_NVML_CLOCK_VIDEO = 3,
  GPU_NVML_TEMPERATURE_THRESHOLD_SHUTDOWN = 0,
  GPU_NVML_TEMPERATURE_THRESHOLD_SLOWDOWN = 1,
  GPU_NVML_PCIE_UTIL_TX_BYTES = 0,
  GPU_NVML_PCIE_UTIL_RX_BYTES = 1,
  GPU_NVML_NVLINK_DEVICE_TYPE_GPU = 0,
  GPU_NVML_NVLINK_DEVICE_TYPE_SWITCH = 2,
  GPU_NVML_NVLINK_MAX_LINKS = 18,
  GPU_NVML_GPU_FABRIC_STATE_NOT_SUPPORTED = 0,
  GPU_NVML_GPU_FABRIC_STATE_NOT_STARTED = 1,
  GPU_NVML_GPU_FABRIC_STATE_IN_PROGRESS = 2,
  GPU_NVML_GPU_FABRIC_STATE_COMPLETED = 3,
  GPU_NVML_DEVICE_ARCH_KEPLER = 2,
  GPU_NVML_DEVICE_ARCH_BLACKWELL = 10,

  GPU_NVML_FI_DEV_ECC_SBE_VOL_TOTAL = 3,
  GPU_NVML_FI_DEV_ECC_DBE_VOL_TOTAL = 4,
  GPU_NVML_FI_DEV_ECC_SBE_AGG_TOTAL = 5,
  GPU_NVML_FI_DEV_ECC_DBE_AGG_TOTAL = 6,
  GPU_NVML_FI_DEV_RETIRED_SBE = 29,
  GPU_NVML_FI_DEV_RETIRED_DBE = 30,
  GPU_NVML_FI_DEV_RETIRED_PENDING = 31,
  GPU_NVML_FI_DEV_PERF_POLICY_POWER = 74,
  GPU_NVML_FI_DEV_PERF_POLICY_THERMAL = 75,
  GPU_NVML_FI_DEV_MEMORY_TEMP = 82,
  GPU_NVML_FI_DEV_PCIE_REPLAY_COUNTER = 94,
  GPU_NVML_FI_DEV_NVLINK_THROUGHPUT_DATA_TX = 138,
  GPU_NVML_FI_DEV_NVLINK_THROUGHPUT_DATA_RX = 139,
  GPU_NVML_FI_DEV_REMAPPED_COR = 142,
  GPU_NVML_FI_DEV_REMAPPED_UNC = 143,
  GPU_NVML_FI_DEV_REMAPPED_PENDING = 144,
  GPU_NVML_FI_DEV_REMAPPED_FAILURE = 145,
  GPU_NVML_FI_DEV_GET_GPU_RECOVERY_ACTION = 230,
  GPU_NVML_FI_DEV_CLOCKS_EVENT_REASON_SW_THERM_SLOWDOWN = 269,

  GPU_NVML_GPM_METRIC_SM_UTIL = 2,
  GPU_NVML_GPM_METRIC_SM_OCCUPANCY = 3,
  GPU_NVML_GPM_METRIC_ANY_TENSOR_UTIL = 5,
  GPU_NVML_GPM_METRIC_DRAM_BW_UTIL = 10,
  GPU_NVML_GPM_METRIC_FP64_UTIL = 11,
  GPU_NVML_GPM_METRIC_FP32_UTIL = 12,
  GPU_NVML_GPM_METRIC_FP16_UTIL = 13,
  GPU_NVML_GPM_METRIC_PCIE_TX_PER_SEC = 20,
  GPU_NVML_GPM_METRIC_PCIE_RX_PER_SEC = 21,
  GPU_NVML_GPM_METRIC_NVLINK_TOTAL_RX_PER_SEC = 60,
  GPU_NVML_GPM_METRIC_NVLINK_TOTAL_TX_PER_SEC = 61,
  GPU_NVML_GPM_METRICS_GET_VERSION = 1,
  GPU_NVML_GPM_SUPPORT_VERSION = 1,
};

/* The bits of nvmlEventType. */
#define GPU_NVML_EVENT_DoubleBitEccError 0x2
#define GPU_NVML_EVENT_XidCriticalError 0x8
#define GPU_NVML_EVENT_Clock 0x10
#define GPU_NVML_EVENT_GpuRecoveryAction 0x8000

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
  guint8 cluster[16];
  int status;
  guint clique;
  guint8 state;
} GpuNvmlFabric1;

typedef struct
{
  guint version;
  GpuNvmlFabric1 base;
  guint health;
} GpuNvmlFabric2;

typedef struct
{
  guint version;
  unsigned long long counts[11];
  guint exceeded;
} GpuNvmlSramStatus;

typedef struct
{
  guint version, channel, cores;
} GpuNvmlRepairStatus;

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

typedef struct
{
  char legacy_address[16];
  guint domain, bus, device, ids, subsystem_ids;
  char address[32];
} GpuNvmlPciInfo;

typedef struct
{
  gpointer device;
  unsigned long long type, data;
  guint gpu_instance, compute_instance;
} GpuNvmlEvent;

typedef struct
{
  guint version, supported;
} GpuNvmlGpmSupport;

typedef struct
{
  guint id;
  int code;
  double value;
  char *names[3];
} GpuNvmlGpmMetric;

/* NVML's array grows from one version to the next, while the version in it stays 1. */
typedef struct
{
  guint version, count;
  gpointer earlier, later;
  GpuNvmlGpmMetric metrics[1024];
} GpuNvmlGpmQuery;

typedef enum
{
  GPU_NVML_LIST_COMPUTE,
  GPU_NVML_LIST_GRAPHICS,
  GPU_NVML_LIST_MPS,
  GPU_NVML_N_LISTS,
} GpuNvmlList;

typedef int (*GpuNvmlListProcesses) (gpointer device, guint *count, gpointer processes);

/* The functions that return NVML's code: our name for each, its symbol and its arguments. */
/* clang-format off */
#define GPU_NVML_FUNCTIONS(F) \
  F (Init, "nvmlInit_v2", (void)) \
  F (Shutdown, "nvmlShutdown", (void)) \
  F (GetHandleByPciBusId, "nvmlDeviceGetHandleByPciBusId_v2", \
     (const char *address, gpointer *device)) \
  F (GetCount, "nvmlDeviceGetCount_v2", (guint *count)) \
  F (GetHandleByIndex, "nvmlDeviceGetHandleByIndex_v2", (guint index, gpointer *device)) \
  F (GetPciInfo, "nvmlDeviceGetPciInfo_v3", (gpointer device, GpuNvmlPciInfo *info)) \
  F (GetHandleByUUID, "nvmlDeviceGetHandleByUUID", (const char *uuid, gpointer *device)) \
  F (GetUUID, "nvmlDeviceGetUUID", (gpointer device, char *uuid, guint length)) \
  F (GetMemoryInfo1, "nvmlDeviceGetMemoryInfo", (gpointer device, GpuNvmlMemory1 *memory)) \
  F (GetMemoryInfo2, "nvmlDeviceGetMemoryInfo_v2", (gpointer device, GpuNvmlMemory2 *memory)) \
  F (GetUtilizationRates, "nvmlDeviceGetUtilizationRates", \
     (gpointer device, GpuNvmlUtilization *utilization)) \
  F (GetEncoderUtilization, "nvmlDeviceGetEncoderUtilization", \
     (gpointer device, guint *percent, guint *period)) \
  F (GetDecoderUtilization, "nvmlDeviceGetDecoderUtilization", \
     (gpointer device, guint *percent, guint *period)) \
  F (GetTemperature, "nvmlDeviceGetTemperature", \
     (gpointer device, int sensor, guint *temperature)) \
  F (GetTemperatureV, "nvmlDeviceGetTemperatureV", \
     (gpointer device, GpuNvmlTemperature *temperature)) \
  F (GetPowerUsage, "nvmlDeviceGetPowerUsage", (gpointer device, guint *milliwatts)) \
  F (GetEnforcedPowerLimit, "nvmlDeviceGetEnforcedPowerLimit", \
     (gpointer device, guint *milliwatts)) \
  F (GetFanSpeed, "nvmlDeviceGetFanSpeed", (gpointer device, guint *percent)) \
  F (GetFanSpeedRPM, "nvmlDeviceGetFanSpeedRPM", (gpointer device, GpuNvmlFanSpeed *speed)) \
  F (GetClockInfo, "nvmlDeviceGetClockInfo", (gpointer device, int clock, guint *megahertz)) \
  F (GetClocksReasons, "nvmlDeviceGetCurrentClocksEventReasons", \
     (gpointer device, unsigned long long *reasons)) \
  F (GetFieldValues, "nvmlDeviceGetFieldValues", \
     (gpointer device, int count, GpuNvmlFieldValue *values)) \
  F (GetProcessUtilization, "nvmlDeviceGetProcessUtilization", \
     (gpointer device, GpuNvmlProcessSample *samples, guint *count, unsigned long long since)) \
  F (GetPerformanceState, "nvmlDeviceGetPerformanceState", (gpointer device, guint *state)) \
  F (GetTotalEnergyConsumption, "nvmlDeviceGetTotalEnergyConsumption", \
     (gpointer device, unsigned long long *millijoules)) \
  F (GetCurrPcieLinkGeneration, "nvmlDeviceGetCurrPcieLinkGeneration", \
     (gpointer device, guint *generation)) \
  F (GetCurrPcieLinkWidth, "nvmlDeviceGetCurrPcieLinkWidth", (gpointer device, guint *lanes)) \
  F (GetPcieThroughput, "nvmlDeviceGetPcieThroughput", \
     (gpointer device, int counter, guint *kibibytes)) \
  F (GetRemappedRows, "nvmlDeviceGetRemappedRows", \
     (gpointer device, guint *corrected, guint *uncorrected, guint *pending, guint *failed)) \
  F (GetRepairStatus, "nvmlDeviceGetRepairStatus", (gpointer device, GpuNvmlRepairStatus *status)) \
  F (GetUnrepairableMemoryFlag, "nvmlDeviceGetUnrepairableMemoryFlag_v1", \
     (gpointer device, guint *flag)) \
  F (GetSramStatus, "nvmlDeviceGetSramEccErrorStatus", \
     (gpointer device, GpuNvmlSramStatus *status)) \
  F (GetFabric1, "nvmlDeviceGetGpuFabricInfo", (gpointer device, GpuNvmlFabric1 *fabric)) \
  F (GetFabric2, "nvmlDeviceGetGpuFabricInfoV", (gpointer device, GpuNvmlFabric2 *fabric)) \
  F (SystemGetDriverVersion, "nvmlSystemGetDriverVersion", (char *version, guint length)) \
  F (GetSerial, "nvmlDeviceGetSerial", (gpointer device, char *serial, guint length)) \
  F (GetVbiosVersion, "nvmlDeviceGetVbiosVersion", (gpointer device, char *version, guint length)) \
  F (GetIndex, "nvmlDeviceGetIndex", (gpointer device, guint *index)) \
  F (GetArchitecture, "nvmlDeviceGetArchitecture", (gpointer device, guint *architecture)) \
  F (GetMaxClockInfo, "nvmlDeviceGetMaxClockInfo", (gpointer device, int clock, guint *megahertz)) \
  F (GetPowerManagementLimitConstraints, "nvmlDeviceGetPowerManagementLimitConstraints", \
     (gpointer device, guint *lowest, guint *highest)) \
  F (GetPowerManagementDefaultLimit, "nvmlDeviceGetPowerManagementDefaultLimit", \
     (gpointer device, guint *milliwatts)) \
  F (GetTemperatureThreshold, "nvmlDeviceGetTemperatureThreshold", \
     (gpointer device, int threshold, guint *temperature)) \
  F (GetEccMode, "nvmlDeviceGetEccMode", (gpointer device, guint *current, guint *pending)) \
  F (GetMigMode, "nvmlDeviceGetMigMode", (gpointer device, guint *current, guint *pending)) \
  F (GetMaxMigDeviceCount, "nvmlDeviceGetMaxMigDeviceCount", (gpointer device, guint *count)) \
  F (GetMigDeviceHandleByIndex, "nvmlDeviceGetMigDeviceHandleByIndex", \
     (gpointer device, guint index, gpointer *instance)) \
  F (GetName, "nvmlDeviceGetName", (gpointer device, char *name, guint length)) \
  F (GetPersistenceMode, "nvmlDeviceGetPersistenceMode", (gpointer device, guint *enabled)) \
  F (GetNvLinkState, "nvmlDeviceGetNvLinkState", (gpointer device, guint link, guint *active)) \
  F (GetNvLinkRemoteDeviceType, "nvmlDeviceGetNvLinkRemoteDeviceType", \
     (gpointer device, guint link, guint *type)) \
  F (GetNvLinkRemotePciInfo, "nvmlDeviceGetNvLinkRemotePciInfo_v2", \
     (gpointer device, guint link, GpuNvmlPciInfo *info)) \
  F (GetSupportedEventTypes, "nvmlDeviceGetSupportedEventTypes", \
     (gpointer device, unsigned long long *types)) \
  F (RegisterEvents, "nvmlDeviceRegisterEvents", \
     (gpointer device, unsigned long long types, gpointer set)) \
  F (EventSetCreate, "nvmlEventSetCreate", (gpointer *set)) \
  F (EventSetWait, "nvmlEventSetWait_v2", (gpointer set, GpuNvmlEvent *event, guint milliseconds)) \
  F (EventSetFree, "nvmlEventSetFree", (gpointer set)) \
  F (GpmQueryDeviceSupport, "nvmlGpmQueryDeviceSupport", \
     (gpointer device, GpuNvmlGpmSupport *support)) \
  F (GpmSampleAlloc, "nvmlGpmSampleAlloc", (gpointer *sample)) \
  F (GpmSampleFree, "nvmlGpmSampleFree", (gpointer sample)) \
  F (GpmSampleGet, "nvmlGpmSampleGet", (gpointer device, gpointer sample)) \
  F (GpmMetricsGet, "nvmlGpmMetricsGet", (GpuNvmlGpmQuery *query))
/* clang-format on */

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define GPU_NVML_DECLARE(name, symbol, arguments) int (*name) arguments;

/* Any of these may be NULL, but for the first three. */
typedef struct
{
  GPU_NVML_FUNCTIONS (GPU_NVML_DECLARE)
  const char *(*ErrorString) (int code);

  /* For each GpuNvmlList: of GpuNvmlProcess2, and of GpuNvmlProcess1. */
  GpuNvmlListProcesses GetProcesses2[GPU_NVML_N_LISTS];
  GpuNvmlListProcesses GetProcesses1[GPU_NVML_N_LISTS];
} GpuNvml;

/* Calls a function that may be NULL. */
#define GPU_NVML_CALL(nvml, function, ...) \
  ((nvml)->function != NULL ? (nvml)->function (__VA_ARGS__) : GPU_NVML_FUNCTION_NOT_FOUND)

/* Loads and initialises NVML, which counts its users: each success needs one Shutdown(). Where
 * that fails, so does the reading. */
const GpuNvml *gpu_nvml_init (GpuReading *reading);

/* Fails the reading, with the state and the remedy that the code means. */
void gpu_nvml_fail (const GpuNvml *nvml, const char *about, int code, GpuReading *reading);

/* Whether the code says that the card is lost, and not just that one call failed. */
gboolean gpu_nvml_is_fatal (int code);

/* Whether it says that this card or driver has no such thing. */
gboolean gpu_nvml_is_unsupported (int code);

/* Whether it says that memory or the like has run out, which is no fault of the card's. */
gboolean gpu_nvml_is_shortage (int code);

/* Leaves the row missing, for the reason that the code gives. */
void gpu_nvml_set_failure (GpuRecord *record, guint row, int code);

/* Sets the row, whatever sort of number it holds, if the code is a success. Returns the code. */
int gpu_nvml_set_number (GpuRecord *record, guint row, int code, double value);

/* NaN where the field has no value. */
double gpu_nvml_get_field (const GpuNvmlFieldValue *field);

/* A card's processes, with what is remembered of them from tick to tick. */
typedef struct
{
  GHashTable *known;
  gboolean first_namespace;
  guint room;
  gint64 load_time;
  unsigned long long load_since;
  gboolean load_unsupported;
} GpuNvmlProcesses;

/* The readings that are rates between two ticks: the profile and the traffic. */
typedef struct
{
  GpuRecord *last;  /* the rates up to the last sample; NULL before the first */
  GpuWants done;    /* those of its rows that have been worked out */
  gint64 time;      /* of that sample */
  gboolean partial; /* whether one of them lacks the sample before */

  GpuNvmlGpmQuery *query; /* NULL without GPM */
  guint n_samples;        /* how many of its two are good */
  gint64 direct_time;
  double direct_kibibytes[2];
} GpuNvmlRates;

/* One card, while the source has it open. */
typedef struct
{
  const GpuNvml *nvml;
  const char *address;
  gpointer device;
  gpointer memory_device; /* for memory and processes: the card too, or a MIG instance of it */
  char *instance;         /* NVML's UUID of that instance, or NULL */
  int fatal_code;         /* with which a call of this tick said that the card is lost, or 0 */

  GpuRecord *refusals; /* the rows that this card does not answer, with its reasons */
  gint64 refusals_time;
  GpuNvmlProcesses processes;
  GpuNvmlRates rates;

  gpointer event_set;
  unsigned long long event_types; /* those that it collects */
  GpuReadings event_flags;        /* those that were ever wanted */
} GpuNvmlCard;

/* Calls a function that takes the card's device first. */
#define GPU_NVML_ASK(card, function, ...) \
  GPU_NVML_CALL ((card)->nvml, function, (card)->device, __VA_ARGS__)

/* A row that one call gives as a whole number, which is missing outside the limits. */
typedef struct
{
  guint row;
  gsize function; /* its place in GpuNvml */
  int choice;     /* its second argument, or -1 where it has no such */
  double unit;    /* how many of its steps make one of the row's units */
  double lowest, highest;
} GpuNvmlNumber;

#define GPU_NVML_NUMBER(row, function, ...) \
  { row, G_STRUCT_OFFSET (GpuNvml, function), __VA_ARGS__ }

/* Returns NVML's code. */
int gpu_nvml_read_number (const GpuNvmlCard *card, const GpuNvmlNumber *number, GpuRecord *record);

/* The readings of health that take more than a call. Each returns NVML's code. */
int gpu_nvml_read_remapping (GpuNvmlCard *card, GpuRecord *record, guint row);
int gpu_nvml_read_repairs (GpuNvmlCard *card, GpuRecord *record, guint row);
int gpu_nvml_read_sram (GpuNvmlCard *card, GpuRecord *record, guint row);
int gpu_nvml_read_fabric (GpuNvmlCard *card, GpuRecord *record, guint row);
int gpu_nvml_read_thermal_time (GpuNvmlCard *card, GpuRecord *record, guint row);

/* Each takes what is wanted of one sort of reading. */
void gpu_nvml_events_read (GpuNvmlCard *card, GpuReading *reading);
void gpu_nvml_queries_read (GpuNvmlCard *card, GpuReading *reading);
void gpu_nvml_rates_read (GpuNvmlCard *card, GpuReading *reading);
void gpu_nvml_processes_read (GpuNvmlCard *card, GpuReading *reading);

void gpu_nvml_rates_clear (GpuNvmlCard *card);

/* Fills the driver's rows of a card's record. */
void gpu_nvml_facts_read (gpointer card, GpuRecord *record);

/* Sets memory_device to the card or its MIG instance, whichever has the UUID, which may be NULL.
 * Returns FALSE after failing the reading. */
gboolean gpu_nvml_instances_open (GpuNvmlCard *card, const char *uuid, GpuReading *reading);
/* The same before each reading, since an instance can be destroyed at any time. */
gboolean gpu_nvml_instances_confirm (GpuNvmlCard *card, GpuReading *reading);
/* Adds each instance as a part. */
void gpu_nvml_instances_list (gpointer card, GpuReading *reading);
gboolean gpu_nvml_instances_are_enabled (gpointer card);

/* Sets the UUID and the name of a card or an instance. Returns FALSE if it has no UUID. */
gboolean gpu_nvml_identify (const GpuNvml *nvml, gpointer device, GpuRecord *record);

/* The source's functions that need no NVML. */
void gpu_nvidia_read_facts (GpuFoundCard *card);
gboolean gpu_nvidia_forbids_sleep (const GpuFoundCard *card);
dev_t gpu_nvidia_find_node (const GpuFoundCard *card);
void gpu_nvidia_read_log (const GpuFoundCard *card, GpuReading *reading);

/* Whether this process may open the card's own node, as it may not in a container or a batch job
 * that was not given the card. */
gboolean gpu_nvidia_is_given (const GpuFoundCard *card);
