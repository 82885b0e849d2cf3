/* Times calls from C, and prints "NAME<tab>NUMBER" lines: bench-calls reads|devices|rich
 *
 * "bench-calls start|start-with-processes MS [MONITORS]" monitors the first card, and prints a line
 * at each tick. */

#include <gpudev/gpudev.h>
#include <stdio.h>

#include "plain.h"

#define ROUNDS 9
#define ROUND_US 15000

static int
compare_doubles (gconstpointer a, gconstpointer b)
{
  return (*(const double *) a > *(const double *) b) - (*(const double *) a < *(const double *) b);
}

/* Prints the median nanoseconds of a statement, over rounds that are long enough to time. */
#define TIME(name, statement)                              \
  G_STMT_START                                             \
  {                                                        \
    double times[ROUNDS];                                  \
    for (guint round = 0, repeats = 1; round < ROUNDS;)    \
      {                                                    \
        gint64 took = -g_get_monotonic_time ();            \
        for (guint i = 0; i < repeats; i++)                \
          statement;                                       \
        took += g_get_monotonic_time ();                   \
        if (took < ROUND_US)                               \
          repeats *= 2;                                    \
        else                                               \
          times[round++] = (double) took * 1000 / repeats; \
      }                                                    \
    qsort (times, ROUNDS, sizeof *times, compare_doubles); \
    printf ("%s\t%.1f\n", name, times[ROUNDS / 2]);        \
  }                                                        \
  G_STMT_END

static void
time_reads (GpuRegistry *registry)
{
  g_autoptr (GpuDevice) device = gpu_registry_find (registry, "cl:0", NULL);
  g_autoptr (BenchPlain) plain = bench_plain_new ();
  guint number;

  TIME ("plain", g_object_get (plain, "warp-size", &number, NULL));
  TIME ("own", g_object_get (device, "max-samplers", &number, NULL));
}

static void
time_devices (GpuRegistry *registry)
{
  TIME ("A scan", gpu_registry_scan (registry, GPU_API_ALL));
  TIME ("Saving a snapshot", gpu_registry_save_snapshot (registry, "snapshot.json", NULL));
  TIME ("Opening it", g_object_unref (gpu_registry_new_from_snapshot ("snapshot.json", NULL)));
}

static void
print_line (void)
{
  puts ("");
  fflush (stdout);
}

static GpuMonitor *
make_monitor (GpuReadings readings)
{
  g_autoptr (GPtrArray) cards = gpu_card_list_list_cards (gpu_card_list_get_default ());

  return g_object_new (GPU_TYPE_MONITOR, "card", cards->pdata[0], "readings", readings, NULL);
}

static void
time_rich_readings (void)
{
  g_autoptr (GpuMonitor) monitor = make_monitor (GPU_READINGS_BASIC | GPU_READINGS_PROCESSES
                                                 | GPU_READINGS_TRAFFIC | GPU_READINGS_PROFILE);
  double times[ROUNDS];

  for (guint i = 0; i < ROUNDS; i++)
    {
      g_usleep (G_USEC_PER_SEC / 4);
      times[i] = (double) -g_get_monotonic_time ();
      gpu_monitor_sample (monitor);
      times[i] += (double) g_get_monotonic_time ();
    }
  qsort (times, ROUNDS, sizeof *times, compare_doubles);
  printf ("rich\t%.1f\n", times[ROUNDS / 2] * 1000);
}

static void
run_monitors (GpuReadings readings, const char *interval_ms, const char *count)
{
  g_autoptr (GPtrArray) monitors = g_ptr_array_new_with_free_func (g_object_unref);

  while (monitors->len < strtoul (count ?: "1", NULL, 10))
    {
      GpuMonitor *monitor = make_monitor (readings);

      g_ptr_array_add (monitors, monitor);
      gpu_monitor_set_interval (monitor, g_ascii_strtod (interval_ms, NULL) / 1000);
      gpu_monitor_start (monitor);
    }
  g_signal_connect (monitors->pdata[0], "sampled", print_line, NULL);
  g_main_loop_run (g_main_loop_new (NULL, FALSE));
}

int
main (int argc, char **argv)
{
  if (g_strcmp0 (argv[1], "reads") == 0)
    time_reads (gpu_registry_get_default ());
  else if (g_strcmp0 (argv[1], "devices") == 0)
    time_devices (gpu_registry_get_default ());
  else if (g_strcmp0 (argv[1], "rich") == 0)
    time_rich_readings ();
  else if (argc > 2)
    run_monitors (GPU_READINGS_BASIC
                      | (g_str_equal (argv[1], "start") ? 0 : GPU_READINGS_PROCESSES),
                  argv[2], argv[3]);
  return 0;
}
