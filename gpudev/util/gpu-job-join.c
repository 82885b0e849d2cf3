#include "gpu-job-private.h"

typedef struct
{
  GpuJob job;
  GPtrArray *jobs; /* those that have not ended */
  void (*then) (GpuJob *join, gpointer data);
  gpointer data;
  GDestroyNotify destroy;
} Join;

static void
drop_job (gpointer data)
{
  GpuJob *job = data;

  g_clear_error (&job->error);
  job->free (job);
}

static gboolean
join_advance (GpuJob *job, GpuWait *wait)
{
  Join *self = (Join *) job;
  void (*then) (GpuJob *join, gpointer data) = self->then;

  for (guint i = 0; i < self->jobs->len;)
    {
      GpuJob *part = self->jobs->pdata[i];

      if (part->advance (part, wait))
        g_ptr_array_remove_index (self->jobs, i);
      else
        i++;
    }

  if (self->jobs->len > 0 || then == NULL)
    return self->jobs->len == 0;

  self->then = NULL;
  then (job, self->data);
  return join_advance (job, wait);
}

static void
join_free (GpuJob *job)
{
  Join *self = (Join *) job;

  g_ptr_array_unref (self->jobs);
  if (self->data != NULL)
    self->destroy (self->data);
  g_free (self);
}

GpuJob *
gpu_job_new_join (gpointer data, GDestroyNotify destroy)
{
  Join *self = g_new (Join, 1);

  *self = (Join){
    { join_advance, join_free }, g_ptr_array_new_with_free_func (drop_job), NULL, data, destroy
  };
  return &self->job;
}

void
gpu_job_join (GpuJob *join, GpuJob *job)
{
  if (job != NULL)
    g_ptr_array_add (((Join *) join)->jobs, job);
}

void
gpu_job_then (GpuJob *join, void (*func) (GpuJob *join, gpointer data))
{
  ((Join *) join)->then = func;
}
