/* Monitors that run: threads, sharing, hotplug and endurance. Card 0 is NVIDIA's, card 1 AMD's. */

#include "support.h"

#include <string.h>
#include <umockdev.h>

static GThread *main_thread;

static void
count_tick (GpuMonitor *monitor, guint *ticks)
{
  g_assert_true (g_thread_self () == main_thread);
  (*ticks)++;
}

static GpuMonitor *
start_monitor (GpuCard *card, double interval, guint *ticks)
{
  GpuMonitor *monitor = g_object_new (GPU_TYPE_MONITOR, "card", card, "interval", interval, NULL);

  g_signal_connect (monitor, "sampled", G_CALLBACK (count_tick), ticks);
  gpu_monitor_start (monitor);
  return monitor;
}

static void
test_start_and_stop (void)
{
  guint ticks = 0;
  GpuMonitor *monitor = start_monitor (test_card (0), 3600, &ticks);

  g_assert_false (gpu_attributes_has (GPU_ATTRIBUTES (monitor), "state"));
  test_iterate_until (ticks == 1);
  g_assert_cmpfloat (gpu_monitor_get_utilization (monitor), ==, 87);

  gpu_monitor_set_interval (monitor, 0.005);
  test_iterate_until (ticks == 5);
  gpu_monitor_sample (monitor);

  /* A reading is waiting by now. */
  g_usleep (50000);
  gpu_monitor_stop (monitor);
  test_iterate_for (50);
  g_assert_cmpuint (ticks, ==, 6);
  test_eventually (test_count_calls ("nvmlShutdown") == 1);

  gpu_monitor_start (monitor);
  test_iterate_until (ticks == 8);
  g_assert_finalize_object (monitor);
}

static void
test_monitors_share_a_read (void)
{
  g_autoptr (GPtrArray) monitors = g_ptr_array_new_with_free_func (g_object_unref);
  guint threads = test_count_threads ("");
  guint ticks = 0, first_reads;

  /* Each is read at once as it starts, which only those that come together share. */
  for (guint i = 0; i < 20; i++)
    g_ptr_array_add (monitors, start_monitor (test_card (0), 0.1, &ticks));
  test_iterate_until (ticks >= 40);
  first_reads = test_count_calls ("nvmlDeviceGetPowerUsage");
  test_iterate_until (ticks >= 140);

  g_assert_cmpuint (test_count_threads (""), ==, threads);
  g_assert_cmpuint (test_count_calls ("nvmlInit"), ==, 1);
  g_assert_cmpuint (test_count_calls ("nvmlDeviceGetPowerUsage") - first_reads, <, 25);
}

static void
drop (GpuMonitor *monitor, GParamSpec *pspec, GpuMonitor **slot)
{
  gpu_monitor_stop (monitor);
  g_clear_object (slot);
}

static void
test_a_handler_may_stop_and_drop (void)
{
  guint ticks = 0;
  GpuMonitor *monitor = start_monitor (test_card (0), 0.01, &ticks);

  g_signal_connect (monitor, "notify::utilization", G_CALLBACK (drop), &monitor);
  test_iterate_until (monitor == NULL);
  g_assert_cmpuint (ticks, ==, 0);
}

static gpointer
churn (gpointer number)
{
  g_autoptr (GMainContext) context = g_main_context_new ();

  g_main_context_push_thread_default (context);
  for (guint i = 0; i < 40; i++)
    {
      g_autoptr (GpuMonitor) monitor = gpu_monitor_new (test_card (GPOINTER_TO_UINT (number) % 2));

      gpu_monitor_set_interval (monitor, 0.001);
      if (i % 2 == 0)
        gpu_monitor_sample (monitor);
      gpu_monitor_start (monitor);
      while (!gpu_attributes_has (GPU_ATTRIBUTES (monitor), "state"))
        g_main_context_iteration (context, TRUE);
      g_assert_cmpfloat (gpu_monitor_get_power (monitor), >, 90);
    }
  g_main_context_pop_thread_default (context);
  return NULL;
}

