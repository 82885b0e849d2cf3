/* The library's side of the probe. */

#include "gpu-probe-scan-private.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "config.h"
#include "backends/cuda/gpu-cuda-api-private.h"
#include "util/gpu-text-private.h"

#define DEFAULT_TIMEOUT_S 30
#define MAX_TIMEOUT_S 86400

/* The probe keeps the deadline. This much later, the library gives up on the probe itself. */
#define GRACE_MS 3000

/* The source of the problems that are no driver's. */
#define OWN_SOURCE G_MAXUINT16

typedef struct
{
  GpuApi apis;
  GpuBatchFunc deliver;
  gpointer data;
  char *program;
  GHashTable *batches; /* from a source to its records so far */
  pid_t launcher;      /* 0 once it is reaped */
  pid_t supervisor;
  gboolean greeted;
  gboolean over;
} Run;

static char *library_folder;

/* At load, because a relative path stops meaning anything when the program changes directory. */
__attribute__ ((constructor)) static void
find_library_folder (void)
{
  g_autofree char *path = gpu_driver_find_file (&library_folder);

  library_folder = g_path_get_dirname (path != NULL ? path : "");
}

static char *
find_program (void)
{
  g_autofree char *built = g_build_filename (library_folder, "probe", "gpudev-probe", NULL);
  g_autofree char *installed = NULL;

  if (access (built, X_OK) == 0)
    return g_steal_pointer (&built);

  installed = g_build_filename (LIBEXECDIR_FROM_LIBDIR, "gpudev-probe", NULL);
  return g_canonicalize_filename (installed, library_folder);
}

static GPtrArray *
new_batch (void)
{
  return g_ptr_array_new_with_free_func ((GDestroyNotify) gpu_record_free);
}

static void
report (Run *run, GpuRecord *problem)
{
  GPtrArray *batch = new_batch ();

  g_ptr_array_add (batch, problem);
  if (!run->deliver (OWN_SOURCE, batch, run->data))
    run->over = TRUE;
}

static void
fail (Run *run, GpuProblemCode code, const char *what, const char *remedy)
{
  report (run, gpu_problem_record_new (run->apis, run->program, code, "%s %s. %s", run->program,
                                       what, remedy));
  run->over = TRUE;
}

static int
read_timeout_ms (Run *run)
{
  const char *text = g_getenv ("GPUDEV_TIMEOUT");
  GpuRecord *problem;
  double seconds;
  char *end;

  if (text == NULL || *text == '\0')
    return DEFAULT_TIMEOUT_S * 1000;

  seconds = g_ascii_strtod (text, &end);
  if (*end == '\0' && seconds >= 0.001 && seconds <= MAX_TIMEOUT_S)
    return (int) (seconds * 1000);

  problem = gpu_problem_record_new (
      run->apis, "GPUDEV_TIMEOUT", GPU_PROBLEM_CODE_FAILED,
      "GPUDEV_TIMEOUT is “%s”, so the deadline is %d s. Set it to seconds from 0.001 to %d.", text,
      DEFAULT_TIMEOUT_S, MAX_TIMEOUT_S);
  report (run, problem);
  return DEFAULT_TIMEOUT_S * 1000;
}

/* With stdin or stdout closed, a pipe takes their numbers, and the program's prints go into it. */
static int
lift (int fd)
{
  int lifted;

  if (fd > GPU_WIRE_FD)
    return fd;

  lifted = fcntl (fd, F_DUPFD_CLOEXEC, GPU_WIRE_FD + 1);
  close (fd);
  return lifted;
}

