#include "gpu-probe-private.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "config.h"
#include "gpu-flatpak-private.h"
#include "util/gpu-language-private.h"
#include "util/gpu-lock-private.h"
#include "util/gpu-prefix-private.h"
#include "util/gpu-proc-private.h"

constexpr int DEFAULT_TIMEOUT_S = 30;
constexpr int MAX_TIMEOUT_S = 86400;

/* The greeting takes about 2 ms, and the launcher is reaped then. A start waits this long for it,
 * so that the application's own wait() does not meet the launcher. */
constexpr GTimeSpan GREETING_WAIT = 250 * G_TIME_SPAN_MILLISECOND;

/* The host's greeting takes about 10 ms. This leaves the sandbox's probe the rest of a second. */
constexpr GTimeSpan HOST_GREETING_WAIT = 700 * G_TIME_SPAN_MILLISECOND;

/* How long a caller that adopts orphans waits for the probe to leave, and then for its killing. */
constexpr GTimeSpan EXIT_WAIT = 1750 * G_TIME_SPAN_MILLISECOND;
constexpr GTimeSpan KILL_WAIT = 250 * G_TIME_SPAN_MILLISECOND;

struct _GpuProbe
{
  GpuPipe pipe;
  pid_t caller;
  pid_t session;

  /* A probe on the host has no number here. The kernel kills it when this is closed. */
  GpuPipe lifeline;

  /* Under the lock. */
  GpuProbeState state;
  pid_t launcher;   /* 0 once it is reaped */
  pid_t supervisor; /* 0 on the host */
  guint signs;
};

#ifdef GPU_PORTABLE

/* The program is its own probe. argv[0] is whatever its caller likes, so the kernel is asked. */
static char *
find_program (void)
{
  const char *started = GSIZE_TO_POINTER (getauxval (AT_EXECFN));

  return realpath (started, NULL) ?: g_strdup ("/proc/self/exe");
}

#else

static char *
find_program (void)
{
  g_autofree char *built = gpu_prefix_locate ("probe/gpudev-probe");

  if (access (built, X_OK) == 0)
    return g_steal_pointer (&built);
  return gpu_prefix_locate (LIBEXECDIR_FROM_LIBDIR "/gpudev-probe");
}

#endif

static GpuRecord *
new_problem (GpuApi apis, GpuProblemCode code, const char *what, const char *remedy)
{
  g_autofree char *program = find_program ();

  return gpu_problem_record_own (
      gpu_problem_record_new (apis, program, code, "%s %s. %s", program, what, remedy));
}

GpuRecord *
gpu_probe_explain (GpuProbeState state, GpuApi apis)
{
  if (state == GPU_PROBE_SILENT)
    return new_problem (apis, GPU_PROBLEM_CODE_TIMED_OUT, "did not answer",
                        "Try again, or allow more seconds in GPUDEV_TIMEOUT.");
  if (state == GPU_PROBE_GREETED)
    return new_problem (
        apis, GPU_PROBLEM_CODE_CRASHED, "crashed or was killed",
        "It is started again. If that goes on, look in the kernel's log for the cause.");
  if (state == GPU_PROBE_FOREIGN)
    return new_problem (apis, GPU_PROBLEM_CODE_VERSION_MISMATCH,
                        "is not the probe of gpudev " GPU_VERSION,
                        "Restart this program after an upgrade, or reinstall gpudev.");
  return new_problem (apis, GPU_PROBLEM_CODE_FAILED, "ended before its answer did",
                      "Run it by hand to see whether it starts, or reinstall gpudev.");
}

GpuRecord *
gpu_probe_explain_damage (GpuApi apis)
{
  return new_problem (apis, GPU_PROBLEM_CODE_FAILED, "sent an answer that a driver had damaged",
                      "Run with G_MESSAGES_DEBUG=Gpu to see what the drivers print.");
}

