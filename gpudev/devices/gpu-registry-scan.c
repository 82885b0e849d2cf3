/* Turns what the probe reports into the default registry's contents. */

#include "gpu-registry-private.h"

#include <unistd.h>

#include "backends/gpu-backend-private.h"
#include "probe/client/gpu-probe-scan-private.h"
#include "util/gpu-lock-private.h"

/* How often a thread looks whether another has finished the first scan. */
constexpr GTimeSpan FIRST_SCAN_CHECK_PERIOD = 2 * G_TIME_SPAN_MILLISECOND;

typedef struct
{
  guint driver;
  gpointer object;
} Arrival;

typedef struct
{
  GpuRegistry *registry;
  GpuApi apis;
  guint serial;
  gboolean publishes_early; /* each driver's devices, as they come */
  GArray *arrivals;         /* by driver, and within one as it gave them */
} Scan;

/* A new version of the registry's contents, while it is put together. */
typedef struct
{
  const Scan *scan;
  GpuApi apis;      /* those on which the scan has the last word */
  gboolean removes; /* whether what the scan did not find has gone */
  gboolean first;   /* whether no scan has covered those APIs yet */
  GHashTable *added;
} Merge;

/* The thread that is in the first scan of gpu_registry_get_default(). Under the lock. */
static struct
{
  pid_t process;
  GThread *thread;
} first_scanner;

/* The APIs that no scan with a higher serial than this one has covered. */
static GpuApi
find_apis_not_scanned_since (const GpuContents *contents, guint serial)
{
  GpuApi apis = 0;

  for (guint i = 0; gpu_backends[i] != NULL; i++)
    if (contents->scans[i] <= serial)
      apis |= gpu_backends[i]->api;
  return apis;
}

static GpuApi
get_api (const GpuRecord *record)
{
  if (record->table == &gpu_problem_table)
    return gpu_record_get_uint (record, GPU_PROBLEM_ROW_API);
  return gpu_backend_find_for_table (record->table)->api;
}

/* A problem that persists stays the same object, so that nothing is emitted for it. */
static GpuProblem *
obtain_problem (const GpuContents *contents, const GpuRecord *record)
{
  for (guint i = 0; i < contents->problems->len; i++)
    if (gpu_record_equal (gpu_record_of (contents->problems->pdata[i]), record))
      return g_object_ref (contents->problems->pdata[i]);
  return gpu_record_object_new (gpu_record_copy (record));
}

/* Returns NULL for a record that a later scan has outdated. */
static gpointer
obtain_object (Scan *self, const GpuRecord *record)
{
  g_autoptr (GpuContents) contents = gpu_registry_ref_contents (self->registry);
  gpointer object;

  if ((get_api (record) & find_apis_not_scanned_since (contents, self->serial)) == 0)
    return NULL;
  if (record->table == &gpu_problem_table)
    return obtain_problem (contents, record);

  object = gpu_driver_object_intern (record);
  if (GPU_IS_DEVICE (object))
    {
      gpu_device_set_listed_number (object, record);
      gpu_device_update (object, record, self->serial);
    }
  return g_object_ref (object);
}

static int
rank (gpointer object)
{
  gboolean is_gpu =
      GPU_IS_DEVICE (object) && (gpu_device_get_device_type (object) & GPU_DEVICE_TYPE_GPU);
  int position = (int) gpu_backend_get_position (get_api (gpu_record_of (object)));

  return is_gpu ? position : GPU_MAX_BACKENDS + position;
}

static int
compare_ranks (gconstpointer a, gconstpointer b)
{
  return rank (*(gpointer const *) a) - rank (*(gpointer const *) b);
}

/* One driver may be registered twice, under two names. */
static void
add_once (const Merge *merge, GPtrArray *list, gpointer object)
{
  if (object != NULL && g_hash_table_add (merge->added, object))
    g_ptr_array_add (list, g_object_ref (object));
}

/* The platforms have no type in common but GObject. */
static GType
get_item_type (gpointer object)
{
  if (GPU_IS_DEVICE (object))
    return GPU_TYPE_DEVICE;
  return GPU_IS_PROBLEM (object) ? GPU_TYPE_PROBLEM : G_TYPE_OBJECT;
}

static void
add_found (const Merge *merge, GPtrArray *list, GType item_type)
{
  for (guint i = 0; i < merge->scan->arrivals->len; i++)
    {
      gpointer object = g_array_index (merge->scan->arrivals, Arrival, i).object;

      if (get_item_type (object) == item_type && (get_api (gpu_record_of (object)) & merge->apis))
        add_once (merge, list, object);
    }
}

