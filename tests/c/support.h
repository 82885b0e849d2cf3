#pragma once

#include <gpudev/gpudev.h>

/* test_c.py runs each case in a process of its own, on the machine that the first part of its path
 * names. */

#define N_THREADS 8

void test_init (int *argc, char ***argv);

/* A listed device, borrowed. */
GpuDevice *test_find (const char *key);
GpuCard *test_card (guint position);

guint test_count_devices (void);

/* Runs the function in N_THREADS threads at once, each with its number. Returns their results. */
GPtrArray *test_run_threads (GThreadFunc func);

/* For GAsyncReadyCallback, with the address of a result to fill. */
void test_store_result (GObject *source, GAsyncResult *result, gpointer slot);

/* Run the main loop until the condition holds, or until the time has passed. */
#define test_iterate_until(condition)        \
  G_STMT_START                               \
  {                                          \
    while (!(condition))                     \
      g_main_context_iteration (NULL, TRUE); \
  }                                          \
  G_STMT_END
void test_iterate_for (guint milliseconds);

/* Polls for up to 20 s. */
#define test_eventually(condition)                       \
  G_STMT_START                                           \
  {                                                      \
    for (int try = 0; try < 2000 && !(condition); try++) \
      g_usleep (10000);                                  \
    g_assert_true (condition);                           \
  }                                                      \
  G_STMT_END

/* The real /proc, whatever umockdev shows. */
guint test_count_descriptors (void);
guint test_count_threads (const char *prefix);
gboolean test_is_mapped (const char *name);
gsize test_count_allocated_bytes (void);

/* What this test's probe uses, in all of its processes. */
typedef struct
{
  guint processes, descriptors;
  gsize kibibytes;
} TestProbeUse;

TestProbeUse test_measure_probe (void);

/* How often a fake driver has logged the call. */
guint test_count_calls (const char *call);
