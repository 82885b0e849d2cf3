/* Readings from NVML. Each call stands or falls alone. */

#include "gpu-nvml-private.h"

#define ROW(name) GPU_MONITOR_ROW_##name

/* Starting NVML costs milliseconds, so a start that failed is not tried again at each tick. */
#define RETRY_US (5 * G_TIME_SPAN_SECOND)

/* Calls an optional function of NVML. */
#define CALL(function, ...)                                                        \
  (self->nvml->function != NULL ? self->nvml->function (self->device, __VA_ARGS__) \
                                : GPU_NVML_FUNCTION_NOT_FOUND)

typedef struct _NvmlSource NvmlSource;

typedef struct
{
  int (*read) (NvmlSource *self, GpuRecord *record, guint row);
  guint row;
} Query;

struct _NvmlSource
{
  GpuSource source;
  const char *address;
  const GpuNvml *nvml; /* NULL unless it is initialised */
  gpointer device;
  GpuNvmlProcesses *processes;
  GpuRecord *refusals; /* the rows that this card will never answer, with its reasons */
  GpuRecord *problem;
  GpuMonitorState failed_state;
  gint64 failed_time;
};

static int
set_number (GpuRecord *record, guint row, int code, double value)
{
  if (code == GPU_NVML_SUCCESS && record->table->rows[row].kind == GPU_KIND_DOUBLE)
    gpu_record_set_double (record, row, value);
  else if (code == GPU_NVML_SUCCESS)
    gpu_record_set_uint (record, row, (guint64) value);
  return code;
}

static int
read_memory (NvmlSource *self, GpuRecord *record, guint row)
{
  return gpu_nvml_read_memory (self->nvml, self->device, record);
}

static int
read_utilization (NvmlSource *self, GpuRecord *record, guint row)
{
  GpuNvmlUtilization rates = { 0 };
  int code = CALL (GetUtilizationRates, &rates);

  set_number (record, ROW (MEMORY_UTILIZATION), code, rates.memory);
  return set_number (record, row, code, rates.gpu);
}

static int
read_video (NvmlSource *self, GpuRecord *record, guint row)
{
  guint percent = 0, period = 0;
  int code = row == ROW (ENCODER_UTILIZATION) ? CALL (GetEncoderUtilization, &percent, &period)
                                              : CALL (GetDecoderUtilization, &percent, &period);

  return set_number (record, row, code, percent);
}

static int
read_temperature (NvmlSource *self, GpuRecord *record, guint row)
{
  GpuNvmlTemperature answer = { .version = GPU_NVML_VERSION (GpuNvmlTemperature, 1) };
  int code = CALL (GetTemperatureV, &answer);

  if (code == GPU_NVML_FUNCTION_NOT_FOUND)
    code = CALL (GetTemperature, 0, (guint *) &answer.temperature);
  return set_number (record, row, code, answer.temperature);
}

static int
read_power (NvmlSource *self, GpuRecord *record, guint row)
{
  guint milliwatts = 0;
  int code = row == ROW (POWER) ? CALL (GetPowerUsage, &milliwatts)
                                : CALL (GetEnforcedPowerLimit, &milliwatts);

  return set_number (record, row, code, milliwatts / 1e3);
}

static int
read_fan (NvmlSource *self, GpuRecord *record, guint row)
{
  GpuNvmlFanSpeed answer = { .version = GPU_NVML_VERSION (GpuNvmlFanSpeed, 1) };
  int code = row == ROW (FAN) ? CALL (GetFanSpeed, &answer.speed) : CALL (GetFanSpeedRPM, &answer);

  return set_number (record, row, code, answer.speed);
}

static int
read_clock (NvmlSource *self, GpuRecord *record, guint row)
{
  guint megahertz = 0;
  int code =
      CALL (GetClockInfo, row == ROW (CLOCK_HZ) ? GPU_NVML_CLOCK_GRAPHICS : GPU_NVML_CLOCK_MEM,
            &megahertz);

  return set_number (record, row, code, megahertz * 1e6);
}

static int
read_throttling (NvmlSource *self, GpuRecord *record, guint row)
{
  unsigned long long reasons = 0;
  int code = CALL (GetClocksReasons, &reasons);

  if (code == GPU_NVML_SUCCESS)
    gpu_record_set_uint (record, row, reasons);
  return code;
}

