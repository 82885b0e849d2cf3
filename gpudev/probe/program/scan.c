/* Runs the workers side by side, passes their records on, and speaks for those that can't. */

#include "probe.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/gpu-text-private.h"

/* How much of what a driver prints is kept, from the end. */
#define MAX_PRINTED 65536
/* How much of that goes into a problem's message. */
#define MAX_QUOTED 200
/* How long a worker may take to leave. One that is stuck in the kernel is left to init. */
#define EXIT_WAIT_MS 1000

#define REMEDY "Update or remove this driver; the other drivers are not affected."

typedef struct
{
  Worker *workers;
  guint n_workers;
  guint n_busy;
  GByteArray *out; /* held here, so that a slow reader does not use up a driver's time */
  gsize sent;
  int signals;
} Supervisor;

static gint64
now_ms (void)
{
  return g_get_monotonic_time () / 1000;
}

static void
close_pipe (int *fd)
{
  if (*fd >= 0)
    close (*fd);
  *fd = -1;
}

static gboolean
read_pipe (int *fd, GByteArray *in)
{
  gssize size = *fd >= 0 ? gpu_wire_read (*fd, in) : 0;

  if (size == 0 || (size < 0 && errno != EAGAIN))
    close_pipe (fd);
  return size > 0;
}

static void
read_output (Worker *worker)
{
  /* A full pipe's worth and no more, since a driver may never stop. */
  for (guint i = 0; i < 4 && read_pipe (&worker->output, worker->printed); i++)
    if (worker->printed->len > MAX_PRINTED)
      g_byte_array_remove_range (worker->printed, 0, worker->printed->len - MAX_PRINTED);
}

static GStrv
printed_lines (Worker *worker)
{
  g_autofree char *text = NULL;

  read_output (worker);
  text = gpu_text_from_bytes ((const char *) worker->printed->data, worker->printed->len);
  return g_strsplit (text, "\n", -1);
}

static void
finish (Supervisor *self, Worker *worker, GpuRecord *problem)
{
  g_auto (GStrv) lines = printed_lines (worker);
  guint source = worker - self->workers;

  for (GStrv line = lines; *line != NULL; line++)
    {
      g_autofree char *text = g_strdup_printf ("%s printed: %s", worker->source, *line);

      gpu_wire_put (self->out, GPU_FRAME_LOG, source, text, strlen (text));
    }

  if (problem != NULL)
    gpu_wire_put_record (self->out, source, problem);
  if (problem != NULL && worker->pid > 0)
    kill (-worker->pid, SIGKILL);
  gpu_wire_put (self->out, GPU_FRAME_DONE, source, NULL, 0);

  close_pipe (&worker->output);
  worker->done = TRUE;
  self->n_busy--;
}

static void
blame (Supervisor *self, Worker *worker, GpuProblemCode code, const char *what, const char *remedy)
{
  g_auto (GStrv) lines = printed_lines (worker);
  guint n_lines = g_strv_length (lines);
  g_autofree char *quote = NULL;
  g_autofree char *name = NULL;

  if (n_lines > 0)
    quote = g_strdup_printf (" It last printed “%.*s”.", MAX_QUOTED, lines[n_lines - 1]);
  if (worker->api == GPU_API_OPENCL && !g_str_equal (worker->source, worker->library))
    name = g_strdup_printf ("%s (%s)", worker->source, worker->library);

  finish (self, worker,
          gpu_problem_record_new (worker->api, worker->source, code, "%s %s.%s %s",
                                  name ?: worker->source, what, quote ?: "", remedy));
}

static void
relay_records (Supervisor *self, Worker *worker)
{
  while (!worker->done && read_pipe (&worker->records, worker->in))
    {
      const guint8 *payload;
      gsize offset = 0;
      GpuFrame frame;
      GpuParse parse;

      while ((parse = gpu_wire_next (worker->in, &offset, &frame, &payload)) == GPU_PARSE_FRAME
             && frame.type == GPU_FRAME_RECORD)
        gpu_wire_put (self->out, frame.type, worker - self->workers, payload, frame.size);

      if (parse == GPU_PARSE_FRAME && frame.type == GPU_FRAME_DONE)
        finish (self, worker, NULL);
      else if (parse != GPU_PARSE_INCOMPLETE)
        blame (self, worker, GPU_PROBLEM_CODE_CRASHED, "wrote to a descriptor that is not its own",
               REMEDY);
      g_byte_array_remove_range (worker->in, 0, offset);
    }
}

/* Leaves the process unreaped, so that its number stays safe to signal. */
static gboolean
has_ended (const Worker *worker, siginfo_t *info)
{
  info->si_pid = 0;
  return worker->pid <= 0 || waitid (P_PID, worker->pid, info, WEXITED | WNOHANG | WNOWAIT) != 0
         || info->si_pid != 0;
}

static void
attend (Supervisor *self, Worker *worker)
{
  siginfo_t info = { 0 };
  gboolean ended = has_ended (worker, &info);
  g_autofree char *what = NULL;

  read_output (worker);
  relay_records (self, worker);
  if (!ended || worker->done)
    return;

  if (info.si_code == CLD_EXITED)
    what = g_strdup_printf ("ended its process with status %d", info.si_status);
  else
    what = g_strdup_printf ("crashed (%s)", strsignal (info.si_status));
  blame (self, worker, GPU_PROBLEM_CODE_CRASHED, what, REMEDY);
}