static gboolean
stays_unfound (const Merge *merge, gpointer object)
{
  if (!merge->removes || (get_api (gpu_record_of (object)) & merge->apis) == 0)
    return TRUE;
  return GPU_IS_DEVICE (object)
         && (guint) g_atomic_int_get (&GPU_DEVICE (object)->serial) > merge->scan->serial;
}

/* Until a scan ends, what was there before keeps its place: its driver may yet answer. */
static void
merge_list (const Merge *merge, GPtrArray *list, const GPtrArray *before, GType item_type)
{
  if (merge->removes || merge->first)
    add_found (merge, list, item_type);
  for (guint i = 0; i < before->len; i++)
    if (stays_unfound (merge, before->pdata[i]))
      add_once (merge, list, before->pdata[i]);
  add_found (merge, list, item_type);

  /* This sort is stable. */
  g_ptr_array_sort (list, compare_ranks);
}

/* The back end's devices change places among themselves. */
static void
sort_backends_devices (GPtrArray *devices, const GpuBackend *backend)
{
  g_autoptr (GPtrArray) records = g_ptr_array_new ();
  g_autoptr (GHashTable) by_record = g_hash_table_new (NULL, NULL);
  guint next = 0;

  for (guint i = 0; i < devices->len; i++)
    if (gpu_record_of (devices->pdata[i])->table == backend->device_table)
      {
        g_ptr_array_add (records, gpu_record_of (devices->pdata[i]));
        g_hash_table_insert (by_record, gpu_record_of (devices->pdata[i]), devices->pdata[i]);
      }

  backend->sort_devices (records);
  for (guint i = 0; i < devices->len; i++)
    if (gpu_record_of (devices->pdata[i])->table == backend->device_table)
      devices->pdata[i] = g_hash_table_lookup (by_record, records->pdata[next++]);
}

static GpuContents *
merge_contents (const Scan *self, const GpuContents *before, GpuScanStatus status)
{
  g_autoptr (GHashTable) added = g_hash_table_new (NULL, NULL);
  GpuApi apis = self->apis & find_apis_not_scanned_since (before, self->serial);
  GpuApi unscanned = find_apis_not_scanned_since (before, 0);
  Merge merge = { self, apis, status == GPU_SCAN_COMPLETE, (apis & ~unscanned) == 0, added };
  GpuContents *after = gpu_contents_new ();

  merge_list (&merge, after->devices, before->devices, GPU_TYPE_DEVICE);
  for (guint i = 0; gpu_backends[i] != NULL; i++)
    if (gpu_backends[i]->sort_devices != NULL)
      sort_backends_devices (after->devices, gpu_backends[i]);
  gpu_contents_number_devices (after);
  for (guint i = 0; i < after->devices->len; i++)
    add_once (&merge, after->platforms, gpu_contents_get_platform (after->devices->pdata[i]));
  merge_list (&merge, after->platforms, before->platforms, G_TYPE_OBJECT);
  merge_list (&merge, after->problems, before->problems, GPU_TYPE_PROBLEM);

  for (guint i = 0; gpu_backends[i] != NULL; i++)
    {
      gboolean covered = status != GPU_SCAN_RUNNING && (apis & gpu_backends[i]->api);

      after->scans[i] = covered ? self->serial : before->scans[i];
    }
  return after;
}

static void
publish (gpointer data, GpuScanStatus status, GError **error)
{
  const Scan *self = data;

  for (gboolean swapped = FALSE; !swapped;)
    {
      g_autoptr (GpuContents) before = gpu_registry_ref_contents (self->registry);
      g_autoptr (GpuContents) after = merge_contents (self, before, status);

      swapped = gpu_registry_swap_contents (self->registry, before, after);
    }
}

static gboolean
add_batch (gpointer data, guint driver, const GPtrArray *records)
{
  Scan *self = data;
  g_autoptr (GHashTable) by_id = g_hash_table_new (g_str_hash, g_str_equal);
  guint position = self->arrivals->len;

  while (position > 0 && g_array_index (self->arrivals, Arrival, position - 1).driver > driver)
    position--;

  for (guint i = 0; i < records->len; i++)
    {
      GpuRecord *record = records->pdata[i];
      Arrival arrival = { driver };

      if (!gpu_record_resolve (record, by_id)
          || (arrival.object = obtain_object (self, record)) == NULL)
        continue;

      if (record->table != &gpu_problem_table)
        g_hash_table_insert (by_id, gpu_record_get_pointer (record, GPU_ID_ROW), arrival.object);
      g_array_insert_val (self->arrivals, position++, arrival);
    }

  if (self->publishes_early)
    publish (self, GPU_SCAN_RUNNING, NULL);
  return TRUE;
}

