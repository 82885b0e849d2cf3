/* Turns what the probe reports into the default registry's contents. */

#include "gpu-registry-private.h"

#include "probe/client/gpu-probe-scan-private.h"

typedef struct
{
  guint source;
  gpointer object;
} Finding;

typedef struct
{
  GpuRegistry *registry;
  GpuApi apis;
  GArray *findings; /* by source, and within one as the driver gave them */
} Scan;

typedef struct
{
  GTask *task;
  GThread *sender;
  guint source;
  GPtrArray *records; /* NULL at the end */
} Delivery;

static guint scanned_apis;

static void
clear_finding (gpointer data)
{
  g_object_unref (((Finding *) data)->object);
}

static Scan *
scan_new (GpuRegistry *registry, GpuApi apis)
{
  Scan *scan = g_new0 (Scan, 1);

  scan->registry = registry;
  scan->apis = apis & GPU_API_ALL;
  scan->findings = g_array_new (FALSE, FALSE, sizeof (Finding));
  g_array_set_clear_func (scan->findings, clear_finding);
  return scan;
}

static void
scan_free (Scan *scan)
{
  g_array_unref (scan->findings);
  g_free (scan);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Scan, scan_free)

/* A problem that persists stays the same object, so that nothing is emitted for it. */
static GpuProblem *
obtain_problem (Scan *scan, GpuRecord *record)
{
  g_autoptr (GpuContents) contents = gpu_registry_ref_contents (scan->registry);

  for (guint i = 0; i < contents->problems->len; i++)
    if (gpu_record_equal (gpu_record_of (contents->problems->pdata[i]), record))
      {
        gpu_record_free (record);
        return g_object_ref (contents->problems->pdata[i]);
      }
  return gpu_record_object_new (record);
}

static gboolean
add_batch (guint source, GPtrArray *records, gpointer data)
{
  g_autoptr (GPtrArray) batch = records;
  GpuClPlatform *platform = NULL;
  Scan *scan = data;
  guint position = scan->findings->len;

  while (position > 0 && g_array_index (scan->findings, Finding, position - 1).source > source)
    position--;

  for (guint i = 0; i < batch->len; i++)
    {
      GpuRecord *record = batch->pdata[i];
      Finding finding = { source };

      if (record->table == &gpu_cl_device_table && platform == NULL)
        continue;
      batch->pdata[i] = NULL;

      if (record->table == &gpu_problem_table)
        finding.object = obtain_problem (scan, record);
      else if (record->table == &gpu_cuda_device_table)
        finding.object = g_object_ref (gpu_instance_intern (GPU_TYPE_CUDA_DEVICE, record, TRUE));
      else if (record->table == &gpu_cl_platform_table)
        finding.object = platform =
            g_object_ref (gpu_instance_intern (GPU_TYPE_CL_PLATFORM, record, TRUE));
      else
        {
          gpu_record_take (record, GPU_CL_DEVICE_ROW_PLATFORM, g_object_ref (platform));
          finding.object = g_object_ref (gpu_instance_intern (GPU_TYPE_CL_DEVICE, record, TRUE));
        }
      g_array_insert_val (scan->findings, position++, finding);
    }
  return TRUE;
}

static GpuApi
api_of (gpointer object)
{
  if (GPU_IS_PROBLEM (object))
    return gpu_problem_get_api (object);
  return GPU_IS_CUDA_DEVICE (object) ? GPU_API_CUDA : GPU_API_OPENCL;
}

static int
rank (gpointer object)
{
  if (api_of (object) == GPU_API_CUDA)
    return 0;
  return GPU_IS_DEVICE (object) && (gpu_device_get_device_type (object) & GPU_DEVICE_TYPE_GPU) ? 1
                                                                                               : 2;
}

static int
compare_ranks (gconstpointer a, gconstpointer b)
{
  return rank (*(gpointer const *) a) - rank (*(gpointer const *) b);
}

