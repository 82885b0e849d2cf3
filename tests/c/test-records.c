/* Seeded properties of records, and of what is shared below the public API. */

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "backends/gpu-backend-private.h"
#include "cards/gpu-card-private.h"
#include "sources/gpu-card-reader-private.h"
#include "sources/nvml/gpu-nvml-private.h"
#include "util/gpu-deadline-private.h"
#include "record/gpu-json-private.h"
#include "util/gpu-text-private.h"
#include "util/gpu-proc-private.h"
#include "probe/pipe/gpu-codec-private.h"

#define ROUNDS 100

static GRand *rng;

static guint
below (guint limit)
{
  return g_rand_int_range (rng, 0, (int) limit);
}

static guint64
any_number (void)
{
  guint64 bits = (guint64) g_rand_int (rng) << 32 | g_rand_int (rng);

  return below (8) == 0 ? G_MAXUINT64 : bits >> below (64);
}

static char *
any_text (void)
{
  static const gunichar awkward[] = { '"', '\\', '\n', 0x1b, 0x7f, 0x9b, 0x202e, 0xfffd, 0x1f600 };
  GString *text = g_string_new (NULL);

  for (guint i = below (12); i > 0; i--)
    g_string_append_unichar (text,
                             below (2) ? awkward[below (G_N_ELEMENTS (awkward))] : 1 + below (300));
  return g_string_free (text, FALSE);
}

static GVariant *
any_variant (const GVariantType *type)
{
  GVariantBuilder builder;

  switch (*g_variant_type_peek_string (type))
    {
    case 'b':
      return g_variant_new_boolean (below (2));
    case 'd':
      return g_variant_new_double (g_rand_double_range (rng, -1e6, 1e6));
    case 's':
      return g_variant_new_take_string (any_text ());
    case 't':
      return g_variant_new_uint64 (any_number ());
    case 'u':
      return g_variant_new_uint32 (any_number ());
    case 'a':
      g_variant_builder_init (&builder, type);
      for (guint i = below (4); i > 0; i--)
        g_variant_builder_add_value (&builder, any_variant (g_variant_type_element (type)));
      return g_variant_builder_end (&builder);
    default:
      g_variant_builder_init (&builder, type);
      for (type = g_variant_type_first (type); type != NULL; type = g_variant_type_next (type))
        g_variant_builder_add_value (&builder, any_variant (type));
      return g_variant_builder_end (&builder);
    }
}

static void
set_anything (GpuRecord *record, guint index)
{
  const GpuRow *row = &record->table->rows[index];
  GpuValue value = { .u = any_number () };

  if (row->kind == GPU_KIND_STRING)
    gpu_record_take (record, index, any_text ());
  else if (row->kind == GPU_KIND_STRV)
    gpu_record_take (
        record, index,
        g_memdup2 ((char *[]){ below (3) ? any_text () : NULL, NULL }, 2 * sizeof (char *)));
  else if (row->kind == GPU_KIND_VARIANT)
    gpu_record_take (record, index, any_variant (G_VARIANT_TYPE (row->signature)));
  else if (row->kind == GPU_KIND_DOUBLE)
    gpu_record_set_double (record, index, below (2) ? value.d : (double) value.u * 8);
  else if (row->kind == GPU_KIND_INT)
    gpu_record_set_int (record, index, (int) value.u);
  else if (row->kind == GPU_KIND_UINT || row->kind == GPU_KIND_ENUM)
    gpu_record_set_uint (record, index, (guint) value.u);
  else if (row->kind != GPU_KIND_OBJECT)
    gpu_record_set_uint (record, index, value.u);
}

static GpuRecord *
any_device (const GpuTable *table)
{
  const GpuBackend *backend = gpu_backend_find_for_table (table);
  GpuRecord *record = gpu_record_new (table);

  for (guint i = 0; i < table->n_rows; i++)
    if (below (4) > 0)
      set_anything (record, i);
  gpu_record_take (record, GPU_DEVICE_ROW_ID, g_strconcat (backend->prefix, "a", NULL));
  gpu_record_set_uint (record, GPU_DEVICE_ROW_API, backend->api);
  return record;
}

