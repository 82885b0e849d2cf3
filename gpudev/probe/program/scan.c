/* Reads each driver in a worker of its own, side by side. Passes their records on, and speaks for
 * those that can't. */

#include "scan.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "backends/gpu-backend-private.h"
#include "probe/pipe/gpu-codec-private.h"
#include "util/gpu-deadline-private.h"
#include "worker.h"

/* For each API. */
constexpr int MAX_DRIVERS = 256;

constexpr int LINGER_MS = 500;

#define REMEDY "Update or remove this driver; the other drivers are not affected."

typedef struct
{
  GpuDriver *driver;
  guint number;
  Worker *worker; /* NULL if there is nothing to run */
  gboolean done;
} Task;

typedef struct
{
  Loop *loop;
  GpuPipe *caller; /* It queues, so that a slow reader does not use up a driver's time. */
  GArray *tasks;
  guint n_busy;
} Scan;

/* One by one, so that a crash on the next device does not cost this one. */
static void
send_record (GpuRecord *record, gpointer pipe)
{
  gpu_codec_put_record (pipe, GPU_FRAME_RECORD, 0, record);
  gpu_record_free (record);
  if (!gpu_pipe_flush (pipe))
    _exit (EXIT_FAILURE);
}

static void
read_in_worker (gconstpointer data)
{
  const GpuDriver *driver = data;
  GpuPipe pipe = gpu_pipe_open (GPU_PIPE_FD, TRUE);

  driver->backend->read_driver (driver, send_record, &pipe);
  gpu_pipe_send (&pipe, GPU_FRAME_DONE, 0, NULL, 0);

  /* One driver's shutdown holds kernel locks that another's start waits for, so this stays until
   * the supervisor has all the answers. */
  poll (&(struct pollfd){ GPU_PIPE_FD, 0, 0 }, 1, LINGER_MS);
}

static void
relay_output (Scan *self, const Task *task)
{
  g_auto (GStrv) lines = worker_dup_printed_lines (task->worker);

  for (GStrv line = lines; *line != NULL; line++)
    {
      g_autofree char *text = g_strdup_printf ("%s printed: %s", task->driver->source, *line);

      gpu_pipe_put (self->caller, GPU_FRAME_LOG, task->number, text, strlen (text));
    }
}

static void
finish (Scan *self, Task *task, const GpuRecord *problem)
{
  if (task->worker != NULL)
    relay_output (self, task);
  if (task->worker != NULL && problem != NULL)
    worker_kill (task->worker);

  if (problem != NULL)
    gpu_codec_put_record (self->caller, GPU_FRAME_RECORD, task->number, problem);
  gpu_pipe_put (self->caller, GPU_FRAME_DONE, task->number, NULL, 0);
  task->done = TRUE;
  self->n_busy--;
}

static char *
name_driver (const GpuDriver *driver)
{
  if (driver->library == NULL || g_str_equal (driver->source, driver->library))
    return g_strdup (driver->source);
  return g_strdup_printf ("%s (%s)", driver->source, driver->library);
}

static void
blame (Scan *self, Task *task, GpuProblemCode code, const char *what, const char *remedy)
{
  const GpuDriver *driver = task->driver;
  g_autofree char *name = name_driver (driver);
  g_autofree char *quote = task->worker != NULL ? worker_quote_last_line (task->worker) : NULL;
  g_autoptr (GpuRecord) problem = gpu_problem_record_new (
      driver->backend->api, driver->source, code, "%s %s.%s %s", name, what, quote ?: "", remedy);

  if (task->worker == NULL || task->worker->was_killed)
    gpu_problem_record_own (problem);
  finish (self, task, problem);
}

static void
relay_records (Scan *self, Task *task)
{
  GpuPipeStatus status;
  GpuFrame frame;

  while ((status = gpu_pipe_receive (&task->worker->pipe, &frame)) == GPU_PIPE_FRAME
         && frame.type == GPU_FRAME_RECORD)
    gpu_pipe_put (self->caller, frame.type, task->number, frame.payload, frame.size);

  if (status == GPU_PIPE_FRAME && frame.type == GPU_FRAME_DONE)
    finish (self, task, NULL);
  else if (status == GPU_PIPE_CLOSED)
    gpu_pipe_close (&task->worker->pipe);
  else if (status != GPU_PIPE_WAITING)
    blame (self, task, GPU_PROBLEM_CODE_CRASHED, "wrote to a descriptor that is not its own",
           REMEDY);
}