static void
await_signal (Supervisor *self, gint64 deadline)
{
  struct signalfd_siginfo signal;

  if (poll (&(struct pollfd){ self->signals, POLLIN, 0 }, 1, (int) MAX (deadline - now_ms (), 0))
      > 0)
    while (read (self->signals, &signal, sizeof signal) > 0)
      continue;
}

/* Waits for anything to happen, and sends what it can. Returns FALSE if the reader has gone. */
static gboolean
step (Supervisor *self, int timeout_ms)
{
  struct pollfd *fds = g_newa (struct pollfd, 2 + 2 * self->n_workers);
  guint n_fds = 0;
  gssize size;

  fds[n_fds++] = (struct pollfd){ GPU_WIRE_FD, self->sent < self->out->len ? POLLOUT : 0, 0 };
  fds[n_fds++] = (struct pollfd){ self->signals, POLLIN, 0 };
  for (guint i = 0; i < self->n_workers; i++)
    {
      fds[n_fds++] =
          (struct pollfd){ self->workers[i].done ? -1 : self->workers[i].records, POLLIN, 0 };
      fds[n_fds++] = (struct pollfd){ self->workers[i].output, POLLIN, 0 };
    }

  poll (fds, n_fds, timeout_ms);
  if (fds[0].revents & (POLLERR | POLLHUP | POLLNVAL))
    return FALSE;
  if ((fds[0].revents & POLLOUT)
      && (size = write (GPU_WIRE_FD, self->out->data + self->sent, self->out->len - self->sent))
             > 0)
    self->sent += size;
  if (fds[1].revents & POLLIN)
    await_signal (self, 0);

  for (guint i = 0; i < self->n_workers; i++)
    if (!self->workers[i].done)
      attend (self, &self->workers[i]);
  return TRUE;
}

static void
start (Supervisor *self, Worker *worker)
{
  worker->records = worker->output = -1;
  worker->in = g_byte_array_new ();
  worker->printed = g_byte_array_new ();

  if (worker->problem != NULL)
    finish (self, worker, worker->problem);
  else if (!probe_worker_start (worker))
    {
      g_autofree char *what = g_strdup_printf ("got no process: %s", g_strerror (errno));

      blame (self, worker, GPU_PROBLEM_CODE_FAILED, what,
             "Check the limits on open files and processes.");
    }
}

/* Each worker is by now killed, or waits for its pipe to close. */
static void
end_workers (Supervisor *self)
{
  gint64 deadline = now_ms () + EXIT_WAIT_MS;
  siginfo_t info;
  pid_t reaped;

  for (guint i = 0; i < self->n_workers; i++)
    close_pipe (&self->workers[i].records);

  for (guint i = 0; i < self->n_workers; i++)
    {
      while (!has_ended (&self->workers[i], &info) && now_ms () < deadline)
        await_signal (self, deadline);
      if (self->workers[i].pid > 0)
        kill (-self->workers[i].pid, SIGKILL);
    }

  while ((reaped = waitpid (-1, NULL, WNOHANG)) >= 0 && now_ms () < deadline)
    if (reaped == 0)
      await_signal (self, deadline);
}

void
probe_supervise (GArray *workers, int timeout_ms)
{
  Supervisor self = { (Worker *) workers->data, workers->len, workers->len, g_byte_array_new () };
  g_autofree char *late = g_strdup_printf ("did not answer within %g s", timeout_ms / 1000.0);
  gint64 deadline = now_ms () + timeout_ms;
  gboolean listening = TRUE;
  pid_t pid = getpid ();
  sigset_t children;

  /* What a driver starts comes back here to be reaped, not to the application. */
  prctl (PR_SET_CHILD_SUBREAPER, 1);
  sigemptyset (&children);
  sigaddset (&children, SIGCHLD);
  sigprocmask (SIG_BLOCK, &children, NULL);
  self.signals = signalfd (-1, &children, SFD_NONBLOCK | SFD_CLOEXEC);

  gpu_wire_put (self.out, GPU_FRAME_HELLO, 0, GPU_WIRE_GREETING, strlen (GPU_WIRE_GREETING));
  gpu_wire_put (self.out, GPU_FRAME_PID, 0, &pid, sizeof pid);
  for (guint i = 0; i < self.n_workers; i++)
    start (&self, &self.workers[i]);

  while (listening && self.n_busy > 0 && now_ms () < deadline)
    listening = step (&self, (int) MAX (deadline - now_ms (), 0));

  for (guint i = 0; i < self.n_workers; i++)
    if (!self.workers[i].done)
      blame (&self, &self.workers[i], GPU_PROBLEM_CODE_TIMED_OUT, late,
             "Allow more seconds in GPUDEV_TIMEOUT, or update or remove this driver.");

  /* A forked copy of the caller can hold the pipe open and never read, so this wait ends too. */
  gpu_wire_put (self.out, GPU_FRAME_END, 0, NULL, 0);
  deadline = now_ms () + MAX (timeout_ms, 30000);
  while (listening && self.sent < self.out->len && now_ms () < deadline)
    listening = step (&self, 1000);

  close (GPU_WIRE_FD);
  end_workers (&self);
}
