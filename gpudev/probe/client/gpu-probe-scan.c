#include "gpu-probe-scan-private.h"

#include "backends/gpu-backend-private.h"
#include "gpu-probe-private.h"
#include "probe/pipe/gpu-codec-private.h"
#include "util/gpu-deadline-private.h"
#include "util/gpu-text-private.h"

/* The number for the problems that are no driver's. */
#define NO_DRIVER G_MAXUINT16

struct _GpuProbeScan
{
  GpuApi apis;
  GpuProbe *probe;
  GpuDeadline deadline;
  GHashTable *batches;  /* from a driver's number to its records so far */
  GpuScanStatus status; /* GPU_SCAN_WAITING until the end */
};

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

static gboolean
take_batch (GpuProbeScan *self, guint driver, GpuBatch *batch)
{
  batch->driver = driver;
  return g_hash_table_steal_extended (self->batches, GUINT_TO_POINTER (driver), NULL,
                                      (gpointer *) &batch->records);
}

static void
cut_off (GpuProbeScan *self, GpuRecord *problem)
{
  add_record (self, NO_DRIVER, problem);
  self->status = GPU_SCAN_CUT_OFF;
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

GpuProbeScan *
gpu_probe_scan_start (GpuApi apis)
{
  GpuProbeScan *self = g_new0 (GpuProbeScan, 1);
  g_auto (GStrv) arguments = NULL;
  GpuRecord *problem = NULL;
  gint64 timeout;

  /* A problem's API is spelled "all", or as a number. */
  self->apis = apis == gpu_backend_filter_apis (GPU_API_ALL) ? GPU_API_ALL : apis;
  self->batches = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_ptr_array_unref);
  self->status = GPU_SCAN_WAITING;

  timeout = gpu_probe_get_timeout (self->apis, &problem);
  if (problem != NULL)
    add_record (self, NO_DRIVER, problem);

  arguments = make_arguments (apis, timeout);
  self->deadline = gpu_deadline_start (g_get_monotonic_time (), timeout + GPU_PROBE_GRACE);
  self->probe = gpu_probe_start ((const char *const *) arguments, self->apis, &problem);
  if (self->probe == NULL)
    cut_off (self, problem);
  return self;
}

void
gpu_probe_scan_free (GpuProbeScan *self)
{
  g_clear_pointer (&self->probe, gpu_probe_free);
  g_hash_table_unref (self->batches);
  g_free (self);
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

/* Reads frames until a batch is whole, the scan ends or no more have come. */
static gboolean
read_batch (GpuProbeScan *self, GpuBatch *batch)
{
  GpuPipeStatus status = GPU_PIPE_WAITING;
  GpuFrame frame;

  while (self->status == GPU_SCAN_WAITING
         && (status = gpu_pipe_receive (gpu_probe_get_pipe (self->probe), &frame))
                == GPU_PIPE_FRAME)
    {
      if (frame.type == GPU_FRAME_RECORD)
        add_record (self, frame.tag, parse_record (self, &frame));
      else if (frame.type == GPU_FRAME_LOG)
        log_output (&frame);
      else if (frame.type == GPU_FRAME_END)
        self->status = GPU_SCAN_COMPLETE;
      else if (frame.type == GPU_FRAME_DONE && take_batch (self, frame.tag, batch))
        return TRUE;
    }

  if (status == GPU_PIPE_CLOSED)
    cut_off (self, gpu_probe_explain (GPU_PROBE_ENDED, self->apis));
  else if (status == GPU_PIPE_GARBLED)
    cut_off (self, gpu_probe_explain (GPU_PROBE_FOREIGN, self->apis));
  return FALSE;
}

static gboolean
listen_to_probe (GpuProbeScan *self, GpuBatch *batch)
{
  GpuProbeState state = gpu_probe_check_greeting (self->probe);

  if (state == GPU_PROBE_FOREIGN || state == GPU_PROBE_ENDED)
    cut_off (self, gpu_probe_explain (state, self->apis));
  else if (state == GPU_PROBE_GREETED && read_batch (self, batch))
    return TRUE;

  if (self->status == GPU_SCAN_WAITING
      && gpu_deadline_has_passed (&self->deadline, g_get_monotonic_time ()))
    {
      gpu_probe_kill (self->probe);
      cut_off (self, gpu_probe_explain (GPU_PROBE_SILENT, self->apis));
    }
  return FALSE;
}

GpuScanStatus
gpu_probe_scan_next (GpuProbeScan *self, GpuBatch *batch, GpuWait *wait)
{
  if (self->status == GPU_SCAN_WAITING && listen_to_probe (self, batch))
    return GPU_SCAN_BATCH;
  if (take_batch (self, NO_DRIVER, batch))
    return GPU_SCAN_BATCH;

  if (self->status == GPU_SCAN_WAITING)
    {
      gpu_wait_add_fd (wait, gpu_probe_get_pipe (self->probe)->fd, G_IO_IN);
      gpu_wait_add_time (wait, gpu_deadline_get_next_check (&self->deadline));
    }
  return self->status;
}
