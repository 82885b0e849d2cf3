/* The readings that are one call of NVML each, or one field. Each stands or falls alone. */

#include "gpu-nvml-private.h"

#define ROW(name) GPU_MONITOR_ROW_##name

#define CALL(...) GPU_NVML_ASK (self, __VA_ARGS__)

typedef struct
{
  int (*read) (GpuNvmlCard *self, GpuRecord *record, guint row);
  guint row;
  guint last; /* of the rows that the call fills, if that is more than the one */
} Query;

static const GpuNvmlNumber numbers[] = {
  GPU_NVML_NUMBER (ROW (POWER), GetPowerUsage, -1, 1e3, 0, G_MAXUINT),
  GPU_NVML_NUMBER (ROW (POWER_LIMIT), GetEnforcedPowerLimit, -1, 1e3, 0, G_MAXUINT),
  GPU_NVML_NUMBER (ROW (FAN), GetFanSpeed, -1, 1, 0, G_MAXUINT),
  GPU_NVML_NUMBER (ROW (CLOCK_HZ), GetClockInfo, GPU_NVML_CLOCK_GRAPHICS, 1e-6, 0, G_MAXUINT),
  GPU_NVML_NUMBER (ROW (MEMORY_CLOCK_HZ), GetClockInfo, GPU_NVML_CLOCK_MEM, 1e-6, 0, G_MAXUINT),
  GPU_NVML_NUMBER (ROW (VIDEO_CLOCK_HZ), GetClockInfo, GPU_NVML_CLOCK_VIDEO, 1e-6, 0, G_MAXUINT),
  GPU_NVML_NUMBER (ROW (PERFORMANCE_STATE), GetPerformanceState, -1, 1, 0, 15),
  GPU_NVML_NUMBER (ROW (LINK_WIDTH), GetCurrPcieLinkWidth, -1, 1, 1, 32),
  GPU_NVML_NUMBER (ROW (UNREPAIRABLE), GetUnrepairableMemoryFlag, -1, 1, 0, G_MAXUINT),
};

static int
set_percent (GpuRecord *record, guint row, int code, guint percent)
{
  return gpu_nvml_set_number (record, row, code, percent <= 100 ? percent : NAN);
}

