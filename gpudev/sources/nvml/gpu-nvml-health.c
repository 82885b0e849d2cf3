/* A card's health, where its generation or its driver's decides how that is asked for. */

#include "gpu-nvml-private.h"

#define ROW(name) GPU_MONITOR_ROW_##name
#define CALL(...) GPU_NVML_ASK (self, __VA_ARGS__)

/* With this many, DCGM and NVIDIA's field diagnostic fail a card. */
constexpr int TOO_MANY_RETIRED_PAGES = 63;

constexpr int MAX_FIELDS = 4;

typedef struct
{
  double count;
  gboolean pending, failed;
} BadMemory;

/* Returns the first code that is no success. */
static int
read_fields (const GpuNvmlCard *self, guint first, int count, double *values)
{
  GpuNvmlFieldValue answers[MAX_FIELDS] = {};
  int code;

  for (int i = 0; i < count; i++)
    answers[i].field = first + i;

  code = CALL (GetFieldValues, count, answers);
  for (int i = 0; i < count; i++)
    {
      values[i] = gpu_nvml_get_field (&answers[i]);
      code = code ?: answers[i].code ?: isnan (values[i]) ? GPU_NVML_UNKNOWN : GPU_NVML_SUCCESS;
    }
  return code;
}

static int
read_rows (const GpuNvmlCard *self, BadMemory *bad)
{
  guint corrected = 0, uncorrected = 0, pending = 0, failed = 0;
  int code = CALL (GetRemappedRows, &corrected, &uncorrected, &pending, &failed);

  *bad = (BadMemory){ (double) corrected + uncorrected, pending != 0, failed != 0 };
  return code;
}

/* That call is refused while the card has MIG instances. */
static int
read_rows_as_fields (const GpuNvmlCard *self, BadMemory *bad)
{
  double values[4];
  int code = read_fields (self, GPU_NVML_FI_DEV_REMAPPED_COR, G_N_ELEMENTS (values), values);

  *bad = (BadMemory){ values[0] + values[1], values[2] != 0, values[3] != 0 };
  return code;
}

/* Before Ampere, cards retire whole pages. */
static int
read_pages (const GpuNvmlCard *self, BadMemory *bad)
{
  double values[3] = {};
  int counts_code = read_fields (self, GPU_NVML_FI_DEV_RETIRED_SBE, 2, values);
  int code = read_fields (self, GPU_NVML_FI_DEV_RETIRED_PENDING, 1, &values[2]);
  double count = values[0] + values[1];

  *bad = (BadMemory){ count, values[2] > 0, count >= TOO_MANY_RETIRED_PAGES };

  /* Bad news stands without the other half. */
  return bad->pending || bad->failed ? GPU_NVML_SUCCESS : counts_code ?: code;
}

int
gpu_nvml_read_remapping (GpuNvmlCard *self, GpuRecord *record, guint row)
{
  BadMemory bad;
  int code = read_rows (self, &bad);

  if (gpu_nvml_is_unsupported (code))
    code = read_rows_as_fields (self, &bad);
  if (gpu_nvml_is_unsupported (code))
    code = read_pages (self, &bad);

  gpu_nvml_set_number (record, ROW (REMAP_PENDING), code, bad.pending);
  gpu_nvml_set_number (record, ROW (REMAP_FAILED), code, bad.failed);
  return gpu_nvml_set_number (record, row, code, bad.count);
}

int
gpu_nvml_read_repairs (GpuNvmlCard *self, GpuRecord *record, guint row)
{
  GpuNvmlRepairStatus status = { .version = GPU_NVML_VERSION (GpuNvmlRepairStatus, 1) };
  int code = CALL (GetRepairStatus, &status);

  return gpu_nvml_set_number (record, row, code, status.channel != 0 || status.cores != 0);
}

int
gpu_nvml_read_sram (GpuNvmlCard *self, GpuRecord *record, guint row)
{
  GpuNvmlSramStatus status = { .version = GPU_NVML_VERSION (GpuNvmlSramStatus, 1) };
  int code = CALL (GetSramStatus, &status);

  return gpu_nvml_set_number (record, row, code, status.exceeded != 0);
}

int
gpu_nvml_read_fabric (GpuNvmlCard *self, GpuRecord *record, guint row)
{
  static const GpuFabricState states[] = {
    [GPU_NVML_GPU_FABRIC_STATE_NOT_STARTED] = GPU_FABRIC_STATE_NOT_STARTED,
    [GPU_NVML_GPU_FABRIC_STATE_IN_PROGRESS] = GPU_FABRIC_STATE_JOINING,
    [GPU_NVML_GPU_FABRIC_STATE_COMPLETED] = GPU_FABRIC_STATE_JOINED,
  };
  GpuNvmlFabric2 answer = { .version = GPU_NVML_VERSION (GpuNvmlFabric2, 2) };
  const GpuNvmlFabric1 *fabric = &answer.base;
  int code = CALL (GetFabric2, &answer);

  if (code == GPU_NVML_FUNCTION_NOT_FOUND)
    code = CALL (GetFabric1, &answer.base);
  if (code != GPU_NVML_SUCCESS || fabric->state == GPU_NVML_GPU_FABRIC_STATE_NOT_SUPPORTED)
    return code ?: GPU_NVML_NOT_SUPPORTED;
  if (fabric->state >= G_N_ELEMENTS (states))
    return GPU_NVML_UNKNOWN;

  /* The status means something only at the end. */
  gpu_record_set_uint (record, row,
                       fabric->state == GPU_NVML_GPU_FABRIC_STATE_COMPLETED && fabric->status != 0
                           ? GPU_FABRIC_STATE_FAILED
                           : states[fabric->state]);
  return code;
}

/* nvidia-smi's counter, or on a driver from before it, the one that it replaced. */
int
gpu_nvml_read_thermal_time (GpuNvmlCard *self, GpuRecord *record, guint row)
{
  double nanoseconds;
  int code =
      read_fields (self, GPU_NVML_FI_DEV_CLOCKS_EVENT_REASON_SW_THERM_SLOWDOWN, 1, &nanoseconds);

  if (gpu_nvml_is_unsupported (code))
    code = read_fields (self, GPU_NVML_FI_DEV_PERF_POLICY_THERMAL, 1, &nanoseconds);
  return gpu_nvml_set_number (record, row, code, nanoseconds / 1e9);
}