static int
spawn (Run *run, int output, int timeout_ms)
{
  g_autofree char *apis = g_strdup_printf ("%u", run->apis);
  g_autofree char *timeout = g_strdup_printf ("%d", timeout_ms);
  g_autofree char *runtime = gpu_cuda_runtime_find_loaded ();
  char *argv[] = { run->program, apis, timeout, runtime, NULL };
  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  sigset_t none, all;
  int code;

  posix_spawn_file_actions_init (&actions);
  posix_spawn_file_actions_adddup2 (&actions, output, GPU_WIRE_FD);
  for (int fd = 0; fd < GPU_WIRE_FD; fd++)
    posix_spawn_file_actions_addopen (&actions, fd, "/dev/null", O_RDWR, 0);

  /* A session of its own keeps the terminal's Ctrl-C from looking like a driver's crash. */
  sigemptyset (&none);
  sigfillset (&all);
  posix_spawnattr_init (&attributes);
  posix_spawnattr_setsigmask (&attributes, &none);
  posix_spawnattr_setsigdefault (&attributes, &all);
  posix_spawnattr_setflags (&attributes,
                            POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSID);

  code = posix_spawn (&run->launcher, run->program, &actions, &attributes, argv, environ);
  posix_spawnattr_destroy (&attributes);
  posix_spawn_file_actions_destroy (&actions);
  return code;
}

/* Returns the pipe from the probe, or -1. */
static int
start (Run *run, int timeout_ms)
{
  g_autofree char *what = NULL;
  int ends[2] = { -1, -1 };
  int code;

  if (pipe2 (ends, O_CLOEXEC) != 0 || (ends[0] = lift (ends[0])) < 0
      || (ends[1] = lift (ends[1])) < 0)
    code = errno;
  else
    code = spawn (run, ends[1], timeout_ms);

  if (ends[1] >= 0)
    close (ends[1]);
  if (code == 0)
    return ends[0];
  if (ends[0] >= 0)
    close (ends[0]);

  run->launcher = 0;
  what = g_strdup_printf ("could not be started: %s", g_strerror (code));
  if (code == ENOENT)
    fail (run, GPU_PROBLEM_CODE_NOT_INSTALLED, what, "Reinstall gpudev.");
  else
    fail (run, GPU_PROBLEM_CODE_FAILED, what,
          "Check its permissions, and the limits on open files and processes.");
  return -1;
}

static void
reap_launcher (Run *run)
{
  /* One that has greeted is on its way out. Any other is some other program. */
  if (run->launcher != 0 && waitpid (run->launcher, NULL, WNOHANG) == 0)
    {
      if (!run->greeted)
        kill (run->launcher, SIGKILL);
      TEMP_FAILURE_RETRY (waitpid (run->launcher, NULL, 0));
    }
  run->launcher = 0;
}

/* Orphans go to a container's first process, or to a subreaper, and that may be this one. */
static gboolean
adopts_orphans (void)
{
  int subreaper = 0;

  prctl (PR_GET_CHILD_SUBREAPER, &subreaper);
  return subreaper || getpid () == 1;
}

static void
add_record (Run *run, const GpuFrame *frame, const guint8 *payload)
{
  gpointer key = GUINT_TO_POINTER (frame->source);
  GPtrArray *batch = g_hash_table_lookup (run->batches, key);
  GpuRecord *record = gpu_wire_parse_record (payload, frame->size);

  if (batch == NULL)
    g_hash_table_insert (run->batches, key, batch = new_batch ());
  if (record == NULL)
    record = gpu_problem_record_new (run->apis, run->program, GPU_PROBLEM_CODE_FAILED,
                                     "A driver damaged a record inside %s. Run with "
                                     "G_MESSAGES_DEBUG=Gpu to see what the drivers print.",
                                     run->program);
  g_ptr_array_add (batch, record);
}

static void
log_output (const GpuFrame *frame, const guint8 *payload)
{
  g_autofree char *text = gpu_text_from_bytes ((const char *) payload, frame->size);
  g_autofree char *escaped = gpu_text_escape (text);

  g_debug ("%s", escaped);
}

