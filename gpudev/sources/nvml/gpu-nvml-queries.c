/* The readings that are one call of NVML each, or one field. Each stands or falls alone. */

#include "gpu-nvml-private.h"

#define ROW(name) GPU_MONITOR_ROW_##name

/* A refusal takes longer than an answer, so it is remembered. It can end all the same, as when MIG
 * is switched off. */
#define REFUSAL_LIFETIME (5 * G_TIME_SPAN_SECOND)

#define CALL(function, ...) GPU_NVML_CALL (self->nvml, function, self->device, __VA_ARGS__)

typedef struct
{
  int (*read) (GpuNvmlQueries *self, GpuRecord *record, guint row);
  guint row;
  guint last; /* of the rows that the call fills, if that is more than the one */
} Query;

struct _GpuNvmlQueries
{
  const GpuNvml *nvml;
  gpointer device;
  gpointer memory_device;
  GpuRecord *refusals; /* the rows that this card does not answer, with its reasons */
  gint64 refusals_time;
  int fatal_code; /* with which a call of this tick said that the card is lost, or 0 */
};

static int
set_percent (GpuRecord *record, guint row, int code, guint percent)
{
  return gpu_nvml_set_number (record, row, code, percent <= 100 ? percent : NAN);
}

static int
read_memory (GpuNvmlQueries *self, GpuRecord *record, guint row)
{
  const GpuNvml *nvml = self->nvml;
  GpuNvmlMemory2 memory = { .version = GPU_NVML_VERSION (GpuNvmlMemory2, 2) };
  GpuNvmlMemory1 old = { 0 };
  int code = GPU_NVML_CALL (nvml, GetMemoryInfo2, self->memory_device, &memory);

  gpu_nvml_set_number (record, ROW (MEMORY_RESERVED), code, (double) memory.reserved);
  if (code == GPU_NVML_FUNCTION_NOT_FOUND)
    {
      /* Drivers before 510 can't tell what is reserved from what is used. */
      code = GPU_NVML_CALL (nvml, GetMemoryInfo1, self->memory_device, &old);
      memory = (GpuNvmlMemory2){ .total = old.total, .free = old.free, .used = old.used };
    }

  gpu_nvml_set_number (record, ROW (MEMORY_TOTAL), code, (double) memory.total);
  gpu_nvml_set_number (record, ROW (MEMORY_FREE), code, (double) memory.free);
  return gpu_nvml_set_number (record, row, code, (double) memory.used);
}

static int
read_utilization (GpuNvmlQueries *self, GpuRecord *record, guint row)
{
  GpuNvmlUtilization rates = { 0 };
  int code = CALL (GetUtilizationRates, &rates);

  set_percent (record, ROW (MEMORY_UTILIZATION), code, rates.memory);
  return set_percent (record, row, code, rates.gpu);
}

static int
read_video (GpuNvmlQueries *self, GpuRecord *record, guint row)
{
  guint percent = 0, period = 0;
  int code = row == ROW (ENCODER_UTILIZATION) ? CALL (GetEncoderUtilization, &percent, &period)
                                              : CALL (GetDecoderUtilization, &percent, &period);

  return set_percent (record, row, code, percent);
}

static int
read_temperature (GpuNvmlQueries *self, GpuRecord *record, guint row)
{
  GpuNvmlTemperature answer = { .version = GPU_NVML_VERSION (GpuNvmlTemperature, 1) };
  int code = CALL (GetTemperatureV, &answer);

  if (code == GPU_NVML_FUNCTION_NOT_FOUND)
    code = CALL (GetTemperature, 0, (guint *) &answer.temperature);
  return gpu_nvml_set_number (
      record, row, code,
      answer.temperature > 0 && answer.temperature < 200 ? answer.temperature : NAN);
}

static int
read_power (GpuNvmlQueries *self, GpuRecord *record, guint row)
{
  guint milliwatts = 0;
  int code = row == ROW (POWER) ? CALL (GetPowerUsage, &milliwatts)
                                : CALL (GetEnforcedPowerLimit, &milliwatts);

  return gpu_nvml_set_number (record, row, code, milliwatts / 1e3);
}

