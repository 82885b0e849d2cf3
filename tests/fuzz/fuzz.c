/* libFuzzer harnesses for the parsers that gpudev has of its own. FUZZ_TARGET names the one to run;
 * "./dev fuzz" sets it. */

#include <glib/gstdio.h>
#include <string.h>

#include "record/gpu-format-private.h"
#include "record/gpu-json-private.h"
#include "devices/gpu-registry-private.h"
#include "util/gpu-sysfs-private.h"
#include "sources/pci/gpu-found-card-private.h"
#include "util/gpu-text-private.h"
#include "monitoring/gpu-monitor-private.h"
#include "sources/gpu-share-private.h"
#include "sources/gpu-source-private.h"
#include "sources/drm/gpu-amd-metrics-private.h"
#include "sources/drm/gpu-fdinfo-private.h"
#include "util/gpu-proc-private.h"
#include "backends/opencl/gpu-cl-reader-private.h"
#include "probe/pipe/gpu-codec-private.h"

int LLVMFuzzerTestOneInput (const guint8 *data, size_t size);

static void
check_text (char *text)
{
  g_assert_true (text == NULL || g_utf8_validate (text, -1, NULL));
  g_free (text);
}

/* Whatever a parser lets in must come out again as safe text and as JSON that reads back. */
static void
check_record (GpuRecord *record)
{
  g_autoptr (json_object) json = gpu_json_from_record (record);
  g_autofree char *text = gpu_json_to_text (json, FALSE);
  g_autoptr (json_object) parsed = gpu_json_parse (text, strlen (text), NULL);
  g_autoptr (GpuRecord) again = gpu_json_to_record (parsed, record->table, "", NULL);

  g_assert_null (strchr (text, '\033'));
  g_assert_true (again != NULL && gpu_record_equal (record, again));
  for (guint i = 0; i < record->table->n_rows; i++)
    if (gpu_record_has (record, i))
      check_text (gpu_format_value (&record->table->rows[i], record->cells[i].value,
                                    i % 2 ? GPU_STYLE_BARE : GPU_STYLE_READABLE));
}

static void
fuzz_records (char *text, gsize size)
{
  g_auto (GpuPipe) pipe = gpu_pipe_open (-1, FALSE);
  GpuFrame frame;

  g_byte_array_append (pipe.in, (guint8 *) text, size);
  while (gpu_pipe_receive (&pipe, &frame) == GPU_PIPE_FRAME)
    {
      g_autoptr (GpuRecord) record = gpu_codec_parse_record (&frame);

      if (record != NULL)
        {
          gpu_backend_accepts (record);
          check_record (record);
        }
    }
}

static void
check_percentages (const GpuRecord *record, const GpuRecord *before)
{
  for (guint i = 0; i < record->table->n_rows; i++)
    if (g_strcmp0 (record->table->rows[i].unit, "%") == 0 && gpu_record_has (record, i)
        && !gpu_record_has (before, i))
      g_assert_true (gpu_record_get_double (record, i) >= 0
                     && gpu_record_get_double (record, i) <= 100);
}

/* Counters stay in the station, so a frame of no other use here stands for a source's. */
static void
add_counters (GpuReading *reading, const GByteArray *bytes)
{
  for (gsize at = 0; at + sizeof (GpuCounter) <= bytes->len; at += sizeof (GpuCounter))
    {
      GpuCounter counter;

      memcpy (&counter, bytes->data + at, sizeof counter);
      counter.kind %= GPU_COUNTER_CLIENTS + 1;
      counter.work %= GPU_N_WORKS;
      gpu_reading_add_counter (reading, counter);
    }
}