/* One ICD may be registered twice, under two names. */
static void
add_once (GPtrArray *list, GHashTable *added, gpointer object)
{
  if (g_hash_table_add (added, object))
    g_ptr_array_add (list, g_object_ref (object));
}

static void
add_found (GPtrArray *list, GHashTable *added, const Scan *scan, GType type)
{
  for (guint i = 0; i < scan->findings->len; i++)
    {
      gpointer object = g_array_index (scan->findings, Finding, i).object;

      if (G_TYPE_CHECK_INSTANCE_TYPE (object, type))
        add_once (list, added, object);
    }
}

/* Until a scan ends, what was there before keeps its place: its driver may yet answer. */
static void
merge (GPtrArray *list, GHashTable *added, const GPtrArray *before, const Scan *scan, GType type,
       gboolean final)
{
  gboolean first = (g_atomic_int_get (&scanned_apis) & scan->apis) == 0;

  if (final || first)
    add_found (list, added, scan, type);
  for (guint i = 0; i < before->len; i++)
    if (!final || (api_of (before->pdata[i]) & scan->apis) == 0)
      add_once (list, added, before->pdata[i]);
  add_found (list, added, scan, type);

  /* This sort is stable. */
  g_ptr_array_sort (list, compare_ranks);
}

static void
publish (const Scan *scan, gboolean final)
{
  for (gboolean swapped = FALSE; !swapped;)
    {
      g_autoptr (GpuContents) before = gpu_registry_ref_contents (scan->registry);
      g_autoptr (GpuContents) after = gpu_contents_new ();
      g_autoptr (GHashTable) added = g_hash_table_new (NULL, NULL);

      merge (after->devices, added, before->devices, scan, GPU_TYPE_DEVICE, final);
      for (guint i = 0; i < after->devices->len; i++)
        if (GPU_IS_CL_DEVICE (after->devices->pdata[i]))
          add_once (after->platforms, added, gpu_cl_device_get_platform (after->devices->pdata[i]));
      merge (after->platforms, added, before->platforms, scan, GPU_TYPE_CL_PLATFORM, final);
      merge (after->problems, added, before->problems, scan, GPU_TYPE_PROBLEM, final);

      swapped = gpu_registry_swap_contents (scan->registry, before, after);
    }

  if (final)
    g_atomic_int_or (&scanned_apis, scan->apis);
}

static gboolean
has_work (const Scan *scan)
{
  return scan->registry == gpu_registry_peek_default () && scan->apis != 0;
}

/**
 * gpu_registry_scan:
 * @self: a registry
 * @apis: the APIs to scan; the others' devices stay as they are
 *
 * Asks the drivers again, in other processes, and blocks until each has answered or failed.
 *
 * Devices that are still there stay the same objects. `items-changed` and `notify` are emitted in
 * the calling thread. The deadline is 30 s, or `GPUDEV_TIMEOUT` seconds. A snapshot's registry
 * stays as it is.
 */
void
gpu_registry_scan (GpuRegistry *self, GpuApi apis)
{
  g_autoptr (Scan) scan = NULL;

  g_return_if_fail (GPU_IS_REGISTRY (self));

  scan = scan_new (self, apis);
  if (has_work (scan))
    {
      gpu_probe_run (scan->apis, NULL, add_batch, scan);
      publish (scan, TRUE);
    }
}

/**
 * gpu_registry_get_default:
 *
 * Gets this machine's registry, and first scans each API that no scan has covered yet.
 *
 * Returns: (transfer none): the registry
 */