static void
attend (Scan *self, Task *task)
{
  /* First, since what a worker sent before its end still counts. */
  g_autofree char *end = worker_describe_end (task->worker);

  worker_read_output (task->worker);
  if (task->worker->pipe.fd >= 0)
    relay_records (self, task);
  if (end != NULL && !task->done)
    blame (self, task, GPU_PROBLEM_CODE_CRASHED, end, REMEDY);
}

/* Sends what it can, and waits for anything to happen. Returns FALSE if the caller has gone. */
static gboolean
step (Scan *self)
{
  Task *tasks = (Task *) self->tasks->data;

  if (!gpu_pipe_flush (self->caller))
    return FALSE;
  if (gpu_pipe_has_unsent (self->caller))
    gpu_wait_add_fd (loop_get_wait (self->loop), GPU_PIPE_FD, G_IO_OUT);

  for (Task *task = tasks; task < tasks + self->tasks->len; task++)
    if (!task->done)
      {
        gpu_wait_add_fd (loop_get_wait (self->loop), task->worker->pipe.fd, G_IO_IN);
        gpu_wait_add_fd (loop_get_wait (self->loop), task->worker->output, G_IO_IN);
      }
  if (!loop_wait (self->loop))
    return FALSE;

  for (Task *task = tasks; task < tasks + self->tasks->len; task++)
    if (!task->done)
      attend (self, task);
  return TRUE;
}

static void
start (Scan *self, Task *task)
{
  self->n_busy++;
  if (task->driver->problem != NULL)
    finish (self, task, task->driver->problem);
  else if ((task->worker = worker_start (read_in_worker, task->driver)) == NULL)
    {
      g_autofree char *what = g_strdup_printf ("got no process: %s", g_strerror (errno));

      blame (self, task, GPU_PROBLEM_CODE_FAILED, what,
             "Check the limits on open files and processes.");
    }
}

static void
start_backend (Scan *self, const GpuBackend *backend, const char *hint)
{
  g_autoptr (GPtrArray) drivers = g_ptr_array_new ();

  backend->find_drivers (drivers);
  if (drivers->len > MAX_DRIVERS)
    {
      GpuDriver *first = drivers->pdata[MAX_DRIVERS];

      first->problem = gpu_problem_record_new (
          backend->api, first->source, GPU_PROBLEM_CODE_FAILED,
          "%s and the drivers after it are past the limit of %d. Remove some.", first->source,
          MAX_DRIVERS);
      g_ptr_array_set_size (drivers, MAX_DRIVERS + 1);
    }

  for (guint i = 0; i < drivers->len; i++)
    {
      Task task = { drivers->pdata[i], self->tasks->len };

      task.driver->backend = backend;
      task.driver->hint = *hint != '\0' ? hint : NULL;
      start (self, &task);
      g_array_append_val (self->tasks, task);
    }
}

void
scan_run (Loop *loop, GpuPipe *caller, GpuApi apis, gint64 timeout, char **hints)
{
  g_autoptr (GArray) tasks = g_array_new (FALSE, FALSE, sizeof (Task));
  g_autoptr (GPtrArray) workers = g_ptr_array_new ();
  g_autofree char *late =
      g_strdup_printf ("did not answer within %g s", (double) timeout / G_USEC_PER_SEC);
  GpuDeadline deadline = gpu_deadline_start (g_get_monotonic_time (), timeout);
  Scan self = { loop, caller, tasks };
  gboolean listening = TRUE;

  for (guint i = 0; gpu_backends[i] != NULL; i++)
    if (apis & gpu_backends[i]->api)
      start_backend (&self, gpu_backends[i], hints[i]);

  while (listening && self.n_busy > 0
         && !gpu_deadline_has_passed (&deadline, g_get_monotonic_time ()))
    {
      gpu_wait_add_time (loop_get_wait (loop), gpu_deadline_get_next_check (&deadline));
      listening = step (&self);
    }

  for (guint i = 0; i < tasks->len; i++)
    {
      Task *task = &g_array_index (tasks, Task, i);

      if (!task->done)
        blame (&self, task, GPU_PROBLEM_CODE_TIMED_OUT, late,
               "Allow more seconds in GPUDEV_TIMEOUT, or update or remove this driver.");
      if (task->worker != NULL)
        g_ptr_array_add (workers, task->worker);
    }

  gpu_pipe_put (caller, GPU_FRAME_END, 0, NULL, 0);
  while (listening && gpu_pipe_flush (caller) && gpu_pipe_has_unsent (caller))
    {
      gpu_wait_add_fd (loop_get_wait (loop), GPU_PIPE_FD, G_IO_OUT);
      listening = loop_wait (loop);
    }

  gpu_pipe_close (caller);
  worker_end_all (workers, loop);
}
