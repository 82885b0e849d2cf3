#pragma once

#include "loop.h"
#include "probe/pipe/gpu-pipe-private.h"

/* A process in which a driver runs, as the supervisor sees it. */
typedef struct
{
  pid_t pid;
  GpuPipe pipe;
  int output; /* the pipe behind its stdout and stderr; -1 when closed */
  GByteArray *printed;
  int lifeline; /* when this is closed, the kernel kills the worker's group */
  gboolean
      was_killed; /* from outside, as for want of memory; set with the description of its end */
} Worker;

/* How long a worker may take to leave. One that is stuck in the kernel is left to init. */
#define WORKER_EXIT_LIMIT G_TIME_SPAN_SECOND

/* Forks, and calls @run in the child with its pipe on GPU_PIPE_FD. Returns NULL, with errno set,
 * where that fails. */
Worker *worker_start (void (*run) (gconstpointer data), gconstpointer data);
void worker_free (Worker *self);

/* Keeps the end of what the worker has printed, so that it never blocks on a full pipe. */
void worker_read_output (Worker *self);
GStrv worker_dup_printed_lines (Worker *self);

/* "It last printed …" after a space, or an empty string. */
char *worker_quote_last_line (Worker *self);

/* How the process ended, such as "crashed (Aborted)"; NULL while it runs. This leaves it unreaped,
 * so that its number stays safe to signal. */
char *worker_describe_end (Worker *self);

/* Kills the worker, and whatever its driver has started. */
void worker_kill (const Worker *self);

/* Closes the workers' pipes, lets them leave, kills those that don't, and reaps every child. */
void worker_end_all (GPtrArray *workers, Loop *loop);