static int
read_field (NvmlSource *self, GpuRecord *record, guint row)
{
  GpuNvmlFieldValue field = { .field = row == ROW (MEMORY_TEMPERATURE) ? GPU_NVML_FI_DEV_MEMORY_TEMP
                                       : row == ROW (ECC_CORRECTED_ERRORS)
                                           ? GPU_NVML_FI_DEV_ECC_SBE_VOL_TOTAL
                                           : GPU_NVML_FI_DEV_ECC_DBE_VOL_TOTAL };
  int code = CALL (GetFieldValues, 1, &field) ?: field.code;

  /* By nvmlValueType_t. */
  const double values[] = { field.value.d,
                            field.value.ui,
                            (double) field.value.ul,
                            (double) field.value.ull,
                            (double) field.value.ull,
                            field.value.si };

  if (code != GPU_NVML_SUCCESS)
    return code;

  /* Cards with no sensor in their memory answer 0. */
  if ((guint) field.type >= G_N_ELEMENTS (values) || !(values[field.type] >= 0)
      || values[field.type] >= 0x1p63
      || (row == ROW (MEMORY_TEMPERATURE) && values[field.type] == 0))
    return GPU_NVML_NOT_SUPPORTED;
  return set_number (record, row, code, values[field.type]);
}

static const Query queries[] = {
  { read_memory, ROW (MEMORY_USED) },
  { read_utilization, ROW (UTILIZATION) },
  { read_video, ROW (ENCODER_UTILIZATION) },
  { read_video, ROW (DECODER_UTILIZATION) },
  { read_temperature, ROW (TEMPERATURE) },
  { read_power, ROW (POWER) },
  { read_power, ROW (POWER_LIMIT) },
  { read_fan, ROW (FAN) },
  { read_fan, ROW (FAN_RPM) },
  { read_clock, ROW (CLOCK_HZ) },
  { read_clock, ROW (MEMORY_CLOCK_HZ) },
  { read_throttling, ROW (THROTTLE_REASONS) },
  { read_field, ROW (MEMORY_TEMPERATURE) },
  { read_field, ROW (ECC_CORRECTED_ERRORS) },
  { read_field, ROW (ECC_UNCORRECTED_ERRORS) },
};

static void
let_go (NvmlSource *self)
{
  if (self->nvml != NULL)
    self->nvml->Shutdown ();
  self->nvml = NULL;
  g_clear_pointer (&self->processes, gpu_nvml_processes_free);
  g_clear_pointer (&self->refusals, gpu_record_free);
}

static void
give_up (NvmlSource *self, int code)
{
  self->problem = gpu_nvml_explain (self->nvml, self->address, code);
  self->failed_state =
      code == GPU_NVML_GPU_IS_LOST ? GPU_MONITOR_STATE_LOST : GPU_MONITOR_STATE_UNSUPPORTED;
  self->failed_time = g_get_monotonic_time ();
  let_go (self);
}

static void
attach (NvmlSource *self)
{
  int code;

  g_clear_pointer (&self->problem, gpu_record_free);
  self->failed_state = GPU_MONITOR_STATE_UNSUPPORTED;
  self->failed_time = g_get_monotonic_time ();
  self->nvml = gpu_nvml_init (&self->problem);
  if (self->nvml == NULL)
    return;

  self->processes = gpu_nvml_processes_new ();
  self->refusals = gpu_record_new (&gpu_monitor_table);
  code = self->nvml->GetHandleByPciBusId (self->address, &self->device);
  if (code != GPU_NVML_SUCCESS)
    give_up (self, code);
}

/* Returns FALSE if the card is lost. */
static gboolean
run_query (NvmlSource *self, const Query *query, GpuRecord *record)
{
  int code = self->refusals->cells[query->row].code ?: query->read (self, record, query->row);

  if (code != GPU_NVML_SUCCESS)
    gpu_record_set_missing (record, query->row, GPU_CELL_REFUSED, code);

  /* A refusal takes longer than an answer, and these do not change. A fan that is not there
   * is an invalid argument. */
  if (code == GPU_NVML_NOT_SUPPORTED || code == GPU_NVML_FUNCTION_NOT_FOUND
      || code == GPU_NVML_INVALID_ARGUMENT)
    gpu_record_set_missing (self->refusals, query->row, GPU_CELL_REFUSED, code);
  return code != GPU_NVML_GPU_IS_LOST;
}

static void
nvml_source_read (GpuSource *source, GpuReading *reading)
{
  NvmlSource *self = (NvmlSource *) source;

  if (self->nvml == NULL && (self->problem == NULL || reading->time - self->failed_time > RETRY_US))
    attach (self);

  for (guint i = 0; self->nvml != NULL && i < G_N_ELEMENTS (queries); i++)
    if (!run_query (self, &queries[i], reading->record))
      give_up (self, GPU_NVML_GPU_IS_LOST);

  if (self->nvml != NULL)
    gpu_nvml_processes_read (self->processes, self->nvml, self->device, reading);
  else
    gpu_reading_fail (reading, self->failed_state, gpu_record_copy (self->problem));
}

static void
nvml_source_close (GpuSource *source)
{
  NvmlSource *self = (NvmlSource *) source;

  let_go (self);
  gpu_record_free (self->problem);
  g_free (self);
}

GpuSource *
gpu_nvml_source_new (GpuCard *card)
{
  NvmlSource *self = g_new0 (NvmlSource, 1);

  self->source = (GpuSource){ nvml_source_read, nvml_source_close };
  self->address = gpu_card_get_pci_address (card);
  return &self->source;
}
