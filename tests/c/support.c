#include "support.h"

#include <dirent.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static pthread_barrier_t barrier;
static GThreadFunc thread_func;

void
test_init (int *argc, char ***argv)
{
  g_test_init (argc, argv, NULL);

#ifdef __SANITIZE_THREAD__
  /* GObject's own locks around class_init are out of ThreadSanitizer's sight. */
  const GType types[] = { GPU_TYPE_CUDA_DEVICE, GPU_TYPE_CL_DEVICE, GPU_TYPE_CL_PLATFORM,
                          GPU_TYPE_PROBLEM,     GPU_TYPE_CARD,      GPU_TYPE_MONITOR,
                          GPU_TYPE_PROCESS,     GPU_TYPE_REGISTRY };

  for (guint i = 0; i < G_N_ELEMENTS (types); i++)
    g_type_class_ref (types[i]);
#endif
}

GpuDevice *
test_find (const char *key)
{
  g_autoptr (GError) error = NULL;
  GpuDevice *device = gpu_registry_find (gpu_registry_get_default (), key, &error);

  g_assert_no_error (error);
  g_object_unref (device);
  return device;
}

GpuCard *
test_card (guint position)
{
  GpuCard *card = g_list_model_get_item (G_LIST_MODEL (gpu_card_list_get_default ()), position);

  g_object_unref (card);
  return card;
}

guint
test_count_devices (void)
{
  return g_list_model_get_n_items (G_LIST_MODEL (gpu_registry_peek_default ()));
}

static gpointer
start_together (gpointer number)
{
  pthread_barrier_wait (&barrier);
  return thread_func (number);
}

GPtrArray *
test_run_threads (GThreadFunc func)
{
  GPtrArray *results = g_ptr_array_new ();
  pthread_t threads[N_THREADS];

  thread_func = func;
  pthread_barrier_init (&barrier, NULL, N_THREADS);
  for (guint i = 0; i < N_THREADS; i++)
    pthread_create (&threads[i], NULL, start_together, GUINT_TO_POINTER (i));

  g_ptr_array_set_size (results, N_THREADS);
  for (guint i = 0; i < N_THREADS; i++)
    pthread_join (threads[i], &results->pdata[i]);
  pthread_barrier_destroy (&barrier);
  return results;
}

void
test_store_result (GObject *source, GAsyncResult *result, gpointer slot)
{
  *(GAsyncResult **) slot = g_object_ref (result);
}

static gboolean
set_flag (gpointer flag)
{
  *(gboolean *) flag = TRUE;
  return G_SOURCE_REMOVE;
}

void
test_iterate_for (guint milliseconds)
{
  gboolean over = FALSE;

  g_timeout_add (milliseconds, set_flag, &over);
  test_iterate_until (over);
}

static GString *
read_real_bytes (const char *path)
{
  int fd = (int) syscall (SYS_openat, AT_FDCWD, path, O_RDONLY);
  GString *text = g_string_new (NULL);
  char chunk[4096];
  gssize size;

  while ((size = read (fd, chunk, sizeof chunk)) > 0)
    g_string_append_len (text, chunk, size);
  close (fd);
  return text;
}

static char *
read_real (const char *path)
{
  return g_string_free (read_real_bytes (path), FALSE);
}

static GPtrArray *
list_real (const char *path)
{
  DIR *folder = fdopendir ((int) syscall (SYS_openat, AT_FDCWD, path, O_RDONLY));
  GPtrArray *names = g_ptr_array_new_with_free_func (g_free);
  const struct dirent *entry;

  g_assert (folder != NULL);
  while ((entry = readdir (folder)) != NULL)
    if (g_ascii_isdigit (entry->d_name[0]))
      g_ptr_array_add (names, g_build_filename (path, entry->d_name, NULL));
  closedir (folder);
  return names;
}

TestProbeUse
test_measure_probe (void)
{
  g_autoptr (GPtrArray) processes = list_real ("/proc");
  const char *mark = g_getenv ("MARK");
  TestProbeUse use = {};

  for (guint i = 0; i < processes->len; i++)
    {
      g_autofree char *status_path = g_build_filename (processes->pdata[i], "status", NULL);
      g_autofree char *environ_path = g_build_filename (processes->pdata[i], "environ", NULL);
      g_autofree char *fd_path = g_build_filename (processes->pdata[i], "fd", NULL);
      g_autofree char *status = read_real (status_path);
      g_autoptr (GString) environment = read_real_bytes (environ_path);
      g_autoptr (GPtrArray) descriptors = NULL;

      if (!g_str_has_prefix (status, "Name:\tgpudev-probe")
          || memmem (environment->str, environment->len, mark, strlen (mark)) == NULL)
        continue;

      descriptors = list_real (fd_path);
      use.processes++;
      use.descriptors += descriptors->len;
      use.kibibytes +=
          g_ascii_strtoull (strstr (status, "RssAnon:") + strlen ("RssAnon:"), NULL, 10);
    }
  return use;
}

guint
test_count_descriptors (void)
{
  guint count = 0;

  for (int fd = 0; fd < 1024; fd++)
    count += fcntl (fd, F_GETFD) != -1;
  return count;
}

guint
test_count_threads (const char *prefix)
{
  g_autoptr (GPtrArray) tasks = list_real ("/proc/self/task");
  guint count = 0;

  for (guint i = 0; i < tasks->len; i++)
    {
      g_autofree char *path = g_build_filename (tasks->pdata[i], "comm", NULL);
      g_autofree char *name = read_real (path);

      count += g_str_has_prefix (name, prefix);
    }
  return count;
}

gboolean
test_is_mapped (const char *name)
{
  g_autofree char *maps = read_real ("/proc/self/maps");

  g_assert_nonnull (strstr (maps, "libgpudev"));
  return strstr (maps, name) != NULL;
}

gsize
test_count_allocated_bytes (void)
{
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  extern size_t __sanitizer_get_current_allocated_bytes (void);

  return __sanitizer_get_current_allocated_bytes ();
#else
  return mallinfo2 ().uordblks + mallinfo2 ().hblkhd;
#endif
}

guint
test_count_calls (const char *call)
{
  g_autofree char *log = read_real (g_getenv ("FAKE_LOG"));
  guint count = 0;

  for (const char *at = log; (at = strstr (at, call)) != NULL; at++)
    count++;
  return count;
}