/* The frames of a monitor's pipe, as the supervisor, a station and a monitor take them. */
static void
fuzz_readings (char *text, gsize size)
{
  g_autoptr (GpuCard) card = g_object_new (GPU_TYPE_CARD, NULL);
  g_autoptr (GpuMonitor) monitor = gpu_monitor_new (card);
  g_autoptr (GByteArray) counters = g_byte_array_new ();
  g_auto (GpuPipe) pipe = gpu_pipe_open (-1, FALSE);
  GpuWants wants = gpu_wants_from_flags (0xffff);
  GpuRates *rates = gpu_rates_new ();
  GpuFrame frame;

  g_byte_array_append (pipe.in, (guint8 *) text, size);
  while (gpu_pipe_receive (&pipe, &frame) == GPU_PIPE_FRAME)
    {
      g_autoptr (GpuRecord) record =
          gpu_codec_parse_target (&frame) ?: gpu_codec_parse_problem (&frame);
      g_autoptr (GpuReading) reading = gpu_codec_parse_reading (&frame);
      g_autoptr (GpuRecord) raw = reading != NULL ? gpu_record_copy (reading->record) : NULL;
      GpuQuestion question;

      if (record != NULL)
        check_record (record);
      if (frame.type == GPU_FRAME_LOG)
        g_byte_array_append (g_byte_array_set_size (counters, 0), frame.payload, frame.size);
      if (gpu_codec_parse_question (&frame, &question))
        {
          gint64 now = g_get_monotonic_time ();

          wants = question.wants;
          gpu_question_advance (&question, now);
          g_assert_cmpint (question.due, >, now);
        }
      if (reading == NULL)
        continue;

      check_record (reading->record);
      add_counters (reading, counters);
      gpu_share_reading (reading, &wants, rates);
      check_percentages (reading->record, raw);
      gpu_monitor_apply (monitor, reading);
      check_text (gpu_attributes_to_json (GPU_ATTRIBUTES (monitor)));
      check_text (gpu_attributes_to_string (GPU_ATTRIBUTES (monitor)));
    }
  gpu_rates_free (rates);
}

static GpuRegistry *
open_text (const char *text, gsize size)
{
  g_autoptr (GError) error = NULL;
  GpuContents *contents = gpu_snapshot_parse (text, size, "fuzz", &error);

  g_assert_true ((contents == NULL) == (error != NULL));
  g_assert_true (error == NULL || g_utf8_validate (error->message, -1, NULL));
  return contents != NULL ? gpu_registry_new_fixed (contents) : NULL;
}

static void
fuzz_snapshots (char *text, gsize size)
{
  g_autoptr (GpuRegistry) registry = open_text (text, size);

  if (registry != NULL)
    {
      g_autofree char *saved = gpu_registry_to_json (registry);
      g_autoptr (GpuRegistry) again = open_text (saved, strlen (saved));
      g_autofree char *saved_again = gpu_registry_to_json (again);

      g_assert_cmpstr (saved, ==, saved_again);
      g_assert_null (gpu_registry_find (registry, "no such device", NULL));
    }
}

/* The answers are entries of a query's number, a length and that many bytes. */
static const guint8 *answers;
static gsize answers_size;

static cl_int
get_device_info (cl_device_id device, cl_device_info name, size_t room, void *out, size_t *size)
{
  /* These two answer with pointers, which only a driver can make. */
  if (name == 0x12B9 || name == 0x12BA)
    return CL_INVALID_VALUE;

  for (gsize at = 0; at + 3 <= answers_size; at += 3 + answers[at + 2])
    if ((cl_uint) (answers[at] << 8 | answers[at + 1]) == name)
      {
        *size = answers[at + 2];
        if (out != NULL)
          memcpy (out, answers + at + 3, MIN (room, answers_size - at - 3));
        return CL_SUCCESS;
      }
  return CL_INVALID_VALUE;
}

static void
fuzz_answers (char *text, gsize size)
{
  static const cl_icd_dispatch dispatch = { .clGetDeviceInfo = get_device_info };
  const cl_icd_dispatch *device = &dispatch;
  g_autoptr (GPtrArray) none = g_ptr_array_new ();
  g_autoptr (GpuRecord) record = NULL;

  answers = (const guint8 *) text;
  answers_size = size;
  record = gpu_cl_read_device (&(GpuClDriver){ .devices = none }, (cl_device_id) &device);
  check_record (record);
}

static void
fuzz_versions (char *text, gsize size)
{
  g_autofree char *address = gpu_text_normalize_pci_address (text);
  g_autofree char *again = address != NULL ? gpu_text_normalize_pci_address (address) : NULL;
  guint major, minor;

  g_assert_cmpstr (address, ==, again);
  if (gpu_text_parse_version (text, &major, &minor))
    g_assert_true (gpu_text_version_at_least (text, major, minor));
  check_text (gpu_text_from_bytes (text, size));
  check_text (gpu_text_escape (text));
}