static void
test_threads (void)
{
  test_card (0);
  g_ptr_array_unref (test_run_threads (churn));
  test_eventually (test_count_calls ("nvmlInit") == test_count_calls ("nvmlShutdown"));
}

static void
test_a_stuck_card (void)
{
  guint stuck_ticks = 0, ticks = 0;
  GpuMonitor *stuck = start_monitor (test_card (0), 0.01, &stuck_ticks);
  g_autoptr (GpuMonitor) healthy = start_monitor (test_card (1), 0.01, &ticks);

  test_iterate_until (stuck_ticks == 2);
  g_assert_cmpint (gpu_monitor_get_state (stuck), ==, GPU_MONITOR_STATE_LOST);
  g_assert_cmpint (gpu_monitor_get_state (healthy), ==, GPU_MONITOR_STATE_ACTIVE);
  g_assert_cmpuint (ticks, >, 10);
  g_assert_finalize_object (stuck);
}

static char *
plug_in (UMockdevTestbed *testbed)
{
  return umockdev_testbed_add_device (testbed, "pci", "0000:09:00.0", NULL,
                                      "hwmon/hwmon0/temp1_input", "40000", NULL, "DRIVER", "amdgpu",
                                      "PCI_CLASS", "30000", "PCI_ID", "1002:73BF", NULL);
}

static void
test_hotplug (void)
{
  g_autoptr (UMockdevTestbed) testbed = umockdev_testbed_new ();
  GListModel *cards = G_LIST_MODEL (gpu_card_list_get_default ());
  g_autoptr (GpuMonitor) monitor = NULL;
  g_autofree char *path = NULL;
  guint ticks = 0;

  test_iterate_for (10);
  g_assert_cmpuint (g_list_model_get_n_items (cards), ==, 0);
  g_assert_true (g_list_model_get_item_type (cards) == GPU_TYPE_CARD);

  path = plug_in (testbed);
  test_iterate_until (g_list_model_get_n_items (cards) == 1);
  monitor = start_monitor (test_card (0), 0.01, &ticks);
  test_iterate_until (gpu_monitor_get_temperature (monitor) == 40);

  umockdev_testbed_uevent (testbed, path, "remove");
  umockdev_testbed_remove_device (testbed, path);
  test_iterate_until (g_list_model_get_n_items (cards) == 0
                      && gpu_monitor_get_state (monitor) == GPU_MONITOR_STATE_LOST);
  g_assert_false (gpu_attributes_has (GPU_ATTRIBUTES (monitor), "temperature"));

  g_free (plug_in (testbed));
  test_iterate_until (g_list_model_get_n_items (cards) == 1
                      && gpu_monitor_get_temperature (monitor) == 40);
  g_assert_true (test_card (0) == gpu_monitor_get_card (monitor));
  gpu_monitor_stop (monitor);
}

static void
test_many_ticks (gconstpointer position)
{
  g_autoptr (GpuMonitor) monitor = gpu_monitor_new (test_card (GPOINTER_TO_UINT (position)));
  guint descriptors = 0;
  guint n_ticks = g_test_thorough () ? 100000 : 2000;
  TestProbeUse probe = {};
  gsize bytes = 0;

  for (guint i = 0; i < n_ticks; i++)
    {
      gpu_monitor_sample (monitor);
      descriptors = i == 0 ? test_count_descriptors () : descriptors;
      bytes = i == 500 ? test_count_allocated_bytes () : bytes;
      probe = i == 1000 ? test_measure_probe () : probe;
    }

  g_assert_cmpuint (g_list_model_get_n_items (gpu_monitor_get_processes (monitor)), ==, 1);
  g_assert_cmpuint (test_count_allocated_bytes (), <, bytes + 16384);
  g_assert_cmpuint (test_count_descriptors (), ==, descriptors);

  /* A sanitizer holds freed memory back. The smallest leak, once a tick, would be 1.5 MiB. */
  g_assert_cmpuint (probe.processes, ==, 2);
  g_assert_cmpuint (test_measure_probe ().descriptors, ==, probe.descriptors);
  if (g_test_thorough ())
    g_assert_cmpuint (test_measure_probe ().kibibytes, <, probe.kibibytes + 256);
}

