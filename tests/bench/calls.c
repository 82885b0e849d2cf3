/* Times calls from C, and prints "NAME<tab>NUMBER" lines: bench-calls reads|devices|tick|memory
 * "bench-calls sample|start MS" monitors the first card, and prints a line at each tick. */

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <gpudev/gpudev.h>

#include "peak.h"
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

static gpointer
look_up (gpointer handle)
{
  for (guint i = 0; i < 100000; i++)
    g_object_unref (gpu_cl_device_from_handle (handle, NULL));
  return NULL;
}

static void
look_up_in_eight_threads (cl_device_id handle)
{
  GThread *threads[8];

  for (guint i = 0; i < G_N_ELEMENTS (threads); i++)
    threads[i] = g_thread_new (NULL, look_up, handle);
  for (guint i = 0; i < G_N_ELEMENTS (threads); i++)
    g_thread_join (threads[i]);
}

static void
time_reads (GpuRegistry *registry)
{
  g_autoptr (GpuDevice) device = gpu_registry_find (registry, "cl:0", NULL);
  cl_device_id handle = gpu_cl_device_query_handle (GPU_CL_DEVICE (device), NULL);
  g_autoptr (BenchPlain) plain = bench_plain_new ();
  guint number;

  TIME ("plain", g_object_get (plain, "warp-size", &number, NULL));
  TIME ("own", g_object_get (device, "max-samplers", &number, NULL));
  TIME ("base", g_object_get (device, "compute-units", &number, NULL));
  TIME ("getter", gpu_device_get_compute_units (device));
  TIME ("driver",
        clGetDeviceInfo (handle, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof number, &number, NULL));
}

static void
time_devices (GpuRegistry *registry)
{
  g_autoptr (GPtrArray) devices =
      gpu_registry_list_devices (registry, GPU_API_ALL, GPU_DEVICE_TYPE_ALL);
  GpuDevice *last = devices->pdata[devices->len - 1];
  cl_device_id handle = gpu_cl_device_query_handle (GPU_CL_DEVICE (last), NULL);

  TIME ("scan", gpu_registry_scan (registry, GPU_API_ALL));
  TIME ("find, the last",
        g_object_unref (gpu_registry_find (registry, gpu_device_get_id (last), NULL)));
  TIME ("from_handle", g_object_unref (gpu_cl_device_from_handle (handle, NULL)));
  TIME ("from_handle, 800,000 in 8 threads", look_up_in_eight_threads (handle));
  TIME ("to_string, one device", g_free (gpu_device_to_string (last)));
  TIME ("save", gpu_registry_save_snapshot (registry, "snapshot.json", NULL));
  TIME ("load", g_object_unref (gpu_registry_new_from_snapshot ("snapshot.json", NULL)));
}

static void
print_line (void)
{
  puts ("");
  fflush (stdout);
}

static void
run_monitor (const char *how, const char *interval_ms)
{
  g_autoptr (GPtrArray) cards = gpu_card_list_list_cards (gpu_card_list_get_default ());
  g_autoptr (GpuMonitor) monitor = gpu_monitor_new (cards->pdata[0]);

  if (interval_ms == NULL)
    {
      TIME ("tick", gpu_monitor_sample (monitor));
      return;
    }

  gpu_monitor_set_interval (monitor, g_ascii_strtod (interval_ms, NULL) / 1000);
  g_signal_connect (monitor, "sampled", print_line, NULL);
  for (; g_str_equal (how, "sample"); g_usleep (gpu_monitor_get_interval (monitor) * 1e6))
    gpu_monitor_sample (monitor);

  gpu_monitor_start (monitor);
  g_main_loop_run (g_main_loop_new (NULL, FALSE));
}

int
main (int argc, char **argv)
{
  if (g_strcmp0 (argv[1], "reads") == 0)
    time_reads (gpu_registry_get_default ());
  else if (g_strcmp0 (argv[1], "devices") == 0)
    time_devices (gpu_registry_get_default ());
  else if (g_strcmp0 (argv[1], "memory") == 0 && gpu_registry_get_default () != NULL)
    printf ("peak\t%ld\n", peak_memory_kib ());
  else if (argc > 1)
    run_monitor (argv[1], argv[2]);
  return 0;
}