static void
test_round_trips (gconstpointer table)
{
  for (guint round = 0; round < ROUNDS; round++)
    {
      g_autoptr (GpuRecord) record = any_device (table);
      g_autoptr (json_object) json = gpu_json_from_record (record);
      g_autofree char *text = gpu_json_to_text (json, round % 2);
      g_autoptr (json_object) parsed = gpu_json_parse (text, strlen (text), NULL);
      g_autoptr (GpuRecord) from_json = gpu_json_to_record (parsed, table, "", NULL);
      g_auto (GpuPipe) pipe = gpu_pipe_open (-1, FALSE);
      g_autoptr (GpuRecord) from_pipe = NULL;
      GpuFrame frame;

      g_assert_true (from_json != NULL && gpu_record_equal (record, from_json));

      gpu_codec_put_record (&pipe, GPU_FRAME_RECORD, 0, record);
      frame.payload = pipe.out->data + sizeof (GpuFrameHeader);
      frame.size = pipe.out->len - sizeof (GpuFrameHeader);
      from_pipe = gpu_codec_parse_record (&frame);
      g_assert_true (from_pipe != NULL && gpu_record_equal (record, from_pipe));
      frame.size = below (frame.size);
      g_assert_null (gpu_codec_parse_record (&frame));
    }
}

static void
test_updates (void)
{
  const GpuTable *table = &gpu_cuda_device_table;
  GpuRecord *versions[] = { any_device (table), any_device (table), any_device (table) };
  g_autoptr (GpuRecord) record = gpu_record_copy (versions[0]);
  guint *changed = g_newa (guint, table->n_rows);

  for (guint round = 0; round < ROUNDS; round++)
    {
      GpuRecord *fresh = versions[below (G_N_ELEMENTS (versions))];
      g_autoptr (GpuRecord) expected = gpu_record_copy (versions[0]);

      for (guint i = 0; i < table->n_rows; i++)
        if (table->rows[i].changes)
          gpu_record_copy_cell (expected, i, fresh, i);

      gpu_record_update (record, fresh, changed);
      g_assert_true (gpu_record_equal (record, expected));
      g_assert_cmpuint (gpu_record_update (record, fresh, changed), ==, 0);
    }

  for (guint i = 0; i < G_N_ELEMENTS (versions); i++)
    gpu_record_free (versions[i]);
}

static void
test_addresses (void)
{
  for (guint round = 0; round < ROUNDS; round++)
    {
      guint domain = any_number (), bus = below (256), device = below (32), function = below (8);
      g_autofree char *wide = g_strdup_printf ("%08X:%X:%02X.%X", domain, bus, device, function);
      g_autofree char *normal = gpu_text_normalize_pci_address (wide);
      g_autofree char *expected = gpu_text_from_pci_address (domain, bus, device, function);

      g_assert_nonnull (normal);
      g_assert_cmpstr (normal, ==, expected);
    }
}

static void
test_one_walk_serves_every_card (void)
{
  guint shared = 0;

  for (guint round = 0, seen = 0; round < ROUNDS; round++)
    {
      g_autoptr (GpuProcWalk) first = gpu_proc_walk_get (seen);
      g_autoptr (GpuProcWalk) second = gpu_proc_walk_get (seen);

      g_assert_cmpuint (first->serial, >, seen);
      shared += first == second;
      seen = second->serial;
    }
  g_assert_cmpuint (shared, >, ROUNDS / 2);
}

static guint
count_nodes (pid_t pid, guint *seen)
{
  g_autoptr (GpuProcWalk) walk = gpu_proc_walk_get (*seen);
  guint count = 0;

  *seen = walk->serial;
  for (guint i = 0; i < walk->descriptors->len; i++)
    count += g_array_index (walk->descriptors, GpuDescriptor, i).pid == (guint) pid;
  return count;
}

/* Opens the file and closes it in turn, each time that it is let run. */
[[noreturn]] static void
open_and_close (const char *path)
{
  for (;;)
    {
      int fd;

      raise (SIGSTOP);
      fd = open (path, O_RDONLY);
      raise (SIGSTOP);
      close (fd);
    }
}

static void
test_a_walk_sees_what_a_sleeper_did_when_it_woke (void)
{
  g_autofree char *folder = g_dir_make_tmp (NULL, NULL);
  g_autofree char *dev = g_build_filename (folder, "dev", NULL);
  g_autofree char *node = g_build_filename (dev, "kfd", NULL);
  guint seen = 0;
  pid_t child;

  g_assert_no_errno (mkdir (dev, 0700));
  g_assert_true (g_file_set_contents (node, "", 0, NULL));
  if ((child = fork ()) == 0)
    open_and_close (node);

  for (guint round = 0; round < 20; round++)
    {
      g_assert_no_errno (waitpid (child, NULL, WUNTRACED));
      for (guint walk = 0; walk < 3; walk++)
        g_assert_cmpuint (count_nodes (child, &seen), ==, round % 2);
      kill (child, round < 19 ? SIGCONT : SIGKILL);
    }

  waitpid (child, NULL, 0);
  g_assert_cmpuint (count_nodes (child, &seen), ==, 0);
  g_assert_no_errno (unlink (node) + rmdir (dev) + rmdir (folder));
}

