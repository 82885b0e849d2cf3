#include "gpu-service-private.h"

#include <unistd.h>

#include "util/gpu-deadline-private.h"
#include "util/gpu-lock-private.h"

/* A host that hangs makes the caller wait, so one that has failed is left alone for this long. */
constexpr GTimeSpan HOST_RETRY_DELAY = G_TIME_SPAN_MINUTE;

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
  GpuProbeState state;
  GpuBackoff backoff;
} last_failure;

/* Under the lock. */
static struct
{
  gboolean wanted;
  gint64 retry_time;
} host;

void
gpu_service_set_on_host (gboolean on_host)
{
  gpu_lock ();
  host.wanted = on_host;
  gpu_unlock ();
}

static GpuProbe *
start_probe (GpuRecord **problem)
{
  gboolean try_host;

  gpu_lock ();
  try_host = host.wanted && g_get_monotonic_time () >= host.retry_time;
  gpu_unlock ();

  if (try_host)
    {
      GpuProbe *probe = gpu_probe_start_on_host ();

      if (probe != NULL)
        return probe;

      gpu_lock ();
      host.retry_time = g_get_monotonic_time () + HOST_RETRY_DELAY;
      gpu_unlock ();
    }
  return gpu_probe_start ((const char *[]){ "monitor", NULL }, 0, problem);
}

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

GpuService *
gpu_service_acquire (GpuRecord **problem)
{
  GpuService *self = acquire_or_install (NULL);
  GpuService *started;
  GpuProbeState failure;
  GpuProbe *probe;
  gboolean recent;

  if (self != NULL)
    return self;
  gpu_lock ();
  recent = last_failure.process == getpid ()
           && g_get_monotonic_time () < last_failure.backoff.retry_time;
  failure = last_failure.state;
  gpu_unlock ();

  if (recent)
    *problem = gpu_probe_explain (failure, 0);
  if (recent || (probe = start_probe (problem)) == NULL)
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

GpuRecord *
gpu_service_give_up (GpuService *self, gboolean silent)
{
  GpuProbeState state = gpu_probe_check_greeting (self->probe);

  if (silent && state == GPU_PROBE_GREETED)
    state = GPU_PROBE_SILENT;
  else if (!silent && state == GPU_PROBE_SILENT)
    state = GPU_PROBE_ENDED;

  gpu_probe_kill (self->probe);

  /* Each of its pipes reports the same end, which counts once. */
  gpu_lock ();
  if (current == self)
    {
      if (last_failure.process != getpid ())
        last_failure.backoff = (GpuBackoff){ 0 };
      gpu_backoff_fail (&last_failure.backoff, g_get_monotonic_time ());
      last_failure.process = getpid ();
      last_failure.state = state;
      current = NULL;
    }
  gpu_unlock ();

  return gpu_probe_explain (state, 0);
}