static void
fail_foreign (Run *run)
{
  fail (run, GPU_PROBLEM_CODE_VERSION_MISMATCH, "is not the probe of gpudev " GPU_VERSION,
        "Restart this program after an upgrade, or reinstall gpudev.");
}

static void
handle_frame (Run *run, const GpuFrame *frame, const guint8 *payload)
{
  gpointer batch;

  if (!run->greeted)
    {
      run->greeted = frame->type == GPU_FRAME_HELLO && frame->size == strlen (GPU_WIRE_GREETING)
                     && memcmp (payload, GPU_WIRE_GREETING, frame->size) == 0;
      reap_launcher (run);
      if (!run->greeted)
        fail_foreign (run);
    }
  else if (frame->type == GPU_FRAME_PID && frame->size == sizeof run->supervisor)
    memcpy (&run->supervisor, payload, frame->size);
  else if (frame->type == GPU_FRAME_RECORD)
    add_record (run, frame, payload);
  else if (frame->type == GPU_FRAME_LOG)
    log_output (frame, payload);
  else if (frame->type == GPU_FRAME_DONE
           && g_hash_table_steal_extended (run->batches, GUINT_TO_POINTER (frame->source), NULL,
                                           &batch))
    run->over = !run->deliver (frame->source, batch, run->data);
  else if (frame->type == GPU_FRAME_END)
    run->over = TRUE;
}

static void
read_frames (Run *run, int fd, GByteArray *in)
{
  GpuParse parse = GPU_PARSE_INCOMPLETE;
  const guint8 *payload;
  gsize offset = 0;
  GpuFrame frame;

  if (gpu_wire_read (fd, in) <= 0)
    {
      fail (run, GPU_PROBLEM_CODE_FAILED, "ended before its answer did",
            "Run it by hand to see whether it starts, or reinstall gpudev.");
      return;
    }

  while (!run->over && (parse = gpu_wire_next (in, &offset, &frame, &payload)) == GPU_PARSE_FRAME)
    handle_frame (run, &frame, payload);
  if (parse == GPU_PARSE_INVALID)
    fail_foreign (run);
  g_byte_array_remove_range (in, 0, offset);
}

static void
listen_to (Run *run, int fd, int timeout_ms, GCancellable *cancellable)
{
  gint64 deadline = g_get_monotonic_time () / 1000 + timeout_ms + GRACE_MS;
  g_autoptr (GByteArray) in = g_byte_array_new ();

  /* The probe greets at once. Waiting for that, cancelled or not, tells which processes are it. */
  while (!run->over && !(run->supervisor != 0 && g_cancellable_is_cancelled (cancellable)))
    {
      gint64 left = MAX (deadline - g_get_monotonic_time () / 1000, 0);

      /* Looking now and then needs no descriptor: a cancellable aborts when none is left. */
      int ready = poll (&(struct pollfd){ fd, POLLIN, 0 }, 1,
                        (int) (cancellable != NULL ? MIN (left, 20) : left));

      if (ready > 0)
        read_frames (run, fd, in);
      else if (left == 0)
        fail (run, GPU_PROBLEM_CODE_TIMED_OUT, "did not answer",
              "Try again, or allow more seconds in GPUDEV_TIMEOUT.");
    }
}

void
gpu_probe_run (GpuApi apis, GCancellable *cancellable, GpuBatchFunc deliver, gpointer data)
{
  g_autoptr (GHashTable) batches =
      g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_ptr_array_unref);
  g_autofree char *program = find_program ();
  Run run = { apis, deliver, data, program, batches };
  int timeout_ms = read_timeout_ms (&run);
  int fd = start (&run, timeout_ms);

  if (fd < 0)
    return;

  listen_to (&run, fd, timeout_ms, cancellable);

  /* This tells the supervisor to end any worker that is still busy. */
  close (fd);
  reap_launcher (&run);
  if (run.supervisor > 0 && adopts_orphans ())
    TEMP_FAILURE_RETRY (waitpid (run.supervisor, NULL, 0));
}