GpuRecord *
gpu_probe_explain_errno (int code, GpuApi apis)
{
  g_autofree char *cause = gpu_errno_to_english (code);
  g_autofree char *what = g_strdup_printf ("could not be started: %s", cause);

  if (code == ENOENT)
    return new_problem (apis, GPU_PROBLEM_CODE_NOT_INSTALLED, what, "Reinstall gpudev.");
  return new_problem (apis, GPU_PROBLEM_CODE_FAILED, what,
                      "Check its permissions, and the limits on open files and processes.");
}

gint64
gpu_probe_get_timeout (GpuApi apis, GpuRecord **problem)
{
  const char *text = g_getenv ("GPUDEV_TIMEOUT");
  double seconds;
  char *end;

  if (text == NULL || *text == '\0')
    return DEFAULT_TIMEOUT_S * G_TIME_SPAN_SECOND;

  seconds = g_ascii_strtod (text, &end);
  if (*end == '\0' && seconds >= 0.001 && seconds <= MAX_TIMEOUT_S)
    return llround (seconds * G_TIME_SPAN_SECOND);

  if (problem != NULL)
    *problem = gpu_problem_record_own (gpu_problem_record_new (
        apis, "GPUDEV_TIMEOUT", GPU_PROBLEM_CODE_FAILED,
        "GPUDEV_TIMEOUT is “%s”, so the deadline is %d s. Set it to seconds from 0.001 to %d.",
        text, DEFAULT_TIMEOUT_S, MAX_TIMEOUT_S));
  return DEFAULT_TIMEOUT_S * G_TIME_SPAN_SECOND;
}

/* Returns 0, or an errno. */
static int
spawn (const char *const *command, const char *const *arguments, int pipe, pid_t *launcher)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) argv = NULL;
  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  sigset_t none, all;
  int code;

  for (guint i = 0; command[i] != NULL; i++)
    g_strv_builder_add (builder, command[i]);
  g_strv_builder_add (builder, GPU_PIPE_GREETING);
  for (guint i = 0; arguments[i] != NULL; i++)
    g_strv_builder_add (builder, arguments[i]);
  argv = g_strv_builder_end (builder);

  posix_spawn_file_actions_init (&actions);
  posix_spawn_file_actions_adddup2 (&actions, pipe, GPU_PIPE_FD);
  for (int fd = 0; fd < GPU_PIPE_FD; fd++)
    posix_spawn_file_actions_addopen (&actions, fd, "/dev/null", O_RDWR, 0);

  /* A session of its own keeps the terminal's Ctrl-C from looking like a driver's crash. */
  sigemptyset (&none);
  sigfillset (&all);
  posix_spawnattr_init (&attributes);
  posix_spawnattr_setsigmask (&attributes, &none);
  posix_spawnattr_setsigdefault (&attributes, &all);
  posix_spawnattr_setflags (&attributes,
                            POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSID);

  code = posix_spawnp (launcher, argv[0], &actions, &attributes, argv, environ);
  posix_spawnattr_destroy (&attributes);
  posix_spawn_file_actions_destroy (&actions);
  return code;
}

gboolean
gpu_probe_is_on_host (const GpuProbe *self)
{
  return self->lifeline.fd >= 0;
}

static void
reap_launcher (GpuProbe *self)
{
  gboolean greeted;
  pid_t launcher;

  gpu_lock ();
  greeted = self->state == GPU_PROBE_GREETED;
  launcher = self->launcher;
  self->launcher = 0;
  gpu_unlock ();

  if (launcher == 0 || waitpid (launcher, NULL, WNOHANG) != 0)
    return;

  /* One that has greeted is on its way out. Any other may be some other program, and
   * flatpak-spawn waits for word from the host, which may never come. */
  if (!greeted || gpu_probe_is_on_host (self))
    kill (launcher, SIGKILL);
  TEMP_FAILURE_RETRY (waitpid (launcher, NULL, 0));
}

