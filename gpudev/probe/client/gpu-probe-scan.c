#include "gpu-probe-scan-private.h"

#include "backends/gpu-backend-private.h"
#include "gpu-probe-private.h"
#include "probe/pipe/gpu-codec-private.h"
#include "util/gpu-deadline-private.h"
#include "util/gpu-text-private.h"

/* The number for the problems that are no driver's. */
#define NO_DRIVER G_MAXUINT16

typedef struct
{
  GpuJob job;
  const GpuScanFuncs *funcs;
  gpointer data;
  GpuApi apis;
  GpuProbe *probe;
  GpuDeadline deadline;
  GHashTable *batches; /* from a driver's number to its records so far */
  GpuScanStatus status;
} GpuProbeScan;

static void
add_record (GpuProbeScan *self, guint driver, GpuRecord *record)
{
  GPtrArray *records = g_hash_table_lookup (self->batches, GUINT_TO_POINTER (driver));

  if (records == NULL)
    {
      records = g_ptr_array_new_with_free_func ((GDestroyNotify) gpu_record_free);
      g_hash_table_insert (self->batches, GUINT_TO_POINTER (driver), records);
    }
  g_ptr_array_add (records, record);
}

static void
cut_off (GpuProbeScan *self, GpuRecord *problem)
{
  add_record (self, NO_DRIVER, problem);
  self->status = GPU_SCAN_CUT_OFF;
}

static GpuRecord *
parse_record (GpuProbeScan *self, const GpuFrame *frame)
{
  g_autoptr (GpuRecord) record = gpu_codec_parse_record (frame);

  if (record == NULL || !gpu_backend_accepts (record))
    return gpu_probe_explain_damage (self->apis);
  return g_steal_pointer (&record);
}

static void
log_output (const GpuFrame *frame)
{
  g_autofree char *text = gpu_text_from_bytes ((const char *) frame->payload, frame->size);
  g_autofree char *escaped = gpu_text_escape (text);

  g_debug ("%s", escaped);
}

/* Reads frames until a batch is whole, the scan ends or no more have come. Returns that batch's
 * driver, or NO_DRIVER. */
static guint
read_batch (GpuProbeScan *self)
{
  GpuPipeStatus status = GPU_PIPE_WAITING;
  GpuFrame frame;

  while (self->status == GPU_SCAN_RUNNING
         && (status = gpu_pipe_receive (gpu_probe_get_pipe (self->probe), &frame))
                == GPU_PIPE_FRAME)
    {
      if (frame.type == GPU_FRAME_RECORD)
        add_record (self, frame.tag, parse_record (self, &frame));
      else if (frame.type == GPU_FRAME_LOG)
        log_output (&frame);
      else if (frame.type == GPU_FRAME_END)
        self->status = GPU_SCAN_COMPLETE;
      else if (frame.type == GPU_FRAME_DONE
               && g_hash_table_contains (self->batches, GUINT_TO_POINTER (frame.tag)))
        return frame.tag;
    }

  if (status == GPU_PIPE_CLOSED)
    cut_off (self, gpu_probe_explain (GPU_PROBE_ENDED, self->apis));
  else if (status == GPU_PIPE_GARBLED)
    cut_off (self, gpu_probe_explain (GPU_PROBE_FOREIGN, self->apis));
  return NO_DRIVER;
}

static guint
listen_to_probe (GpuProbeScan *self)
{
  GpuProbeState state = gpu_probe_check_greeting (self->probe);
  guint driver;

  if (state == GPU_PROBE_FOREIGN || state == GPU_PROBE_ENDED)
    cut_off (self, gpu_probe_explain (state, self->apis));
  else if (state == GPU_PROBE_GREETED && (driver = read_batch (self)) != NO_DRIVER)
    return driver;

  if (self->status == GPU_SCAN_RUNNING
      && gpu_deadline_has_passed (&self->deadline, g_get_monotonic_time ()))
    {
      gpu_probe_kill (self->probe);
      cut_off (self, gpu_probe_explain (GPU_PROBE_SILENT, self->apis));
    }
  return NO_DRIVER;
}

static gboolean
scan_advance (GpuJob *job, GpuWait *wait)
{
  GpuProbeScan *self = (GpuProbeScan *) job;
  guint driver = self->status == GPU_SCAN_RUNNING ? listen_to_probe (self) : NO_DRIVER;
  g_autoptr (GPtrArray) records = NULL;

  /* One batch a turn, since a signal handler may cancel the scan. */
  if (g_hash_table_steal_extended (self->batches, GUINT_TO_POINTER (driver), NULL,
                                   (gpointer *) &records))
    {
      gpu_wait_add_time (wait, 0);
      return !self->funcs->add_batch (self->data, driver, records);
    }

  if (self->status == GPU_SCAN_RUNNING)
    {
      gpu_wait_add_fd (wait, gpu_probe_get_pipe (self->probe)->fd, G_IO_IN);
      gpu_wait_add_time (wait, gpu_deadline_get_next_check (&self->deadline));
    }
  else if (self->funcs->end != NULL)
    self->funcs->end (self->data, self->status, &job->error);
  return self->status != GPU_SCAN_RUNNING;
}

static void
scan_free (GpuJob *job)
{
  GpuProbeScan *self = (GpuProbeScan *) job;

  g_clear_pointer (&self->probe, gpu_probe_free);
  g_hash_table_unref (self->batches);
  if (self->funcs->free != NULL)
    self->funcs->free (self->data);
  g_free (self);
}

static GStrv
make_arguments (GpuApi apis, gint64 timeout)
{
  GPtrArray *arguments = g_ptr_array_new ();

  g_ptr_array_add (arguments, g_strdup ("scan"));
  g_ptr_array_add (arguments, g_strdup_printf ("%u", apis));
  g_ptr_array_add (arguments, g_strdup_printf ("%" G_GINT64_FORMAT, timeout));
  for (guint i = 0; gpu_backends[i] != NULL; i++)
    {
      char *hint = gpu_backends[i]->dup_hint != NULL ? gpu_backends[i]->dup_hint () : NULL;

      g_ptr_array_add (arguments, hint ?: g_strdup (""));
    }
  g_ptr_array_add (arguments, NULL);
  return (GStrv) g_ptr_array_free (arguments, FALSE);
}

GpuJob *
gpu_probe_scan_start (GpuApi apis, const GpuScanFuncs *funcs, gpointer data)
{
  GpuProbeScan *self = g_new0 (GpuProbeScan, 1);
  g_auto (GStrv) arguments = NULL;
  GpuRecord *problem = NULL;
  gint64 timeout;

  self->job = (GpuJob){ scan_advance, scan_free };
  self->funcs = funcs;
  self->data = data;

  /* A problem's API is spelled "all", or as a number. */
  self->apis = apis == gpu_backend_filter_apis (GPU_API_ALL) ? GPU_API_ALL : apis;
  self->batches = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_ptr_array_unref);

  timeout = gpu_probe_get_timeout (self->apis, &problem);
  if (problem != NULL)
    add_record (self, NO_DRIVER, problem);

  arguments = make_arguments (apis, timeout);
  self->deadline = gpu_deadline_start (g_get_monotonic_time (), timeout + GPU_PROBE_GRACE);
  self->probe = gpu_probe_start ((const char *const *) arguments, self->apis, &problem);
  if (self->probe == NULL)
    cut_off (self, problem);
  return &self->job;
}