static int
read_fan (GpuNvmlQueries *self, GpuRecord *record, guint row)
{
  GpuNvmlFanSpeed answer = { .version = GPU_NVML_VERSION (GpuNvmlFanSpeed, 1) };
  int code = row == ROW (FAN) ? CALL (GetFanSpeed, &answer.speed) : CALL (GetFanSpeedRPM, &answer);

  return gpu_nvml_set_number (record, row, code, answer.speed);
}

static int
read_clock (GpuNvmlQueries *self, GpuRecord *record, guint row)
{
  guint megahertz = 0;
  int clock = row == ROW (CLOCK_HZ)          ? GPU_NVML_CLOCK_GRAPHICS
              : row == ROW (MEMORY_CLOCK_HZ) ? GPU_NVML_CLOCK_MEM
                                             : GPU_NVML_CLOCK_VIDEO;
  int code = CALL (GetClockInfo, clock, &megahertz);

  return gpu_nvml_set_number (record, row, code, megahertz * 1e6);
}

static int
read_throttling (GpuNvmlQueries *self, GpuRecord *record, guint row)
{
  unsigned long long reasons = 0;
  int code = CALL (GetClocksReasons, &reasons);

  if (code == GPU_NVML_SUCCESS)
    gpu_record_set_uint (record, row, reasons);
  return code;
}

static int
read_performance_state (GpuNvmlQueries *self, GpuRecord *record, guint row)
{
  guint state = 0;
  int code = CALL (GetPerformanceState, &state);

  return gpu_nvml_set_number (record, row, code, state <= 15 ? state : NAN);
}

static int
read_energy (GpuNvmlQueries *self, GpuRecord *record, guint row)
{
  unsigned long long millijoules = 0;
  int code = CALL (GetTotalEnergyConsumption, &millijoules);

  return gpu_nvml_set_number (record, row, code, (double) millijoules / 1e3);
}

static int
read_link_speed (GpuNvmlQueries *self, GpuRecord *record, guint row)
{
  static const double speeds[] = { NAN, 2.5, 5, 8, 16, 32, 64, 128 };
  guint generation = 0;
  int code = CALL (GetCurrPcieLinkGeneration, &generation);

  return gpu_nvml_set_number (record, row, code,
                              generation < G_N_ELEMENTS (speeds) ? speeds[generation] : NAN);
}

static int
read_link_width (GpuNvmlQueries *self, GpuRecord *record, guint row)
{
  guint lanes = 0;
  int code = CALL (GetCurrPcieLinkWidth, &lanes);

  return gpu_nvml_set_number (record, row, code, lanes >= 1 && lanes <= 32 ? lanes : NAN);
}

static int
read_remapping (GpuNvmlQueries *self, GpuRecord *record, guint row)
{
  guint corrected = 0, uncorrected = 0, pending = 0, failed = 0;
  int code = CALL (GetRemappedRows, &corrected, &uncorrected, &pending, &failed);

  gpu_nvml_set_number (record, ROW (REMAP_PENDING), code, pending != 0);
  gpu_nvml_set_number (record, ROW (REMAP_FAILED), code, failed != 0);
  return gpu_nvml_set_number (record, row, code, (double) corrected + uncorrected);
}

static void
note_result (GpuNvmlQueries *self, GpuRecord *record, guint row, int code)
{
  if (code == GPU_NVML_SUCCESS)
    return;

  if (gpu_nvml_is_fatal (code))
    self->fatal_code = code;

  /* A fan that is not there is an invalid argument. */
  if (code == GPU_NVML_NOT_SUPPORTED || code == GPU_NVML_FUNCTION_NOT_FOUND
      || code == GPU_NVML_INVALID_ARGUMENT)
    {
      gpu_record_set_missing (record, row, GPU_CELL_UNSUPPORTED, code);
      gpu_record_copy_cell (self->refusals, row, record, row);
    }
  else
    gpu_record_set_missing (
        record, row, code == GPU_NVML_NO_PERMISSION ? GPU_CELL_FORBIDDEN : GPU_CELL_REFUSED, code);
}

