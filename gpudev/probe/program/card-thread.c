#include "card-thread.h"

#include <pthread.h>
#include <semaphore.h>

#include "station.h"

static sem_t ended;

static gpointer
run_thread (gpointer fd)
{
  GpuPipe pipe = gpu_pipe_open (GPOINTER_TO_INT (fd), TRUE);

  station_run (&pipe);
  gpu_pipe_close (&pipe);
  sem_post (&ended);
  return NULL;
}

static gboolean
start_thread (int fd)
{
  pthread_t thread;
  int code = pthread_create (&thread, NULL, run_thread, GINT_TO_POINTER (fd));
  GpuPipe pipe;

  if (code == 0)
    return pthread_detach (thread) == 0;

  pipe = gpu_pipe_open (fd, TRUE);
  gpu_pipe_send (&pipe, GPU_FRAME_FAILED, code, NULL, 0);
  gpu_pipe_close (&pipe);
  return FALSE;
}

void
card_threads_serve (gconstpointer unused)
{
  guint n_threads = 0;
  int fd;

  sem_init (&ended, 0, 0);
  while (gpu_pipe_take_over (GPU_PIPE_FD, &fd))
    n_threads += fd >= 0 && start_thread (fd);

  /* The threads shut their drivers down. The supervisor does not wait long for that. */
  while (n_threads > 0)
    n_threads -= sem_wait (&ended) == 0;
}