static void
scan_free (gpointer data)
{
  g_array_unref (((Scan *) data)->arrivals);
  g_free (data);
}

static void
clear_arrival (gpointer data)
{
  g_object_unref (((Arrival *) data)->object);
}

GpuJob *
gpu_registry_start_scan (GpuRegistry *registry, GpuApi apis, gboolean publishes_early)
{
  static const GpuScanFuncs funcs = { add_batch, publish, scan_free };
  Scan *self;

  if (registry != gpu_registry_peek_default () || gpu_backend_filter_apis (apis) == 0)
    return NULL;

  self = g_new0 (Scan, 1);
  self->registry = registry;
  self->apis = gpu_backend_filter_apis (apis);
  self->serial = gpu_device_next_serial ();
  self->publishes_early = publishes_early;
  self->arrivals = g_array_new (FALSE, FALSE, sizeof (Arrival));
  g_array_set_clear_func (self->arrivals, clear_arrival);
  return gpu_probe_scan_start (self->apis, &funcs, self);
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
  g_return_if_fail (GPU_IS_REGISTRY (self));

  gpu_job_run (gpu_registry_start_scan (self, apis, FALSE), NULL, NULL);
}

/* Returns the thread that has the first scan, which is this one if no other of this process had. */
static GThread *
claim_first_scan (gboolean *claimed)
{
  GThread *this_thread = g_thread_self (), *owner;
  pid_t process = getpid ();

  gpu_lock ();
  *claimed = first_scanner.process != process;
  if (*claimed)
    {
      first_scanner.process = process;
      first_scanner.thread = this_thread;
    }
  owner = first_scanner.thread;
  gpu_unlock ();
  return owner;
}

GpuApi
gpu_registry_find_unscanned_apis (GpuRegistry *self)
{
  g_autoptr (GpuContents) contents = gpu_registry_ref_contents (self);

  return find_apis_not_scanned_since (contents, 0);
}

gboolean
gpu_registry_ensure_scanned (GpuRegistry *self, GpuApi apis, GError **error)
{
  apis &= gpu_registry_find_unscanned_apis (self);
  return gpu_job_run (gpu_registry_start_scan (self, apis, FALSE), NULL, error);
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
  GpuRegistry *self = gpu_registry_peek_default ();
  gboolean claimed;

  if (gpu_registry_find_unscanned_apis (self) == 0)
    return self;

  /* Other threads wait for this scan. Its own signal handlers come back in, and must not. */
  while (claim_first_scan (&claimed) != g_thread_self ())
    {
      g_auto (GpuWait) wait = gpu_wait_make ();

      gpu_wait_add_time (&wait, g_get_monotonic_time () + FIRST_SCAN_CHECK_PERIOD);
      if (!gpu_interrupt_wait (&wait, NULL))
        return self;
    }

  if (claimed)
    {
      gpu_registry_ensure_scanned (self, GPU_API_ALL, NULL);
      gpu_lock ();
      first_scanner.process = 0;
      gpu_unlock ();
    }
  return self;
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
 * thread-default main context. Devices that have gone are removed at the end. Where scans
 * overlap, the answers of the one that started last stand.
 */
void
gpu_registry_scan_async (GpuRegistry *self, GpuApi apis, GCancellable *cancellable,
                         GAsyncReadyCallback callback, gpointer user_data)
{
  g_return_if_fail (GPU_IS_REGISTRY (self));

  gpu_job_run_async (gpu_registry_start_scan (self, apis, TRUE), self, gpu_registry_scan_async,
                     cancellable, callback, user_data);
}

/**
 * gpu_registry_scan_finish:
 * @self: a registry
 * @result: the result that the callback was given
 * @error: return location for an error
 *
 * Finishes [method@Gpu.Registry.scan_async]. A driver's failure is a problem, not an error.
 *
 * Returns: `FALSE` if the scan was cancelled
 */
gboolean
gpu_registry_scan_finish (GpuRegistry *self, GAsyncResult *result, GError **error)
{
  return gpu_job_finish (self, gpu_registry_scan_async, result, NULL, error);
}
