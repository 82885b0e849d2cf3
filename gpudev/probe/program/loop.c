#include "loop.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "probe/pipe/gpu-pipe-private.h"

/* Before Linux 5.3 there is no pidfd, and the caller is looked for this often. */
#define CALLER_CHECK_PERIOD G_TIME_SPAN_SECOND

struct _Loop
{
  pid_t caller;
  int caller_fd; /* The caller's forked children keep its sockets open, so those tell too little. */
  int signals;
  GpuWait next, last;
};

Loop *
loop_new (pid_t caller, int caller_fd)
{
  Loop *self = g_new0 (Loop, 1);

  self->caller = caller;
  self->caller_fd = caller_fd;
  self->next = gpu_wait_make ();
  self->last = gpu_wait_make ();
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

GpuWait *
loop_get_wait (Loop *self)
{
  return &self->next;
}

gboolean
loop_wait_while_caller_lives (Loop *self)
{
  GpuWait wait = self->next;

  gpu_wait_add_fd (&wait, self->caller_fd, G_IO_IN);
  gpu_wait_add_fd (&wait, self->signals, G_IO_IN);
  if (self->caller_fd < 0)
    gpu_wait_add_time (&wait, g_get_monotonic_time () + CALLER_CHECK_PERIOD);
  gpu_wait_block (&wait);

  self->next = self->last;
  self->last = wait;
  gpu_wait_reset (&self->next);

  if (loop_child_has_ended (self))
    drain_signals (self);
  return !caller_has_gone (self);
}

gboolean
loop_wait (Loop *self)
{
  gpu_wait_add_fd (&self->next, GPU_PIPE_FD, 0);
  return loop_wait_while_caller_lives (self)
         && !(gpu_wait_get_events (&self->last, GPU_PIPE_FD) & (G_IO_HUP | G_IO_ERR));
}

gboolean
loop_is_ready (const Loop *self, int fd)
{
  return gpu_wait_get_events (&self->last, fd) != 0;
}

gboolean
loop_child_has_ended (const Loop *self)
{
  return loop_is_ready (self, self->signals);
}

gboolean
loop_wait_for_child (Loop *self, gint64 until)
{
  g_auto (GpuWait) wait = gpu_wait_make ();

  gpu_wait_add_fd (&wait, self->signals, G_IO_IN);
  gpu_wait_add_time (&wait, until);
  gpu_wait_block (&wait);
  drain_signals (self);
  return g_get_monotonic_time () < until;
}

void
loop_signal_on_input (int fd, pid_t receiver, int signal)
{
  if (fcntl (fd, F_SETOWN, receiver) == 0 && fcntl (fd, F_SETSIG, signal) == 0)
    fcntl (fd, F_SETFL, O_ASYNC);
}