typedef struct
{
  guint row, field;
  double unit;
} Field;

static const Field fields[] = {
  { ROW (MEMORY_TEMPERATURE), GPU_NVML_FI_DEV_MEMORY_TEMP, 1 },
  { ROW (ECC_CORRECTED_ERRORS), GPU_NVML_FI_DEV_ECC_SBE_VOL_TOTAL, 1 },
  { ROW (ECC_UNCORRECTED_ERRORS), GPU_NVML_FI_DEV_ECC_DBE_VOL_TOTAL, 1 },
  { ROW (LIFETIME_ECC_CORRECTED_ERRORS), GPU_NVML_FI_DEV_ECC_SBE_AGG_TOTAL, 1 },
  { ROW (LIFETIME_ECC_UNCORRECTED_ERRORS), GPU_NVML_FI_DEV_ECC_DBE_AGG_TOTAL, 1 },
  { ROW (LINK_REPLAYS), GPU_NVML_FI_DEV_PCIE_REPLAY_COUNTER, 1 },
  { ROW (RECOVERY_ACTION), GPU_NVML_FI_DEV_GET_GPU_RECOVERY_ACTION, 1 },
  { ROW (POWER_THROTTLE_TIME), GPU_NVML_FI_DEV_PERF_POLICY_POWER, 1e9 },
  { ROW (THERMAL_THROTTLE_TIME), GPU_NVML_FI_DEV_PERF_POLICY_THERMAL, 1e9 },
};

static int
set_field (GpuRecord *record, const Field *field, const GpuNvmlFieldValue *answer)
{
  double value = gpu_nvml_get_field (answer);

  /* Cards with no sensor in their memory answer 0. */
  if (answer->code == GPU_NVML_SUCCESS
      && (isnan (value) || (field->row == ROW (MEMORY_TEMPERATURE) && value == 0)
          || (field->row == ROW (RECOVERY_ACTION) && value > GPU_RECOVERY_ACTION_DRAIN_AND_RESET)))
    return GPU_NVML_NOT_SUPPORTED;
  return gpu_nvml_set_number (record, field->row, answer->code, value / field->unit);
}

/* Returns FALSE for a row whose refusal is remembered, and puts that into the record. */
static gboolean
may_ask (const GpuNvmlQueries *self, GpuRecord *record, guint row)
{
  gboolean refused = self->refusals->cells[row].state == GPU_CELL_UNSUPPORTED;

  if (refused)
    gpu_record_copy_cell (record, row, self->refusals, row);
  return !refused;
}

/* The readings that are fields come in one call, each with a code of its own. */
static void
read_fields (GpuNvmlQueries *self, GpuReading *reading)
{
  GpuNvmlFieldValue answers[G_N_ELEMENTS (fields)] = { 0 };
  const Field *asked[G_N_ELEMENTS (fields)];
  int count = 0, call_code;

  for (guint i = 0; i < G_N_ELEMENTS (fields); i++)
    if (gpu_reading_wants (reading, fields[i].row)
        && may_ask (self, reading->record, fields[i].row))
      {
        asked[count] = &fields[i];
        answers[count++].field = fields[i].field;
      }

  call_code = count > 0 ? CALL (GetFieldValues, count, answers) : GPU_NVML_SUCCESS;
  for (int i = 0; i < count; i++)
    note_result (self, reading->record, asked[i]->row,
                 call_code ?: set_field (reading->record, asked[i], &answers[i]));
}