static void
test_a_deadline_does_not_run_in_a_pause (void)
{
  const gint64 second = G_TIME_SPAN_SECOND;
  GpuDeadline deadline = gpu_deadline_start (second, 5 * second);
  gint64 now = 60 * second;

  g_assert_false (gpu_deadline_has_passed (&deadline, 0));
  while (!gpu_deadline_has_passed (&deadline, now))
    now = gpu_deadline_get_next_check (&deadline);
  g_assert_cmpint (now, ==, 65 * second);
}

static void
test_the_delay_grows_and_is_forgotten (void)
{
  GpuBackoff backoff = {};

  for (guint i = 0; i < 10; i++)
    {
      gpu_backoff_fail (&backoff, backoff.retry_time + 1);
      g_assert_cmpint (backoff.delay, ==, MIN (250 << i, 16000) * G_TIME_SPAN_MILLISECOND);
    }
  gpu_backoff_fail (&backoff, backoff.retry_time + G_TIME_SPAN_HOUR);
  g_assert_cmpint (backoff.delay, ==, 250 * G_TIME_SPAN_MILLISECOND);
}

static void
ignore_start (gboolean starting, gpointer data)
{
}

/* What runs in the probe, run here, where the test can take its descriptors away. */
static void
test_a_failure_to_look_is_no_answer (void)
{
  g_autoptr (GPtrArray) cards = gpu_card_list_list_cards (gpu_card_list_get_default ());
  g_autoptr (GpuRecord) target = gpu_card_make_target (cards->pdata[1]);
  g_autoptr (GpuCardReader) reader = gpu_card_reader_new (target, ignore_start, NULL);
  g_autoptr (GpuReading) starved = NULL;
  g_autoptr (GpuReading) fed = NULL;
  g_autoptr (GpuReading) unloaded = gpu_reading_new (GPU_MONITOR_STATE_ACTIVE);
  GpuWants wants = gpu_wants_from_flags (GPU_READINGS_BASIC);
  const char *library;
  struct rlimit limit;

  getrlimit (RLIMIT_NOFILE, &limit);
  setrlimit (RLIMIT_NOFILE, &(struct rlimit){ 0, limit.rlim_max });
  starved = gpu_card_reader_read (reader, &wants, &library);
  g_assert_null (gpu_nvml_init (unloaded));
  setrlimit (RLIMIT_NOFILE, &limit);
  fed = gpu_card_reader_read (reader, &wants, &library);

  g_assert_cmpint (gpu_reading_get_state (starved), ==, GPU_MONITOR_STATE_LOST);
  g_assert_nonnull (starved->problem);
  g_assert_cmpint (gpu_record_get_uint (unloaded->problem, GPU_PROBLEM_ROW_CODE), ==,
                   GPU_PROBLEM_CODE_FAILED);
  g_assert_cmpint (gpu_reading_get_state (fed), ==, GPU_MONITOR_STATE_ACTIVE);
}

#if !GPU_CHECK_VERSION(0, 2, 0) || !GPU_CHECK_VERSION(0, 1, 9) \
    || GPU_CHECK_VERSION(GPU_MAJOR_VERSION, GPU_MINOR_VERSION, GPU_MICRO_VERSION + 1)
#error "GPU_CHECK_VERSION() is wrong"
#endif

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  rng = g_rand_new_with_seed (20270102);
  g_test_add_data_func ("/fake/round-trips/cuda", &gpu_cuda_device_table, test_round_trips);
  g_test_add_data_func ("/fake/round-trips/opencl", &gpu_cl_device_table, test_round_trips);
  g_test_add_data_func ("/fake/round-trips/vulkan", &gpu_vk_device_table, test_round_trips);
  g_test_add_func ("/fake/updates", test_updates);
  g_test_add_func ("/fake/deadline", test_a_deadline_does_not_run_in_a_pause);
  g_test_add_func ("/fake/backoff", test_the_delay_grows_and_is_forgotten);
  g_test_add_func ("/fake/no-descriptors", test_a_failure_to_look_is_no_answer);
  g_test_add_func ("/fake/addresses", test_addresses);
  g_test_add_func ("/fake/one-walk-serves-every-card", test_one_walk_serves_every_card);
  g_test_add_func ("/pocl/a-walk-sees-what-a-sleeper-did",
                   test_a_walk_sees_what_a_sleeper_did_when_it_woke);
  return g_test_run ();
}