static GpuProbeState
read_greeting (GpuProbe *self)
{
  GpuFrame frame;
  GpuPipeStatus status = gpu_pipe_receive (&self->pipe, &frame);

  if (status == GPU_PIPE_WAITING)
    return GPU_PROBE_SILENT;
  if (status == GPU_PIPE_CLOSED)
    return GPU_PROBE_ENDED;

  if (status != GPU_PIPE_FRAME || frame.type != GPU_FRAME_HELLO
      || frame.size != strlen (GPU_PIPE_GREETING)
      || memcmp (frame.payload, GPU_PIPE_GREETING, frame.size) != 0)
    return GPU_PROBE_FOREIGN;

  if (gpu_pipe_receive (&self->pipe, &frame) != GPU_PIPE_FRAME || frame.type != GPU_FRAME_PID
      || frame.size != sizeof self->supervisor)
    return GPU_PROBE_FOREIGN;

  if (!gpu_probe_is_on_host (self))
    memcpy (&self->supervisor, frame.payload, frame.size);
  return GPU_PROBE_GREETED;
}

GpuProbeState
gpu_probe_check_greeting (GpuProbe *self)
{
  GpuProbeState state;

  gpu_lock ();
  if (self->state == GPU_PROBE_SILENT)
    self->state = read_greeting (self);
  state = self->state;
  gpu_unlock ();

  if (state != GPU_PROBE_SILENT)
    reap_launcher (self);
  return state;
}

/* NULL, with the errno in @code, if nothing was started. */
static GpuProbe *
launch (const char *const *command, const char *const *arguments, int *code)
{
  pid_t launcher = 0;
  GpuProbe *self;
  int ends[2];

  if (!gpu_pipe_make_pair (ends))
    {
      *code = errno;
      return NULL;
    }

  *code = spawn (command, arguments, ends[1], &launcher);
  close (ends[1]);
  if (*code != 0)
    {
      close (ends[0]);
      return NULL;
    }

  self = g_new (GpuProbe, 1);
  *self = (GpuProbe){ .pipe = gpu_pipe_open (ends[0], FALSE),
                      .caller = getpid (),
                      .session = launcher,
                      .lifeline = GPU_PIPE_NONE,
                      .state = GPU_PROBE_SILENT,
                      .launcher = launcher };
  return self;
}

static GpuProbeState
await_greeting (GpuProbe *self, GTimeSpan patience)
{
  gint64 deadline = g_get_monotonic_time () + patience;
  GpuProbeState state;

  while ((state = gpu_probe_check_greeting (self)) == GPU_PROBE_SILENT
         && g_get_monotonic_time () < deadline)
    poll (&(struct pollfd){ self->pipe.fd, POLLIN, 0 }, 1, 50);
  return state;
}

GpuProbe *
gpu_probe_start (const char *const *arguments, GpuApi apis, GpuRecord **problem)
{
  g_autofree char *program = find_program ();
  int code;
  GpuProbe *self = launch ((const char *[]){ program, NULL }, arguments, &code);

  if (self == NULL)
    *problem = gpu_probe_explain_errno (code, apis);
  else
    await_greeting (self, GREETING_WAIT);
  return self;
}

/* Neither side can name the other by its number, so the probe gets a pidfd and a lifeline. */
static gboolean
tie_to_host (GpuProbe *self)
{
  int ends[2], pidfd;
  gboolean tied;

  if (!gpu_pipe_make_pair (ends))
    return FALSE;

  self->lifeline = gpu_pipe_open (ends[0], FALSE);
  pidfd = gpu_proc_open_pidfd (self->caller);
  tied = pidfd >= 0 && gpu_pipe_hand_over (self->pipe.fd, pidfd)
         && gpu_pipe_hand_over (self->pipe.fd, ends[1]);
  close (ends[1]);
  if (pidfd >= 0)
    close (pidfd);
  return tied;
}

