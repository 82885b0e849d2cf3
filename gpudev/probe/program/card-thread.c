#include "card-thread.h"

#include <pthread.h>

#include "station.h"

static GMutex lock;
static GCond thread_ended;
static guint n_threads;

static void
count_threads (int change)
{
  g_mutex_lock (&lock);
  n_threads += change;
  g_cond_signal (&thread_ended);
  g_mutex_unlock (&lock);
}

static gpointer
run_thread (gpointer fd)
{
  GpuPipe pipe = gpu_pipe_open (GPOINTER_TO_INT (fd), TRUE);

  station_run (&pipe);
  gpu_pipe_close (&pipe);
  count_threads (-1);
  return NULL;
}

static void
start_thread (int fd)
{
  GpuPipe pipe;
  pthread_t thread;
  int code;

  count_threads (1);
  code = pthread_create (&thread, NULL, run_thread, GINT_TO_POINTER (fd));
  if (code == 0)
    {
      pthread_detach (thread);
      return;
    }

  count_threads (-1);
  pipe = gpu_pipe_open (fd, TRUE);
  gpu_pipe_send (&pipe, GPU_FRAME_FAILED, code, NULL, 0);
  gpu_pipe_close (&pipe);
}

void
card_threads_serve (gconstpointer unused)
{
  int fd;

  while (gpu_pipe_take_over (GPU_PIPE_FD, &fd))
    if (fd >= 0)
      start_thread (fd);

  /* The threads shut their drivers down. The supervisor does not wait long for that. */
  g_mutex_lock (&lock);
  while (n_threads > 0)
    g_cond_wait (&thread_ended, &lock);
  g_mutex_unlock (&lock);
}