static void
rename_process (guint number)
{
  g_autofree char *path = g_build_filename (g_getenv ("UMOCKDEV_DIR"), "proc/50/stat", NULL);
  g_autofree char *stat =
      g_strdup_printf ("50 (step %u) S 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 7 0", number);

  g_assert_true (g_file_set_contents_full (path, stat, -1, G_FILE_SET_CONTENTS_NONE, 0644, NULL));
}

static void
test_a_process_that_renames_itself (void)
{
  g_autoptr (GpuMonitor) monitor = gpu_monitor_new (test_card (0));
  g_autoptr (GpuProcess) process = NULL;
  gsize bytes = 0;

  for (guint i = 0; i < 3000; i++)
    {
      rename_process (i);
      gpu_monitor_sample (monitor);
      process = process ?: g_list_model_get_item (gpu_monitor_get_processes (monitor), 0);
      g_assert_nonnull (gpu_process_get_name (process));
      bytes = i == 500 ? test_count_allocated_bytes () : bytes;
    }

  g_assert_cmpstr (gpu_process_get_name (process), ==, "step 2999");
  g_assert_cmpuint (test_count_allocated_bytes (), <, bytes + 16384);
}

static GpuMonitor *shared_monitor;

/* One thread samples, while the process comes, goes and changes its name. The others serialise. */
static gpointer
sample_or_serialise (gpointer number)
{
  g_autofree char *path = g_build_filename (g_getenv ("UMOCKDEV_DIR"), "proc/50/fdinfo/3", NULL);
  static gboolean over;

  for (guint i = 0; number == NULL && i < 200; i++)
    {
      g_file_set_contents_full (path, i % 4 ? "drm-client-id: 1" : "", -1, G_FILE_SET_CONTENTS_NONE,
                                0644, NULL);
      rename_process (i);
      gpu_monitor_sample (shared_monitor);
    }
  if (number == NULL)
    g_atomic_int_set (&over, TRUE);

  while (!g_atomic_int_get (&over))
    {
      g_autofree char *json = gpu_attributes_to_json (GPU_ATTRIBUTES (shared_monitor));
      g_autofree char *text = gpu_attributes_to_string (GPU_ATTRIBUTES (shared_monitor));

      g_assert_true (strstr (json, "\"processes\":[") != NULL
                     && strstr (text, "processes=") != NULL);
      g_usleep (200);
    }
  return NULL;
}

static void
test_any_thread_may_serialise (void)
{
  shared_monitor = gpu_monitor_new (test_card (1));
  g_ptr_array_unref (test_run_threads (sample_or_serialise));
  g_assert_finalize_object (shared_monitor);
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  main_thread = g_thread_self ();
  g_test_add_func ("/logged/threads/start-and-stop", test_start_and_stop);
  g_test_add_func ("/logged/threads/share-a-read", test_monitors_share_a_read);
  g_test_add_func ("/logged/threads/churn", test_threads);
  g_test_add_func ("/fake/threads/a-handler-may-stop", test_a_handler_may_stop_and_drop);
  g_test_add_func ("/stuck/threads/a-stuck-card", test_a_stuck_card);
  g_test_add_func ("/fake/threads/serialise", test_any_thread_may_serialise);
  g_test_add_func ("/fake/renaming", test_a_process_that_renames_itself);
  g_test_add_func ("/fake/hotplug", test_hotplug);
  g_test_add_data_func ("/fake/many-ticks/nvml", GUINT_TO_POINTER (0), test_many_ticks);
  g_test_add_data_func ("/fake/many-ticks/drm", GUINT_TO_POINTER (1), test_many_ticks);
  return g_test_run ();
}
