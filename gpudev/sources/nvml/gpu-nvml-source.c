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

static void
refuse (NvmlSource *self, GpuRecord *record, guint row, int code)
{
  gpu_record_set_missing (record, row, GPU_CELL_REFUSED, code);

  /* A refusal takes longer than an answer, and these do not change. A fan that is not there
   * is an invalid argument. */
  if (code == GPU_NVML_NOT_SUPPORTED || code == GPU_NVML_FUNCTION_NOT_FOUND
      || code == GPU_NVML_INVALID_ARGUMENT)
    gpu_record_set_missing (self->refusals, row, GPU_CELL_REFUSED, code);
}

static int
set_field (GpuRecord *record, guint row, const GpuNvmlFieldValue *field)
{
  /* By nvmlValueType_t. */
  const double values[] = { field->value.d,
                            field->value.ui,
                            (double) field->value.ul,
                            (double) field->value.ull,
                            (double) field->value.ull,
                            field->value.si };
  double value = (guint) field->type < G_N_ELEMENTS (values) ? values[field->type] : NAN;

  /* Cards with no sensor in their memory answer 0. */
  if (field->code == GPU_NVML_SUCCESS
      && (!(value >= 0 && value < 0x1p63) || (row == ROW (MEMORY_TEMPERATURE) && value == 0)))
    return GPU_NVML_NOT_SUPPORTED;
  return set_number (record, row, field->code, value);
}

/* The readings that are fields come in one call, each with a code of its own. */
static void
read_fields (NvmlSource *self, GpuRecord *record)
{
  static const guint all[][2] = {
    { ROW (MEMORY_TEMPERATURE), GPU_NVML_FI_DEV_MEMORY_TEMP },
    { ROW (ECC_CORRECTED_ERRORS), GPU_NVML_FI_DEV_ECC_SBE_VOL_TOTAL },
    { ROW (ECC_UNCORRECTED_ERRORS), GPU_NVML_FI_DEV_ECC_DBE_VOL_TOTAL },
  };
  GpuNvmlFieldValue fields[G_N_ELEMENTS (all)] = { 0 };
  guint rows[G_N_ELEMENTS (all)];
  int count = 0, call_code;

  for (guint i = 0; i < G_N_ELEMENTS (all); i++)
    if (self->refusals->cells[all[i][0]].code != 0)
      gpu_record_copy_cell (record, all[i][0], self->refusals, all[i][0]);
    else
      {
        rows[count] = all[i][0];
        fields[count++].field = all[i][1];
      }

  call_code = count > 0 ? CALL (GetFieldValues, count, fields) : GPU_NVML_SUCCESS;
  for (int i = 0; i < count; i++)
    {
      int code = call_code ?: set_field (record, rows[i], &fields[i]);

      if (code != GPU_NVML_SUCCESS)
        refuse (self, record, rows[i], code);
    }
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
    refuse (self, record, query->row, code);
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
    {
      read_fields (self, reading->record);
      gpu_nvml_processes_read (self->processes, self->nvml, self->device, reading);
    }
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