GpuRegistry *
gpu_registry_get_default (void)
{
  static GRecMutex first_scan;
  static gboolean scanning;
  GpuRegistry *self = gpu_registry_peek_default ();

  if (g_atomic_int_get (&scanned_apis) == GPU_API_ALL)
    return self;

  /* Other threads wait for this scan. Its own signal handlers come back in, and must not. */
  g_rec_mutex_lock (&first_scan);
  if (!scanning)
    {
      scanning = TRUE;
      gpu_registry_scan (self, GPU_API_ALL & ~g_atomic_int_get (&scanned_apis));
      scanning = FALSE;
    }
  g_rec_mutex_unlock (&first_scan);
  return self;
}

static gboolean
receive (gpointer data)
{
  g_autofree Delivery *delivery = data;
  GTask *task = delivery->task;
  Scan *scan = g_task_get_task_data (task);
  gboolean cancelled = g_cancellable_is_cancelled (g_task_get_cancellable (task));

  if (delivery->records == NULL)
    {
      g_thread_join (delivery->sender);
      if (!cancelled)
        publish (scan, TRUE);
      g_task_return_boolean (task, TRUE);
      g_object_unref (task);
    }
  else if (cancelled)
    g_ptr_array_unref (delivery->records);
  else
    {
      add_batch (delivery->source, delivery->records, scan);
      publish (scan, FALSE);
    }
  return G_SOURCE_REMOVE;
}

static gboolean
send_to_caller (guint source, GPtrArray *records, gpointer task)
{
  g_autoptr (GSource) idle = g_idle_source_new ();

  g_source_set_priority (idle, G_PRIORITY_DEFAULT);
  g_source_set_callback (
      idle, receive,
      g_memdup2 (&(Delivery){ task, g_thread_self (), source, records }, sizeof (Delivery)), NULL);
  g_source_attach (idle, g_task_get_context (task));
  return TRUE;
}

static gpointer
run_in_thread (gpointer task)
{
  Scan *scan = g_task_get_task_data (task);

  gpu_probe_run (scan->apis, g_task_get_cancellable (task), send_to_caller, task);
  send_to_caller (0, NULL, task);
  return NULL;
}

/**
 * gpu_registry_scan_async:
 * @self: a registry
 * @apis: the APIs to scan
 * @cancellable: (nullable): a cancellable
 * @callback: (scope async): called when every driver has answered or failed
 * @user_data: data for @callback
 *
 * Scans without blocking, and adds each driver's devices as they come, in the caller's
 * thread-default main context. Devices that have gone are removed at the end.
 */
void
gpu_registry_scan_async (GpuRegistry *self, GpuApi apis, GCancellable *cancellable,
                         GAsyncReadyCallback callback, gpointer user_data)
{
  g_autoptr (GTask) task = NULL;
  GError *error = NULL;
  Scan *scan;

  g_return_if_fail (GPU_IS_REGISTRY (self));

  scan = scan_new (self, apis);
  task = g_task_new (self, cancellable, callback, user_data);
  g_task_set_source_tag (task, gpu_registry_scan_async);
  g_task_set_task_data (task, scan, (GDestroyNotify) scan_free);

  /* A thread of its own, because GLib's pool does not survive a fork. */
  if (!has_work (scan))
    g_task_return_boolean (task, TRUE);
  else if (g_thread_try_new ("gpudev-scan", run_in_thread, g_object_ref (task), &error) == NULL)
    {
      g_task_return_error (task, error);
      g_object_unref (task);
    }
}

/**
 * gpu_registry_scan_finish:
 * @self: a registry
 * @result: the result that the callback was given
 * @error: return location for an error
 *
 * Finishes [method@Gpu.Registry.scan_async]. A driver's failure is a problem, not an error.
 *
 * Returns: `FALSE` if the scan was cancelled, or could not start a thread
 */
gboolean
gpu_registry_scan_finish (GpuRegistry *self, GAsyncResult *result, GError **error)
{
  g_return_val_if_fail (g_task_is_valid (result, self), FALSE);
  g_return_val_if_fail (g_async_result_is_tagged (result, gpu_registry_scan_async), FALSE);

  return g_task_propagate_boolean (G_TASK (result), error);
}