static int
read_memory (GpuNvmlCard *self, GpuRecord *record, guint row)
{
  const GpuNvml *nvml = self->nvml;
  GpuNvmlMemory2 memory = { .version = GPU_NVML_VERSION (GpuNvmlMemory2, 2) };
  GpuNvmlMemory1 old = {};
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
read_utilization (GpuNvmlCard *self, GpuRecord *record, guint row)
{
  GpuNvmlUtilization rates = {};
  int code = CALL (GetUtilizationRates, &rates);

  set_percent (record, ROW (MEMORY_UTILIZATION), code, rates.memory);
  return set_percent (record, row, code, rates.gpu);
}

static int
read_video (GpuNvmlCard *self, GpuRecord *record, guint row)
{
  guint percent = 0, period = 0;
  int code = row == ROW (ENCODER_UTILIZATION) ? CALL (GetEncoderUtilization, &percent, &period)
                                              : CALL (GetDecoderUtilization, &percent, &period);

  return set_percent (record, row, code, percent);
}

static int
read_temperature (GpuNvmlCard *self, GpuRecord *record, guint row)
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
read_fan (GpuNvmlCard *self, GpuRecord *record, guint row)
{
  GpuNvmlFanSpeed answer = { .version = GPU_NVML_VERSION (GpuNvmlFanSpeed, 1) };
  int code = CALL (GetFanSpeedRPM, &answer);

  return gpu_nvml_set_number (record, row, code, answer.speed);
}

static int
read_throttling (GpuNvmlCard *self, GpuRecord *record, guint row)
{
  unsigned long long reasons = 0;
  int code = CALL (GetClocksReasons, &reasons);

  if (code == GPU_NVML_SUCCESS)
    gpu_record_set_uint (record, row, reasons);
  return code;
}

static int
read_energy (GpuNvmlCard *self, GpuRecord *record, guint row)
{
  unsigned long long millijoules = 0;
  int code = CALL (GetTotalEnergyConsumption, &millijoules);

  return gpu_nvml_set_number (record, row, code, (double) millijoules / 1e3);
}

static int
read_link_speed (GpuNvmlCard *self, GpuRecord *record, guint row)
{
  static const double speeds[] = { NAN, 2.5, 5, 8, 16, 32, 64, 128 };
  guint generation = 0;
  int code = CALL (GetCurrPcieLinkGeneration, &generation);

  return gpu_nvml_set_number (record, row, code,
                              generation < G_N_ELEMENTS (speeds) ? speeds[generation] : NAN);
}

static void
note_result (GpuNvmlCard *self, GpuRecord *record, guint row, int code)
{
  if (code == GPU_NVML_SUCCESS)
    return;

  if (gpu_nvml_is_fatal (code))
    self->fatal_code = code;

  gpu_nvml_set_failure (record, row, code);
  if (gpu_nvml_is_unsupported (code))
    gpu_record_copy_cell (self->refusals, row, record, row);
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

};

static int
set_field (GpuRecord *record, const Field *field, const GpuNvmlFieldValue *answer)
{
  double value = gpu_nvml_get_field (answer);

  /* Cards with no sensor in their memory answer 0. */
  if (field->row == ROW (MEMORY_TEMPERATURE) && value == 0)
    return GPU_NVML_NOT_SUPPORTED;
  if (answer->code == GPU_NVML_SUCCESS && isnan (value))
    return GPU_NVML_UNKNOWN;
  if (field->row == ROW (RECOVERY_ACTION) && value > GPU_RECOVERY_ACTION_DRAIN_AND_RESET)
    value = GPU_RECOVERY_ACTION_OTHER;
  return gpu_nvml_set_number (record, field->row, answer->code, value / field->unit);
}

/* Returns FALSE for a row that has been tried. A refusal that is remembered goes into the record.
 */
static gboolean
may_ask (const GpuNvmlCard *self, GpuRecord *record, guint row)
{
  if (self->refusals->cells[row].state == GPU_CELL_UNSUPPORTED)
    gpu_record_copy_cell (record, row, self->refusals, row);
  return self->fatal_code == 0 && record->cells[row].state == GPU_CELL_MISSING;
}

/* The readings that are fields come in one call, each with a code of its own. */
static void
read_fields (GpuNvmlCard *self, GpuReading *reading)
{
  GpuNvmlFieldValue answers[G_N_ELEMENTS (fields)] = {};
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
  { read_fan, ROW (FAN_RPM) },
  { read_throttling, ROW (THROTTLE_REASONS) },
  { read_energy, ROW (ENERGY) },
  { read_link_speed, ROW (LINK_SPEED) },
  { gpu_nvml_read_remapping, ROW (REMAPPED_ROWS), ROW (REMAP_FAILED) },
  { gpu_nvml_read_repairs, ROW (REPAIR_PENDING) },
  { gpu_nvml_read_sram, ROW (SRAM_FAILED) },
  { gpu_nvml_read_fabric, ROW (FABRIC_STATE) },
  { gpu_nvml_read_thermal_time, ROW (THERMAL_THROTTLE_TIME) },
};

/* Asks for the rows that are wanted, and have not been tried. */
static void
read_calls (GpuNvmlCard *self, const GpuWants *wants, GpuRecord *record)
{
  for (const Query *query = queries; query < queries + G_N_ELEMENTS (queries); query++)
    {
      if (!gpu_wants_rows (wants, query->row, MAX (query->row, query->last)))
        continue;

      if (may_ask (self, record, query->row))
        note_result (self, record, query->row, query->read (self, record, query->row));
      for (guint row = query->row + 1; row <= query->last && record->cells[query->row].code != 0;
           row++)
        gpu_record_copy_cell (record, row, record, query->row);
    }

  for (const GpuNvmlNumber *number = numbers; number < numbers + G_N_ELEMENTS (numbers); number++)
    if (gpu_wants_row (wants, number->row) && may_ask (self, record, number->row))
      note_result (self, record, number->row, gpu_nvml_read_number (self, number, record));
}

/* NVML's code for a row, which is asked for now if it was not wanted. */
static int
find_code (GpuNvmlCard *self, GpuRecord *record, guint row)
{
  GpuWants wants = {};

  gpu_wants_add_row (&wants, row);
  read_calls (self, &wants, record);
  return record->cells[row].code;
}

static gboolean
fails (GpuNvmlCard *self, GpuRecord *record, guint row)
{
  return !gpu_nvml_is_shortage (find_code (self, record, row))
         && record->cells[row].state == GPU_CELL_REFUSED;
}

/* An error from one call is a slip. A card with no load is dead if NVML's "unknown error" comes for
 * its memory too, or if its sensors fail as the load does. */
static gboolean
is_dead (GpuNvmlCard *self, GpuRecord *record)
{
  if (find_code (self, record, ROW (UTILIZATION)) == GPU_NVML_SUCCESS)
    return FALSE;
  return find_code (self, record, ROW (MEMORY_USED)) == GPU_NVML_UNKNOWN
         || (fails (self, record, ROW (UTILIZATION)) && fails (self, record, ROW (TEMPERATURE))
             && fails (self, record, ROW (POWER)));
}

void
gpu_nvml_queries_read (GpuNvmlCard *self, GpuReading *reading)
{
  GpuRecord *record = reading->record;
  GpuWants wants = reading->wants;

  if (gpu_wants_row (&wants, ROW (VIDEO_UTILIZATION)))
    {
      gpu_wants_add_row (&wants, ROW (ENCODER_UTILIZATION));
      gpu_wants_add_row (&wants, ROW (DECODER_UTILIZATION));
    }

  /* Each call takes up to 2 ms at first, which a program that wants one value should not pay. */
  read_calls (self, &wants, record);

  gpu_record_set_double (record, ROW (VIDEO_UTILIZATION),
                         fmax (gpu_record_get_double (record, ROW (ENCODER_UTILIZATION)),
                               gpu_record_get_double (record, ROW (DECODER_UTILIZATION))));

  if (is_dead (self, record) && self->fatal_code == 0)
    self->fatal_code = GPU_NVML_UNKNOWN;
  read_fields (self, reading);
}
