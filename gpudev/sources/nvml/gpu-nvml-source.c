/* Readings from NVML. Each call stands or falls alone. */

#include "gpu-nvml-private.h"

#include "util/gpu-sysfs-private.h"

#define ROW(name) GPU_MONITOR_ROW_##name

/* A refusal takes longer than an answer, so it is remembered. It can end all the same, as when MIG
 * is switched off. */
#define REFUSAL_LIFETIME (5 * G_TIME_SPAN_SECOND)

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
  const char *address;
  const GpuNvml *nvml;
  gpointer device;
  GpuNvmlProcesses *processes;
  GpuRecord *refusals; /* the rows that this card does not answer, with its reasons */
  gint64 refusals_time;
  int fatal_code; /* with which a call of this tick said that the card is lost, or 0 */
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
set_percent (GpuRecord *record, guint row, int code, guint percent)
{
  return set_number (record, row, code, percent <= 100 ? percent : NAN);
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

  set_percent (record, ROW (MEMORY_UTILIZATION), code, rates.memory);
  return set_percent (record, row, code, rates.gpu);
}

static int
read_video (NvmlSource *self, GpuRecord *record, guint row)
{
  guint percent = 0, period = 0;
  int code = row == ROW (ENCODER_UTILIZATION) ? CALL (GetEncoderUtilization, &percent, &period)
                                              : CALL (GetDecoderUtilization, &percent, &period);

  return set_percent (record, row, code, percent);
}