static void
fuzz_selectors (char *text, gsize size)
{
  static const char snapshot[] =
      "{\"format\":1,\"devices\":[{\"api\":\"cuda\",\"id\":\"cuda:a\",\"ordinal\":2,\"name\":\"A\","
      "\"pci-address\":\"0000:01:00.0\",\"uuid\":\"ab-cd\"},{\"api\":\"opencl\"}]}";
  g_autoptr (GpuRegistry) registry = open_text (snapshot, strlen (snapshot));
  g_autoptr (GError) error = NULL;
  g_autoptr (GpuDevice) device = gpu_registry_find (registry, text, &error);
  g_autoptr (GpuDevice) first = g_list_model_get_item (G_LIST_MODEL (registry), 0);

  g_assert_true ((device == NULL) == (error != NULL));
  g_clear_error (&error);
  check_text (gpu_attributes_query_text (GPU_ATTRIBUTES (first), text, &error));
  g_assert_true (error == NULL || g_utf8_validate (error->message, -1, NULL));
}

static void
fuzz_sysfs (char *text, gsize size)
{
  static const char *const files[] = {
    "hwmon/hwmon0/temp1_input",    "hwmon/hwmon0/temp1_label", "hwmon/hwmon0/energy1_input",
    "hwmon/hwmon0/power1_average", "hwmon/hwmon0/fan1_input",  "hwmon/hwmon0/pwm1",
    "mem_info_vram_total",         "mem_info_vram_used",       "power_state",
  };
  g_autoptr (GpuReading) reading = gpu_reading_new (GPU_MONITOR_STATE_ACTIVE);
  g_autofree char *sensors = g_build_filename (g_get_tmp_dir (), "hwmon/hwmon0", NULL);
  g_auto (GStrv) parts = g_strsplit (text, "|", G_N_ELEMENTS (files));
  g_autoptr (GpuRecord) facts = gpu_record_new (&gpu_card_table);
  const GpuFoundCard card = { facts, (char *) g_get_tmp_dir () };
  GpuPowerState state;
  char *vendor, *name;
  GpuPciDevice pci;
  GpuSourceSet *sources;

  gpu_sysfs_parse_pci (text, &pci);
  check_text (gpu_proc_parse_stat (text).name);
  gpu_pci_search_ids (text, size, 0x10de, 0x2330, &vendor, &name);
  check_text (vendor);
  check_text (name);

  g_mkdir_with_parents (sensors, 0700);
  for (guint i = 0; parts[i] != NULL; i++)
    {
      g_autofree char *path = g_build_filename (g_get_tmp_dir (), files[i], NULL);

      g_file_set_contents_full (path, parts[i], -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
    }

  reading->wants = gpu_wants_from_flags (0xffff);
  sources = gpu_source_set_open (&card, reading);
  gpu_source_set_read (sources, reading);
  gpu_source_set_read_facts (sources, facts);
  gpu_source_set_close (sources);
  gpu_pci_read_power_state (g_get_tmp_dir (), &state);
  check_record (reading->record);
}

static void
fuzz_fdinfo (char *text, gsize size)
{
  GpuClient client;

  gpu_fdinfo_parse (text, &client);
  g_assert_cmpuint (client.n_engines, <=, GPU_MAX_ENGINES);
  for (guint i = 0; i < client.n_engines; i++)
    g_assert_cmpuint (client.engines[i].capacity, >, 0);
}

/* The copy has no byte to spare, so that ASan sees any read beyond it. */
static void
fuzz_metrics (char *text, gsize size)
{
  g_autofree guint8 *bytes = g_memdup2 (text, size);
  const GpuAmdMetrics metrics = { bytes, size };
  GpuThrottleReasons reasons;
  double joules;

  gpu_amd_metrics_find_throttling (&metrics, size % 2 ? 110 : NAN, &reasons);
  if (gpu_amd_metrics_find_energy (&metrics, 0x740f, &joules))
    g_assert_cmpfloat (joules, >, 0);
}

int
LLVMFuzzerTestOneInput (const guint8 *data, size_t size)
{
  static const struct
  {
    const char *name;
    void (*run) (char *text, gsize size);
  } targets[] = {
    { "records", fuzz_records },   { "snapshots", fuzz_snapshots }, { "answers", fuzz_answers },
    { "versions", fuzz_versions }, { "selectors", fuzz_selectors }, { "sysfs", fuzz_sysfs },
    { "fdinfo", fuzz_fdinfo },     { "readings", fuzz_readings },   { "metrics", fuzz_metrics },
  };
  g_autofree char *text = g_malloc0 (size + 1);

  g_log_set_always_fatal (G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
  if (size > 0)
    memcpy (text, data, size);

  for (guint i = 0; i < G_N_ELEMENTS (targets); i++)
    if (g_strcmp0 (g_getenv ("FUZZ_TARGET"), targets[i].name) == 0)
      {
        targets[i].run (text, size);
        return 0;
      }
  g_error ("FUZZ_TARGET names no target");
}
