#include "gpu-job-private.h"

#include <string.h>
#include <unistd.h>

#define PRODUCT "gpu-product"

typedef struct
{
  GSource source;
  GpuJob *job;
  GCancellable *cancellable; /* kept alive by the task */
  pid_t process;
  GpuWait wait;
  GArray *watched; /* the descriptors of the last wait */
  GPtrArray *tags;
} JobSource;

gboolean
gpu_job_run (GpuJob *job, guint64 *number, GError **error)
{
  gboolean succeeded;
  g_auto (GpuWait) wait = gpu_wait_make ();

  if (job == NULL)
    return TRUE;

  for (; !job->advance (job, &wait); gpu_wait_reset (&wait))
    if (!gpu_interrupt_wait (&wait, &job->error))
      break;

  succeeded = job->error == NULL;
  if (!succeeded)
    g_propagate_error (error, job->error);
  else if (number != NULL)
    *number = job->number;
  job->free (job);
  return succeeded;
}

/* A change wakes the main context, so none is made without need. */
static void
watch_descriptors (JobSource *self)
{
  const GArray *fds = self->wait.fds;

  if (fds->len == self->watched->len
      && (fds->len == 0
          || memcmp (fds->data, self->watched->data, fds->len * sizeof (GPollFD)) == 0))
    return;

  while (self->tags->len > 0)
    g_source_remove_unix_fd (&self->source, g_ptr_array_steal_index_fast (self->tags, 0));
  for (guint i = 0; i < fds->len; i++)
    g_ptr_array_add (self->tags,
                     g_source_add_unix_fd (&self->source, g_array_index (fds, GPollFD, i).fd,
                                           g_array_index (fds, GPollFD, i).events));
  g_array_append_vals (g_array_set_size (self->watched, 0), fds->data, fds->len);
}

/* Not g_source_set_ready_time(), which wakes the main context once more at each tick. */
static gboolean
prepare (GSource *source, int *timeout)
{
  gint64 until = ((JobSource *) source)->wait.until;
  gint64 left = MAX (until - g_source_get_time (source), 0);

  *timeout = until != GPU_NEVER ? (int) MIN ((left + 999) / 1000, G_MAXINT) : -1;
  return left == 0;
}

static gboolean
dispatch (GSource *source, GSourceFunc at_end, gpointer user_data)
{
  JobSource *self = (JobSource *) source;

  /* A child shares its parent's sockets, and must not take the parent's answers. */
  if (self->process != getpid ())
    return G_SOURCE_REMOVE;

  gpu_wait_reset (&self->wait);
  if (!g_cancellable_is_cancelled (self->cancellable)
      && !self->job->advance (self->job, &self->wait))
    {
      watch_descriptors (self);
      g_source_set_ready_time (source, -1);
      return G_SOURCE_CONTINUE;
    }

  if (at_end != NULL)
    at_end (user_data);
  return G_SOURCE_REMOVE;
}

static void
finalize (GSource *source)
{
  gpu_wait_clear (&((JobSource *) source)->wait);
  g_array_unref (((JobSource *) source)->watched);
  g_ptr_array_unref (((JobSource *) source)->tags);
}

GSource *
gpu_job_source_new (GpuJob *job)
{
  static GSourceFuncs funcs = { .prepare = prepare, .dispatch = dispatch, .finalize = finalize };
  GSource *source = g_source_new (&funcs, sizeof (JobSource));
  JobSource *self = (JobSource *) source;

  self->job = job;
  self->process = getpid ();
  self->wait = gpu_wait_make ();
  self->watched = g_array_copy (self->wait.fds);
  self->tags = g_ptr_array_new ();
  g_source_set_name (source, "gpudev");
  g_source_set_ready_time (source, 0);
  return source;
}

void
gpu_job_return (GTask *task, guint64 number, GError *error)
{
  if (error != NULL)
    g_task_return_error (task, error);
  else
    g_task_return_pointer (task, g_memdup2 (&number, sizeof number), g_free);
}

/* The job is freed first, so that the callback finds no descriptor or process left. */
static gboolean
return_result (gpointer task)
{
  GpuJob *job = g_task_get_task_data (task);
  guint64 number = job != NULL ? job->number : 0;
  GError *error = job != NULL ? job->error : NULL;

  if (job != NULL)
    job->free (job);
  gpu_job_return (task, number, error);
  return G_SOURCE_REMOVE;
}

void
gpu_job_run_async (GpuJob *job, gpointer object, gpointer tag, GCancellable *cancellable,
                   GAsyncReadyCallback callback, gpointer user_data)
{
  g_autoptr (GTask) task = g_task_new (object, cancellable, callback, user_data);
  g_autoptr (GSource) source = NULL;

  g_task_set_source_tag (task, tag);
  g_task_set_task_data (task, job, NULL);
  if (job == NULL)
    {
      return_result (task);
      return;
    }

  if (job->product != NULL)
    g_object_set_data_full (G_OBJECT (task), PRODUCT, g_object_ref (job->product), g_object_unref);

  source = gpu_job_source_new (job);
  if (cancellable != NULL)
    {
      g_autoptr (GSource) cancelled = g_cancellable_source_new (cancellable);

      g_source_set_dummy_callback (cancelled);
      g_source_add_child_source (source, cancelled);
      ((JobSource *) source)->cancellable = cancellable;
    }
  g_task_attach_source (task, source, return_result);
}

gboolean
gpu_job_finish (gpointer object, gpointer tag, GAsyncResult *result, guint64 *number,
                GError **error)
{
  g_autofree guint64 *returned = NULL;

  g_return_val_if_fail (g_task_is_valid (result, object), FALSE);
  g_return_val_if_fail (g_async_result_is_tagged (result, tag), FALSE);

  returned = g_task_propagate_pointer (G_TASK (result), error);
  if (returned != NULL && number != NULL)
    *number = *returned;
  return returned != NULL;
}

gpointer
gpu_job_dup_product (GAsyncResult *result)
{
  return g_object_ref (g_object_get_data (G_OBJECT (result), PRODUCT));
}
