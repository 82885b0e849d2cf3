#include "loop.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "probe/pipe/gpu-pipe-private.h"

/* Before Linux 5.3 there is no pidfd, and the caller is looked for this often. */
#define CALLER_CHECK_PERIOD G_TIME_SPAN_SECOND

struct _Loop
{
  pid_t caller;
  int caller_fd; /* The caller's forked children keep its sockets open, so those tell too little. */
  int signals;
  GArray *watched;
  GHashTable *ready;
  gint64 wake_time;
};

Loop *
loop_new (pid_t caller)
{
  Loop *self = g_new0 (Loop, 1);

  self->caller = caller;
  self->caller_fd = (int) syscall (SYS_pidfd_open, caller, 0);
  self->watched = g_array_new (FALSE, FALSE, sizeof (struct pollfd));
  self->ready = g_hash_table_new (NULL, NULL);
  self->wake_time = G_MAXINT64;
  return self;
}

void
loop_adopt_children (Loop *self)
{
  sigset_t children;

  /* What a driver starts comes back here to be reaped, not to the application. */
  prctl (PR_SET_CHILD_SUBREAPER, 1);
  sigemptyset (&children);
  sigaddset (&children, SIGCHLD);
  sigprocmask (SIG_BLOCK, &children, NULL);
  self->signals = signalfd (-1, &children, SFD_NONBLOCK | SFD_CLOEXEC);
}

void
loop_watch (Loop *self, int fd, short events)
{
  struct pollfd watch = { fd, events, 0 };

  if (fd >= 0)
    g_array_append_val (self->watched, watch);
}

void
loop_wake_at (Loop *self, gint64 time)
{
  self->wake_time = MIN (self->wake_time, time);
}

static void
poll_until (struct pollfd *fds, guint n_fds, gint64 until)
{
  gint64 left = MAX (until - g_get_monotonic_time (), 0);
  struct timespec timeout = { left / G_USEC_PER_SEC, left % G_USEC_PER_SEC * 1000 };

  ppoll (fds, n_fds, until != G_MAXINT64 ? &timeout : NULL, NULL);
}

static void
drain_signals (Loop *self)
{
  struct signalfd_siginfo signal;

  while (read (self->signals, &signal, sizeof signal) > 0)
    continue;
}

static gboolean
caller_has_gone (const Loop *self)
{
  if (self->caller_fd >= 0)
    return loop_is_ready (self, self->caller_fd);
  return kill (self->caller, 0) != 0 && errno == ESRCH;
}

gboolean
loop_wait (Loop *self)
{
  gboolean pipe_closed = FALSE;
  struct pollfd *fds;

  loop_watch (self, GPU_PIPE_FD, 0);
  loop_watch (self, self->caller_fd, POLLIN);
  loop_watch (self, self->signals, POLLIN);
  if (self->caller_fd < 0)
    loop_wake_at (self, g_get_monotonic_time () + CALLER_CHECK_PERIOD);

  fds = (struct pollfd *) self->watched->data;
  poll_until (fds, self->watched->len, self->wake_time);

  g_hash_table_remove_all (self->ready);
  for (guint i = 0; i < self->watched->len; i++)
    if (fds[i].revents != 0)
      {
        g_hash_table_add (self->ready, GINT_TO_POINTER (fds[i].fd));
        pipe_closed |= fds[i].fd == GPU_PIPE_FD && (fds[i].revents & (POLLHUP | POLLERR));
      }

  if (loop_child_has_ended (self))
    drain_signals (self);
  g_array_set_size (self->watched, 0);
  self->wake_time = G_MAXINT64;
  return !pipe_closed && !caller_has_gone (self);
}

gboolean
loop_is_ready (const Loop *self, int fd)
{
  return g_hash_table_contains (self->ready, GINT_TO_POINTER (fd));
}

gboolean
loop_child_has_ended (const Loop *self)
{
  return loop_is_ready (self, self->signals);
}

gboolean
loop_wait_for_child (Loop *self, gint64 until)
{
  poll_until (&(struct pollfd){ self->signals, POLLIN, 0 }, 1, until);
  drain_signals (self);
  return g_get_monotonic_time () < until;
}
