/* The process that loads one driver. */

#include "probe.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "backends/cuda/gpu-cuda-reader-private.h"
#include "backends/opencl/gpu-cl-reader-private.h"

#define LINGER_MS 500

static void
send (GByteArray *out)
{
  for (gsize sent = 0; sent < out->len;)
    {
      gssize size = TEMP_FAILURE_RETRY (write (GPU_WIRE_FD, out->data + sent, out->len - sent));

      if (size < 0)
        _exit (EXIT_FAILURE);
      sent += size;
    }
  g_byte_array_set_size (out, 0);
}

/* One by one, so that a crash on the next device does not cost this one. */
static void
send_record (GpuRecord *record, gpointer out)
{
  gpu_wire_put_record (out, 0, record);
  send (out);
}

static void
read_icd (const Worker *worker, GByteArray *out)
{
  /* ocl-icd takes a library in the first variable. Khronos's loader finds no folder there, and
   * takes the second. So neither needs a temporary file. */
  g_setenv ("OCL_ICD_VENDORS", worker->library, TRUE);
  g_setenv ("OCL_ICD_FILENAMES", worker->library, TRUE);

  /* The loaders skip a library that does not load, and do not say why. */
  if (dlopen (worker->library, RTLD_LAZY) != NULL)
    gpu_cl_read_all (worker->source, send_record, out);
  else
    send_record (gpu_problem_record_new (GPU_API_OPENCL, worker->source,
                                         GPU_PROBLEM_CODE_NOT_INSTALLED,
                                         "%s names a driver that does not load (%s). Reinstall "
                                         "that driver, or remove the entry.",
                                         worker->source, dlerror ()),
                 out);
}

G_NORETURN static void
run (const Worker *worker, pid_t supervisor, int records, int output)
{
  GByteArray *out = g_byte_array_new ();
  sigset_t none;

  /* A group of its own, so that what a driver starts is ended with it. */
  setpgid (0, 0);
  prctl (PR_SET_PDEATHSIG, SIGKILL);
  if (getppid () != supervisor)
    _exit (EXIT_FAILURE);

  sigemptyset (&none);
  sigprocmask (SIG_SETMASK, &none, NULL);
  dup2 (output, STDOUT_FILENO);
  dup2 (output, STDERR_FILENO);
  dup3 (records, GPU_WIRE_FD, O_CLOEXEC);
  closefrom (GPU_WIRE_FD + 1);
  setvbuf (stdout, NULL, _IONBF, 0);

  if (worker->api == GPU_API_CUDA)
    gpu_cuda_read_all (worker->library, send_record, out);
  else
    read_icd (worker, out);

  gpu_wire_put (out, GPU_FRAME_DONE, 0, NULL, 0);
  send (out);

  /* One driver's shutdown holds kernel locks that another's start waits for, so this stays until
   * the supervisor has all the answers. The drivers' exit handlers are slow at best. */
  poll (&(struct pollfd){ GPU_WIRE_FD, 0, 0 }, 1, LINGER_MS);
  _exit (EXIT_SUCCESS);
}

gboolean
probe_worker_start (Worker *worker)
{
  pid_t supervisor = getpid ();
  int records[2], output[2];

  if (pipe2 (records, O_CLOEXEC) != 0 || pipe2 (output, O_CLOEXEC) != 0
      || (worker->pid = fork ()) < 0)
    return FALSE;
  if (worker->pid == 0)
    run (worker, supervisor, records[1], output[1]);

  setpgid (worker->pid, worker->pid);
  close (records[1]);
  close (output[1]);
  worker->records = records[0];
  worker->output = output[0];
  fcntl (worker->records, F_SETFL, O_NONBLOCK);
  fcntl (worker->output, F_SETFL, O_NONBLOCK);
  return TRUE;
}
