#include "pool.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "card-thread.h"

/* A worker that is stuck in the kernel outlives its killing, and each new try would add one. */
constexpr int MAX_UNKILLABLE = 8;

#define KILLED G_MAXINT64

struct _Pool
{
  Loop *loop;
  GPtrArray *readers;
};

static void
free_reader (gpointer data)
{
  Reader *reader = data;

  worker_free (reader->worker);
  g_free (reader->library);
  g_free (reader->end);
  g_free (reader);
}

Pool *
pool_new (Loop *loop)
{
  Pool *self = g_new (Pool, 1);

  *self = (Pool){ loop, g_ptr_array_new_with_free_func (free_reader) };
  return self;
}

static Reader *
find_shared (const Pool *self, const char *library)
{
  for (guint i = 0; i < self->readers->len; i++)
    {
      Reader *reader = self->readers->pdata[i];

      if (reader->shared && g_strcmp0 (reader->library, library) == 0)
        return reader;
    }
  return NULL;
}

static guint
count_unkillable (const Pool *self)
{
  guint count = 0;

  for (guint i = 0; i < self->readers->len; i++)
    count += ((Reader *) self->readers->pdata[i])->kill_time == KILLED;
  return count;
}

static Reader *
start_reader (Pool *self, const char *library, gboolean shared)
{
  Worker *worker = worker_start (card_threads_serve, NULL);
  Reader *reader;

  if (worker == NULL)
    return NULL;

  /* Nothing comes back on this pipe, but what a driver writes to a descriptor not its own. */
  shutdown (worker->pipe.fd, SHUT_RD);
  reader = g_new (Reader, 1);
  *reader = (Reader){ .worker = worker, .library = g_strdup (library), .shared = shared };
  g_ptr_array_add (self->readers, reader);
  return reader;
}

Reader *
pool_join (Pool *self, const char *library, gboolean alone, GpuPipe *pipe)
{
  Reader *reader = alone ? NULL : find_shared (self, library);
  int ends[2], code;

  if (alone && count_unkillable (self) >= MAX_UNKILLABLE)
    {
      errno = EBUSY;
      return NULL;
    }
  if (reader == NULL && (reader = start_reader (self, library, !alone)) == NULL)
    return NULL;

  reader->n_cards++;
  if (!gpu_pipe_make_pair (ends))
    {
      code = errno;
      pool_leave (reader);
      errno = code;
      return NULL;
    }

  /* If this fails, the worker has ended or is stuck, and the card soon learns which. */
  gpu_pipe_hand_over (reader->worker->pipe.fd, ends[1]);
  close (ends[1]);
  *pipe = gpu_pipe_open (ends[0], FALSE);
  return reader;
}

void
pool_leave (Reader *reader)
{
  if (--reader->n_cards > 0)
    return;

  reader->shared = FALSE;
  reader->kill_time = g_get_monotonic_time () + WORKER_EXIT_LIMIT;
  gpu_pipe_close (&reader->worker->pipe);
}

void
pool_watch (Pool *self)
{
  for (guint i = 0; i < self->readers->len; i++)
    {
      const Reader *reader = self->readers->pdata[i];

      gpu_wait_add_fd (loop_get_wait (self->loop), reader->worker->output, G_IO_IN);
      if (reader->kill_time != 0)
        gpu_wait_add_time (loop_get_wait (self->loop), reader->kill_time);
    }
}

/* Reaps each child that has ended: workers, and what their drivers started. */
static void
reap_children (Pool *self)
{
  siginfo_t info = {};

  while (waitid (P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid != 0)
    {
      for (guint i = 0; i < self->readers->len; i++)
        {
          Reader *reader = self->readers->pdata[i];

          if (reader->end != NULL || reader->worker->pid != info.si_pid)
            continue;

          reader->end = worker_describe_end (reader->worker);
          reader->shared = FALSE;
          worker_kill (reader->worker);
        }
      waitpid (info.si_pid, NULL, 0);
      info.si_pid = 0;
    }
}

void
pool_attend (Pool *self)
{
  if (loop_child_has_ended (self->loop))
    reap_children (self);

  for (guint i = self->readers->len; i-- > 0;)
    {
      Reader *reader = self->readers->pdata[i];

      if (loop_is_ready (self->loop, reader->worker->output))
        worker_read_output (reader->worker);

      if (reader->n_cards == 0 && reader->end != NULL)
        g_ptr_array_remove_index (self->readers, i);
      else if (reader->n_cards == 0 && g_get_monotonic_time () >= reader->kill_time)
        {
          worker_kill (reader->worker);
          reader->kill_time = KILLED;
        }
    }
}

void
pool_end (Pool *self)
{
  g_autoptr (GPtrArray) running = g_ptr_array_new ();

  for (guint i = 0; i < self->readers->len; i++)
    {
      const Reader *reader = self->readers->pdata[i];

      if (reader->end == NULL)
        g_ptr_array_add (running, reader->worker);
    }
  worker_end_all (running, self->loop);
}