static int
read_temperature (NvmlSource *self, GpuRecord *record, guint row)
{
  GpuNvmlTemperature answer = { .version = GPU_NVML_VERSION (GpuNvmlTemperature, 1) };
  int code = CALL (GetTemperatureV, &answer);

  if (code == GPU_NVML_FUNCTION_NOT_FOUND)
    code = CALL (GetTemperature, 0, (guint *) &answer.temperature);
  return set_number (record, row, code,
                     answer.temperature > 0 && answer.temperature < 200 ? answer.temperature : NAN);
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

static gboolean
was_refused (const NvmlSource *self, guint row)
{
  return self->refusals->cells[row].state == GPU_CELL_REFUSED;
}

static void
note_result (NvmlSource *self, GpuRecord *record, guint row, int code)
{
  if (code == GPU_NVML_SUCCESS)
    return;

  gpu_record_set_missing (record, row, GPU_CELL_REFUSED, code);
  if (gpu_nvml_is_fatal (code))
    self->fatal_code = code;

  /* A fan that is not there is an invalid argument. */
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
    if (was_refused (self, all[i][0]))
      gpu_record_copy_cell (record, all[i][0], self->refusals, all[i][0]);
    else
      {
        rows[count] = all[i][0];
        fields[count++].field = all[i][1];
      }

  call_code = count > 0 ? CALL (GetFieldValues, count, fields) : GPU_NVML_SUCCESS;
  for (int i = 0; i < count; i++)
    note_result (self, record, rows[i], call_code ?: set_field (record, rows[i], &fields[i]));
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

static gboolean
serves (const GpuFoundCard *card)
{
  const char *driver = gpu_record_get_pointer (card->record, GPU_CARD_ROW_KERNEL_DRIVER);

  /* Under WSL, and in some containers, NVML knows GPUs that sysfs does not show. */
  if (card->folder == NULL)
    return gpu_record_get_uint (card->record, GPU_CARD_ROW_VENDOR_ID) == GPU_VENDOR_NVIDIA;
  return g_strcmp0 (driver, "nvidia") == 0
         && gpu_record_has (card->record, GPU_CARD_ROW_PCI_ADDRESS);
}

/* NVML's "unknown error" from one call is a slip. From these two, it is a card that is dead. */
static gboolean
fails_throughout (const GpuRecord *record)
{
  return record->cells[ROW (MEMORY_USED)].code == GPU_NVML_UNKNOWN
         && !gpu_record_has (record, ROW (UTILIZATION));
}

static void
nvml_close (gpointer state)
{
  NvmlSource *self = state;

  self->nvml->Shutdown ();
  gpu_nvml_processes_free (self->processes);
  gpu_record_free (self->refusals);
  g_free (self);
}

static gpointer
nvml_open (const GpuFoundCard *card, GpuReading *reading)
{
  const char *address = gpu_record_get_pointer (card->record, GPU_CARD_ROW_PCI_ADDRESS);
  const GpuNvml *nvml = gpu_nvml_init (reading);
  NvmlSource *self;
  int code;

  if (nvml == NULL)
    return NULL;

  self = g_new0 (NvmlSource, 1);
  self->address = address ?: "a GPU that is not on PCI";
  self->nvml = nvml;
  self->processes = gpu_nvml_processes_new ();

  code = address != NULL ? nvml->GetHandleByPciBusId (address, &self->device) : GPU_NVML_NOT_FOUND;
  if (code == GPU_NVML_SUCCESS)
    return self;

  gpu_nvml_fail (self->nvml, self->address, code, reading);
  nvml_close (self);
  return NULL;
}

static void
nvml_read (gpointer state, GpuReading *reading)
{
  NvmlSource *self = state;
  GpuRecord *record = reading->record;

  if (self->refusals == NULL || reading->started - self->refusals_time > REFUSAL_LIFETIME)
    {
      gpu_record_free (self->refusals);
      self->refusals = gpu_record_new (&gpu_monitor_table);
      self->refusals_time = reading->started;
      gpu_nvml_processes_forget_refusal (self->processes);
    }

  self->fatal_code = 0;
  for (guint i = 0; self->fatal_code == 0 && i < G_N_ELEMENTS (queries); i++)
    if (was_refused (self, queries[i].row))
      gpu_record_copy_cell (record, queries[i].row, self->refusals, queries[i].row);
    else
      note_result (self, record, queries[i].row, queries[i].read (self, record, queries[i].row));

  gpu_record_set_double (record, ROW (VIDEO_UTILIZATION),
                         fmax (gpu_record_get_double (record, ROW (ENCODER_UTILIZATION)),
                               gpu_record_get_double (record, ROW (DECODER_UTILIZATION))));

  if (self->fatal_code == 0 && fails_throughout (record))
    self->fatal_code = GPU_NVML_UNKNOWN;
  if (self->fatal_code == 0)
    read_fields (self, record);
  if (self->fatal_code == 0)
    self->fatal_code = gpu_nvml_processes_read (self->processes, self->nvml, self->device, reading);

  if (self->fatal_code == 0)
    gpu_reading_set_state (reading, GPU_MONITOR_STATE_ACTIVE);
  else
    gpu_nvml_fail (self->nvml, self->address, self->fatal_code, reading);
}

/* A MIG instance has its card's address, and a UUID of its own. */
static int
choose_instance (NvmlSource *self, const char *uuid)
{
  g_autofree char *instance = NULL;
  char board[96] = "";
  int code;

  if (uuid == NULL || self->nvml->GetUUID == NULL)
    return GPU_NVML_SUCCESS;

  code = self->nvml->GetUUID (self->device, board, sizeof board - 1);
  if (code != GPU_NVML_SUCCESS || g_str_has_suffix (board, uuid))
    return code;
  if (self->nvml->GetHandleByUUID == NULL)
    return GPU_NVML_FUNCTION_NOT_FOUND;

  instance = g_strconcat ("MIG-", uuid, NULL);
  return self->nvml->GetHandleByUUID (instance, &self->device);
}

static void
nvml_read_memory (const GpuFoundCard *card, const char *uuid, GpuReading *reading)
{
  NvmlSource *self = nvml_open (card, reading);
  int code;

  if (self == NULL)
    return;

  code = choose_instance (self, uuid);
  if (code == GPU_NVML_SUCCESS)
    code = gpu_nvml_read_memory (self->nvml, self->device, reading->record);
  if (code != GPU_NVML_SUCCESS)
    gpu_nvml_fail (self->nvml, self->address, code, reading);
  nvml_close (self);
}

const GpuSource gpu_nvml_source = {
  .library = GPU_NVML_LIBRARY,
  .serves = serves,
  .read_facts = gpu_nvidia_read_facts,
  .forbids_sleep = gpu_nvidia_forbids_sleep,
  .find_node = gpu_nvidia_find_node,
  .open = nvml_open,
  .read = nvml_read,
  .close = nvml_close,
  .read_memory = nvml_read_memory,
};
