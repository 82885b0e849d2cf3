/* Scanning and monitoring in an application that has ideas of its own. test_c.py checks, after each
 * case, that no process and no temporary file is left. */

#include "support.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct
{
  guint descriptors, threads;
  gpointer handlers[NSIG];
  gboolean blocked[NSIG];
  guint environment;
} Host;

static Host
look_at_host (void)
{
  g_autofree char *environment = g_strjoinv ("\n", environ);
  Host host;
  sigset_t mask;

  memset (&host, 0, sizeof host);
  host.descriptors = test_count_descriptors ();
  host.threads = test_count_threads ("");
  host.environment = g_str_hash (environment);
  pthread_sigmask (SIG_SETMASK, NULL, &mask);
  for (int i = 1; i < NSIG; i++)
    {
      struct sigaction action = {};

      sigaction (i, NULL, &action);
      host.handlers[i] = action.sa_handler;
      host.blocked[i] = sigismember (&mask, i);
    }
  return host;
}

static guint
count_problems (GpuProblemCode code)
{
  g_autoptr (GPtrArray) problems = gpu_registry_list_problems (gpu_registry_peek_default ());
  guint count = 0;

  for (guint i = 0; i < problems->len; i++)
    count += gpu_problem_get_code (problems->pdata[i]) == code;
  return count;
}

static void
work_and_leave_nothing (void)
{
  Host before = look_at_host (), after;
  GpuMonitor *monitor = gpu_monitor_new (test_card (0));

  gpu_registry_scan (gpu_registry_peek_default (), GPU_API_ALL);
  g_assert_cmpuint (test_count_devices (), ==, 2);
  g_assert_cmpuint (count_problems (GPU_PROBLEM_CODE_CRASHED), ==, 1);
  g_assert_true (gpu_device_refresh (test_find ("cl:0"), NULL));

  gpu_monitor_sample (monitor);
  g_assert_cmpfloat (gpu_monitor_get_power (monitor), ==, 412.5);
  g_assert_cmpuint (gpu_device_query_free_memory (test_find ("cuda:0"), NULL), ==, 63542657024);
  g_assert_false (test_is_mapped ("libcuda") || test_is_mapped ("-opencl.so")
                  || test_is_mapped ("libnvidia"));
  g_assert_cmpuint (before.threads, ==, test_count_threads (""));
  g_assert_finalize_object (monitor);

  after = look_at_host ();
  g_assert_cmpuint (before.descriptors, ==, after.descriptors);
  g_assert_cmpuint (before.threads, ==, after.threads);
  g_assert_cmpuint (before.environment, ==, after.environment);
  g_assert_cmpmem (&before, sizeof before, &after, sizeof after);
  g_assert_true (waitpid (-1, NULL, WNOHANG) == -1 && errno == ECHILD);
}

static void
test_fork (void)
{
  int status;

  work_and_leave_nothing ();
  if (fork () == 0)
    {
      work_and_leave_nothing ();
      _exit (gpu_cuda_device_query_handle (GPU_CUDA_DEVICE (test_find ("cuda:0")), NULL));
    }
  g_assert_true (wait (&status) > 0 && status == 0);
}

static void
test_own_child (void)
{
  pid_t child = fork ();

  if (child == 0)
    _exit (0);
  gpu_registry_get_default ();
  g_assert_cmpint (wait (NULL), ==, child);
  g_assert_cmpint (wait (NULL), ==, -1);
}

static void
test_sigchld_ignored (void)
{
  signal (SIGCHLD, SIG_IGN);
  work_and_leave_nothing ();
}

static void
reap_everything (int number)
{
  int saved = errno;

  while (waitpid (-1, NULL, WNOHANG) > 0)
    continue;
  errno = saved;
}

static void
test_signal_storm (void)
{
  struct sigaction action = { .sa_handler = reap_everything };

  sigaction (SIGCHLD, &action, NULL);
  sigaction (SIGALRM, &action, NULL);
  setitimer (ITIMER_REAL, &(struct itimerval){ { 0, 500 }, { 0, 500 } }, NULL);
  work_and_leave_nothing ();
  setitimer (ITIMER_REAL, &(struct itimerval){ 0 }, NULL);
}

static void
test_signals_blocked (void)
{
  sigset_t all;

  sigfillset (&all);
  sigprocmask (SIG_SETMASK, &all, NULL);
  work_and_leave_nothing ();
}

static void
test_subreaper (void)
{
  prctl (PR_SET_CHILD_SUBREAPER, 1);
  work_and_leave_nothing ();
}

static void
test_stdio_closed (void)
{
  int saved = fcntl (STDOUT_FILENO, F_DUPFD_CLOEXEC, 100);

  close (STDIN_FILENO);
  close (STDOUT_FILENO);
  work_and_leave_nothing ();
  dup2 (saved, STDOUT_FILENO);
}

