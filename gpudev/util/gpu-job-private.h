#pragma once

#include "gpu-interrupt-private.h"

/* Work that waits for another process. It is written once, as steps that never block, and can then
 * be run to its end or from a main loop. Neither way starts a thread. */
typedef struct _GpuJob GpuJob;

struct _GpuJob
{
  /* Does what can be done now. Returns TRUE at the end, and otherwise adds to @wait. */
  gboolean (*advance) (GpuJob *self, GpuWait *wait);
  void (*free) (GpuJob *self);

  /* What the job came to. */
  GError *error;
  guint64 number;
  gpointer product; /* an object that it owns and fills, for gpu_job_dup_product(); or NULL */
};

/* A job that runs others side by side, and drops their errors. It keeps @data until it is freed. */
GpuJob *gpu_job_new_join (gpointer data, GDestroyNotify destroy);

/* Takes the job, which may be NULL. */
void gpu_job_join (GpuJob *join, GpuJob *job);

/* Has @func called once, when the joined jobs have ended. It may join more, or set the result. */
void gpu_job_then (GpuJob *join, void (*func) (GpuJob *join, gpointer data));

/* Blocks until the job ends or is interrupted, and frees it. @job and @number may be NULL. */
gboolean gpu_job_run (GpuJob *job, guint64 *number, GError **error);

/* Takes the job, which may be NULL where there is nothing to do, and runs it in the thread-default
 * main context. */
void gpu_job_run_async (GpuJob *job, gpointer object, gpointer tag, GCancellable *cancellable,
                        GAsyncReadyCallback callback, gpointer user_data);

/* Completes a task of one's own for gpu_job_finish(). Takes @error, which may be NULL. */
void gpu_job_return (GTask *task, guint64 number, GError *error);

gboolean gpu_job_finish (gpointer object, gpointer tag, GAsyncResult *result, guint64 *number,
                         GError **error);

gpointer gpu_job_dup_product (GAsyncResult *result);

/* A source that advances a job which it does not own. It is ready at once, calls its callback, if
 * it has one, at the job's end, and does nothing in a forked child. */
GSource *gpu_job_source_new (GpuJob *job);
