#include "gpu-service-private.h"

#include <unistd.h>

#include "util/gpu-deadline-private.h"
#include "util/gpu-lock-private.h"

struct _GpuService
{
  GpuProbe *probe;
  guint users; /* under the lock */
};

/* Under the lock. A forked child ignores what its parent has left here. */
static GpuService *current;
static struct
{
  pid_t process;
  GpuRecord *problem; /* or NULL */
  GpuBackoff backoff;
} last_failure;

static void
free_service (GpuService *self)
{
  gpu_probe_free (self->probe);
  g_free (self);
}

/* Returns the running service, or else makes @candidate that. Either way it has one more user. */
static GpuService *
acquire_or_install (GpuService *candidate)
{
  GpuService *self;

  gpu_lock ();
  if (current == NULL || gpu_probe_is_inherited (current->probe))
    current = candidate;
  self = current;
  if (self != NULL)
    self->users++;
  gpu_unlock ();
  return self;
}

static GpuRecord *
dup_recent_problem (void)
{
  g_autoptr (GpuRecord) problem = gpu_record_new (&gpu_problem_table);
  gboolean recent;

  gpu_lock ();
  recent = last_failure.process == getpid ()
           && g_get_monotonic_time () < last_failure.backoff.retry_time;
  for (guint i = 0; recent && i < gpu_problem_table.n_rows; i++)
    gpu_record_copy_cell (problem, i, last_failure.problem, i);
  gpu_unlock ();

  return recent ? g_steal_pointer (&problem) : NULL;
}

GpuService *
gpu_service_acquire (GpuRecord **problem)
{
  GpuService *self = acquire_or_install (NULL);
  GpuService *started;
  GpuProbe *probe;

  if (self != NULL)
    return self;
  if ((*problem = dup_recent_problem ()) != NULL
      || (probe = gpu_probe_start ((const char *[]){ "monitor", NULL }, 0, problem)) == NULL)
    return NULL;

  started = g_new (GpuService, 1);
  *started = (GpuService){ probe, 0 };

  /* Another thread may have been quicker. */
  self = acquire_or_install (started);
  if (self != started)
    free_service (started);
  return self;
}

void
gpu_service_release (GpuService *self)
{
  gboolean unused;

  gpu_lock ();
  unused = --self->users == 0;
  if (unused && current == self)
    current = NULL;
  gpu_unlock ();

  if (unused)
    free_service (self);
}

GpuProbe *
gpu_service_get_probe (const GpuService *self)
{
  return self->probe;
}

static GpuRecord *
explain (GpuService *self, gboolean silent)
{
  GpuProbeState state = gpu_probe_check_greeting (self->probe);

  if (state != GPU_PROBE_GREETED)
    return gpu_probe_explain (state == GPU_PROBE_SILENT && !silent ? GPU_PROBE_ENDED : state, 0);
  return silent ? gpu_probe_explain (GPU_PROBE_SILENT, 0) : gpu_probe_explain_crash ();
}

GpuRecord *
gpu_service_give_up (GpuService *self, gboolean silent)
{
  GpuRecord *problem = explain (self, silent);
  GpuRecord *spare = gpu_record_copy (problem);

  gpu_probe_kill (self->probe);

  /* Each of its pipes reports the same end, which counts once. */
  gpu_lock ();
  if (current == self)
    {
      GpuRecord *old = last_failure.problem;

      if (last_failure.process != getpid ())
        last_failure.backoff = (GpuBackoff){ 0 };
      gpu_backoff_fail (&last_failure.backoff, g_get_monotonic_time ());
      last_failure.process = getpid ();
      last_failure.problem = spare;
      spare = old;
      current = NULL;
    }
  gpu_unlock ();

  gpu_record_free (spare);
  return problem;
}
