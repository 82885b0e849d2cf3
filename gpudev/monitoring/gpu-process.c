#include "gpu-process-private.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "attributes/gpu-attributes-private.h"
#include "util/gpu-language-private.h"
#include "util/gpu-proc-private.h"

/**
 * GpuProcess:
 *
 * A process that uses a card, as one of [property@Gpu.Monitor:processes].
 *
 * It stays the same object from one reading to the next, and notifies what changes.
 */
struct _GpuProcess
{
  GpuRecordObject parent_instance;
  guint64 key;
  int origin; /* the last reading's GpuPidOrigin; atomic */
};

GPU_DEFINE_RECORD_TYPE (GpuProcess, gpu_process)

GpuProcess *
gpu_process_new (const GpuReading *reading, const GpuEntry *entry)
{
  GpuProcess *self = gpu_record_object_new (gpu_record_copy (entry->record));

  self->key = entry->key;
  self->origin = reading->pid_origin;
  return self;
}

void
gpu_process_update (GpuProcess *self, const GpuReading *reading, const GpuEntry *entry)
{
  g_atomic_int_set (&self->origin, reading->pid_origin);
  gpu_record_object_update (self, entry->record);
}

guint64
gpu_process_get_key (const GpuProcess *self)
{
  return self->key;
}

static gboolean
refuse (GpuProcess *self, GIOErrorEnum code, const char *why, GError **error)
{
  g_set_error (error, G_IO_ERROR, code, "Process %u %s", gpu_process_get_pid (self), why);
  return FALSE;
}

static gboolean
refuse_for_errno (GpuProcess *self, int code, GError **error)
{
  g_autofree char *cause = NULL;
  g_autofree char *why = NULL;

  if (code == ESRCH)
    return refuse (self, G_IO_ERROR_NOT_FOUND, "has already ended", error);
  if (code == EPERM)
    return refuse (self, G_IO_ERROR_PERMISSION_DENIED,
                   "belongs to another user, or a security policy protects it", error);
  if (code == ENOSYS)
    return refuse (self, G_IO_ERROR_NOT_SUPPORTED,
                   "can't be signalled safely, since this system has no pidfds (Linux 5.3)", error);

  cause = gpu_errno_to_english (code);
  why = g_strconcat ("can't be signalled: ", cause, NULL);
  return refuse (self, g_io_error_from_errno (code), why, error);
}

/* Why the number may mean another process here, or NULL. */
static const char *
find_doubt (GpuProcess *self)
{
  GpuPidOrigin origin = g_atomic_int_get (&self->origin);

  if (gpu_process_get_pid (self) == 0)
    return "has no number here";
  if (origin == GPU_PID_ORIGIN_HOST)
    return "was seen from outside this application's sandbox, and can't be signalled from inside it";
  if (origin == GPU_PID_ORIGIN_UNKNOWN)
    return "has its number from the driver, and in this container or sandbox that may be another "
           "process's";
  return NULL;
}

/* The pidfd is opened first. If the number is still that of the process that was seen, it has been
 * so all along, and the pidfd is that process's. */
static gboolean
signal_through (GpuProcess *self, int pidfd, int signal_number, GError **error)
{
  guint pid = gpu_process_get_pid (self);
  gboolean same_numbers = gpu_proc_shows_pidfd_as (pidfd, pid);
  g_auto (GpuProcStat) stat = gpu_proc_read_stat (pid);

  /* One that only waits to be reaped would take any signal without an error. */
  if (poll (&(struct pollfd){ pidfd, POLLIN, 0 }, 1, 0) > 0)
    return refuse_for_errno (self, ESRCH, error);
  if (!same_numbers)
    return refuse (self, G_IO_ERROR_NOT_SUPPORTED,
                   "can't be identified, since /proc is not that of this PID namespace", error);
  if (stat.name == NULL || !gpu_record_has (gpu_record_of (self), GPU_PROCESS_ROW_NAME))
    return refuse (self, G_IO_ERROR_PERMISSION_DENIED, "can't be identified, since /proc hides it",
                   error);
  if (gpu_entry_make_process_key (pid, stat.started) != self->key)
    return refuse (self, G_IO_ERROR_NOT_FOUND, "has already ended, and another has its number now",
                   error);

  return syscall (SYS_pidfd_send_signal, pidfd, signal_number, NULL, 0) == 0
         || refuse_for_errno (self, errno, error);
}

/**
 * gpu_process_send_signal:
 * @self: a process
 * @signal_number: the signal, such as `SIGTERM`
 * @error: return location for an error
 *
 * Sends a signal to the process that the monitor saw, and never to another that has its number.
 *
 * The errors are those of [method@Gpu.Process.check_signal], and `G_IO_ERROR_INVALID_ARGUMENT` for
 * a number that is no signal's.
 *
 * Returns: whether the signal was sent
 *
 * Since: 0.3
 */
gboolean
gpu_process_send_signal (GpuProcess *self, int signal_number, GError **error)
{
  const char *doubt;
  gboolean sent;
  int pidfd;

  g_return_val_if_fail (GPU_IS_PROCESS (self), FALSE);

  if (signal_number < 0 || signal_number >= NSIG)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT, "There is no signal %d",
                   signal_number);
      return FALSE;
    }
  if ((doubt = find_doubt (self)) != NULL)
    return refuse (self, G_IO_ERROR_NOT_SUPPORTED, doubt, error);

  /* A number that has gone to a thread gives EINVAL, or ENOENT in newer kernels. */
  pidfd = gpu_proc_open_pidfd ((pid_t) gpu_process_get_pid (self));
  if (pidfd < 0)
    return refuse_for_errno (self, errno == EINVAL || errno == ENOENT ? ESRCH : errno, error);

  sent = signal_through (self, pidfd, signal_number, error);
  close (pidfd);
  return sent;
}

/**
 * gpu_process_check_signal:
 * @self: a process
 * @error: return location for an error
 *
 * Tells whether [method@Gpu.Process.send_signal] would work now. It sends nothing.
 *
 * A process that has ended is `G_IO_ERROR_NOT_FOUND`, and another user's is
 * `G_IO_ERROR_PERMISSION_DENIED`. A number that may be another PID namespace's is
 * `G_IO_ERROR_NOT_SUPPORTED`: so are all that NVIDIA's driver gives in a container, and all after
 * [func@Gpu.set_probe_on_host] has taken effect.
 *
 * Returns: whether the process can be signalled
 *
 * Since: 0.3
 */
gboolean
gpu_process_check_signal (GpuProcess *self, GError **error)
{
  return gpu_process_send_signal (self, 0, error);
}