static const Query queries[] = {
  { read_memory, ROW (MEMORY_USED), ROW (MEMORY_TOTAL) },
  { read_utilization, ROW (UTILIZATION), ROW (MEMORY_UTILIZATION) },
  { read_video, ROW (ENCODER_UTILIZATION) },
  { read_video, ROW (DECODER_UTILIZATION) },
  { read_temperature, ROW (TEMPERATURE) },
  { read_power, ROW (POWER) },
  { read_power, ROW (POWER_LIMIT) },
  { read_fan, ROW (FAN) },
  { read_fan, ROW (FAN_RPM) },
  { read_clock, ROW (CLOCK_HZ) },
  { read_clock, ROW (MEMORY_CLOCK_HZ) },
  { read_clock, ROW (VIDEO_CLOCK_HZ) },
  { read_throttling, ROW (THROTTLE_REASONS) },
  { read_performance_state, ROW (PERFORMANCE_STATE) },
  { read_energy, ROW (ENERGY) },
  { read_link_speed, ROW (LINK_SPEED) },
  { read_link_width, ROW (LINK_WIDTH) },
  { read_remapping, ROW (REMAPPED_ROWS), ROW (REMAP_FAILED) },
};

static void
run_query (GpuNvmlQueries *self, GpuRecord *record, const Query *query)
{
  if (self->fatal_code != 0)
    return;

  if (may_ask (self, record, query->row))
    note_result (self, record, query->row, query->read (self, record, query->row));
  for (guint row = query->row + 1; row <= query->last && record->cells[query->row].code != 0; row++)
    gpu_record_copy_cell (record, row, record, query->row);
}

/* NVML's code for a row, which is asked for now if it was not wanted. */
static int
find_code (GpuNvmlQueries *self, GpuRecord *record, guint row)
{
  for (guint i = 0; i < G_N_ELEMENTS (queries); i++)
    if (queries[i].row == row && record->cells[row].state == GPU_CELL_MISSING)
      run_query (self, record, &queries[i]);
  return record->cells[row].code;
}

/* NVML's "unknown error" from one call is a slip. From these two, it is a card that is dead. */
static gboolean
is_dead (GpuNvmlQueries *self, GpuRecord *record)
{
  return !gpu_record_has (record, ROW (UTILIZATION))
         && find_code (self, record, ROW (MEMORY_USED)) == GPU_NVML_UNKNOWN
         && find_code (self, record, ROW (UTILIZATION)) != GPU_NVML_SUCCESS;
}

GpuNvmlQueries *
gpu_nvml_queries_new (const GpuNvml *nvml, gpointer device, gpointer memory_device)
{
  GpuNvmlQueries *self = g_new (GpuNvmlQueries, 1);

  *self = (GpuNvmlQueries){ nvml, device, memory_device, gpu_record_new (&gpu_monitor_table),
                            g_get_monotonic_time () };
  return self;
}

void
gpu_nvml_queries_free (GpuNvmlQueries *self)
{
  gpu_record_free (self->refusals);
  g_free (self);
}

gboolean
gpu_nvml_queries_forget_refusals (GpuNvmlQueries *self, gint64 now)
{
  if (now - self->refusals_time <= REFUSAL_LIFETIME)
    return FALSE;

  gpu_record_free (self->refusals);
  self->refusals = gpu_record_new (&gpu_monitor_table);
  self->refusals_time = now;
  return TRUE;
}

int
gpu_nvml_queries_read (GpuNvmlQueries *self, GpuReading *reading)
{
  GpuRecord *record = reading->record;

  gboolean video = gpu_reading_wants (reading, ROW (VIDEO_UTILIZATION));

  /* Each call takes up to 2 ms at first, which a program that wants one value should not pay. */
  self->fatal_code = 0;
  for (const Query *query = queries; query < queries + G_N_ELEMENTS (queries); query++)
    if (gpu_wants_rows (&reading->wants, query->row, MAX (query->row, query->last))
        || (video && query->read == read_video))
      run_query (self, record, query);

  gpu_record_set_double (record, ROW (VIDEO_UTILIZATION),
                         fmax (gpu_record_get_double (record, ROW (ENCODER_UTILIZATION)),
                               gpu_record_get_double (record, ROW (DECODER_UTILIZATION))));

  if (is_dead (self, record) && self->fatal_code == 0)
    self->fatal_code = GPU_NVML_UNKNOWN;
  if (self->fatal_code == 0)
    read_fields (self, reading);
  return self->fatal_code;
}