static void
test_out_of_descriptors (void)
{
  g_autoptr (GpuMonitor) monitor = gpu_monitor_new (test_card (1));
  g_autoptr (GpuMonitor) late = gpu_monitor_new (test_card (0));
  struct rlimit limit;
  int last = -1, fd;

  gpu_registry_get_default ();
  gpu_monitor_sample (monitor);

  getrlimit (RLIMIT_NOFILE, &limit);
  setrlimit (RLIMIT_NOFILE, &(struct rlimit){ 64, limit.rlim_max });
  while ((fd = dup (STDERR_FILENO)) >= 0)
    last = fd;

  gpu_registry_scan (gpu_registry_peek_default (), GPU_API_ALL);
  g_assert_cmpuint (count_problems (GPU_PROBLEM_CODE_FAILED), ==, 1);
  g_assert_cmpuint (test_count_devices (), ==, 2);

  /* A failure to look is no answer. */
  gpu_card_list_refresh (gpu_card_list_get_default ());
  g_assert_cmpuint (g_list_model_get_n_items (G_LIST_MODEL (gpu_card_list_get_default ())), ==, 2);
  g_assert_true (gpu_device_get_card (test_find ("cuda:0")) == test_card (0));
  gpu_monitor_sample (monitor);
  g_assert_cmpfloat (gpu_monitor_get_utilization (monitor), ==, 34);
  gpu_monitor_sample (late);
  g_assert_cmpint (gpu_monitor_get_state (late), ==, GPU_MONITOR_STATE_LOST);
  g_assert_cmpint (gpu_problem_get_code (gpu_monitor_get_problem (late)), ==,
                   GPU_PROBLEM_CODE_FAILED);

  /* A link's two are enough. */
  close (last);
  close (last - 1);
  gpu_registry_scan (gpu_registry_peek_default (), GPU_API_ALL);
  g_assert_cmpuint (count_problems (GPU_PROBLEM_CODE_FAILED), ==, 0);
  gpu_monitor_sample (late);
  g_assert_cmpfloat (gpu_monitor_get_power (late), ==, 412.5);
  setrlimit (RLIMIT_NOFILE, &limit);
}

static void
test_exit_mid_scan (void)
{
  g_setenv ("GPUDEV_TIMEOUT", "3600", TRUE);
  gpu_registry_scan_async (gpu_registry_peek_default (), GPU_API_ALL, NULL, NULL, NULL);
  test_iterate_until (test_count_devices () == 2);
  g_assert_cmpuint (test_count_threads ("gpudev"), ==, 0);
}

static void
test_cancel_at_once (void)
{
  guint descriptors = 0;

  g_setenv ("GPUDEV_TIMEOUT", "3600", TRUE);
  for (guint i = 0; i < 20; i++)
    {
      g_autoptr (GCancellable) cancellable = g_cancellable_new ();
      g_autoptr (GAsyncResult) result = NULL;

      gpu_registry_scan_async (gpu_registry_peek_default (), GPU_API_ALL, cancellable,
                               test_store_result, &result);
      g_usleep (i * 500);
      g_cancellable_cancel (cancellable);
      test_iterate_until (result != NULL);

      descriptors = i == 0 ? test_count_descriptors () : descriptors;
      g_assert_cmpuint (test_count_descriptors (), ==, descriptors);
      g_assert_true (waitpid (-1, NULL, WNOHANG) == -1 && errno == ECHILD);
    }
}

static void
test_a_thousand_scans (void)
{
  guint descriptors = test_count_descriptors ();
  gsize bytes = 0;

  for (guint i = 0; i < 1000; i++)
    {
      gpu_registry_scan (gpu_registry_peek_default (), GPU_API_ALL);
      g_assert_cmpuint (test_count_devices (), ==, 2);
      bytes = i == 200 ? test_count_allocated_bytes () : bytes;
    }

  /* The smallest leak, once a scan, would be 25 KiB. */
  g_assert_cmpuint (test_count_allocated_bytes (), <, bytes + 16384);
  g_assert_cmpuint (test_count_descriptors (), ==, descriptors);
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);

  /* It has a descriptor, which is GLib's. */
  g_main_context_default ();

  g_test_add_func ("/crashing/fork", test_fork);
  g_test_add_func ("/crashing/own-child", test_own_child);
  g_test_add_func ("/crashing/sigchld-ignored", test_sigchld_ignored);
  g_test_add_func ("/crashing/signal-storm", test_signal_storm);
  g_test_add_func ("/crashing/signals-blocked", test_signals_blocked);
  g_test_add_func ("/crashing/subreaper", test_subreaper);
  g_test_add_func ("/crashing/stdio-closed", test_stdio_closed);
  g_test_add_func ("/crashing/out-of-descriptors", test_out_of_descriptors);
  g_test_add_func ("/hanging/exit-mid-scan", test_exit_mid_scan);
  g_test_add_func ("/hanging/threads/cancel-at-once", test_cancel_at_once);
  g_test_add_func ("/fake/a-thousand-scans", test_a_thousand_scans);
  return g_test_run ();
}