GpuProbe *
gpu_probe_start_on_host (void)
{
  g_autofree char *program = find_program ();
  g_auto (GStrv) command = gpu_flatpak_make_host_command (program);
  GpuProbe *self;
  int code;

  if (command == NULL)
    return NULL;

  self = launch ((const char *const *) command, (const char *[]){ "monitor-host", NULL }, &code);
  if (self != NULL && tie_to_host (self)
      && await_greeting (self, HOST_GREETING_WAIT) == GPU_PROBE_GREETED)
    return self;

  g_debug ("%s did not start on the host, so it runs in the sandbox", program);
  g_clear_pointer (&self, gpu_probe_free);
  return NULL;
}

GpuPipe *
gpu_probe_get_pipe (GpuProbe *self)
{
  return &self->pipe;
}

guint
gpu_probe_count_signs (GpuProbe *self)
{
  gboolean starting = gpu_probe_check_greeting (self) == GPU_PROBE_SILENT;
  GpuFrame frame;
  guint signs;

  gpu_lock ();
  self->signs += starting;
  while (!starting && gpu_pipe_receive (&self->pipe, &frame) == GPU_PIPE_FRAME)
    self->signs++;
  signs = self->signs;
  gpu_unlock ();
  return signs;
}

gboolean
gpu_probe_is_inherited (const GpuProbe *self)
{
  return self->caller != getpid ();
}

void
gpu_probe_kill (GpuProbe *self)
{
  if (gpu_probe_is_on_host (self))
    shutdown (self->lifeline.fd, SHUT_RDWR);

  /* While the pipe is open, the supervisor is there, and its number is no other process's. */
  if (gpu_probe_check_greeting (self) == GPU_PROBE_GREETED && self->supervisor > 0
      && poll (&(struct pollfd){ self->pipe.fd, 0, 0 }, 1, 0) == 0)
    kill (self->supervisor, SIGKILL);
}

/* Orphans go to a container's first process, or to a subreaper, and that may be this one. */
static gboolean
adopts_orphans (void)
{
  int subreaper = 0;

  prctl (PR_GET_CHILD_SUBREAPER, &subreaper);
  return subreaper || getpid () == 1;
}

/* Returns whether the process was one of the probe's that this one has adopted. */
static gboolean
reap_orphan (const GpuProbe *self, pid_t pid, gboolean late)
{
  pid_t reaped = pid > 0 && getsid (pid) == self->session ? waitpid (pid, NULL, WNOHANG) : -1;

  if (reaped == 0 && late)
    kill (pid, SIGKILL);
  return reaped >= 0;
}

/* A supervisor that is killed leaves its workers, and what their drivers started. */
static void
reap_orphans (const GpuProbe *self)
{
  g_autofree char *path = g_strdup_printf ("/proc/self/task/%d/children", getpid ());
  gint64 deadline = g_get_monotonic_time () + EXIT_WAIT, now;
  gboolean found = TRUE;

  while (found && (now = g_get_monotonic_time ()) < deadline + KILL_WAIT)
    {
      g_autofree char *children = NULL;

      found = reap_orphan (self, self->supervisor, now > deadline);
      g_file_get_contents (path, &children, NULL, NULL);
      for (char *at = children; at != NULL && g_ascii_isdigit (*at); at += *at == ' ')
        found |= reap_orphan (self, (pid_t) strtol (at, &at, 10), now > deadline);
      g_usleep (found ? 1000 : 0);
    }
}

void
gpu_probe_free (GpuProbe *self)
{
  gboolean own = !gpu_probe_is_inherited (self);

  if (own)
    {
      /* Closing alone would not do, since a forked child may have the socket too. */
      gpu_probe_check_greeting (self);
      shutdown (self->pipe.fd, SHUT_RDWR);
      reap_launcher (self);
    }

  gpu_pipe_close (&self->pipe);
  gpu_pipe_close (&self->lifeline);
  if (own && adopts_orphans ())
    reap_orphans (self);
  g_free (self);
}
