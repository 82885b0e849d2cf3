#include "card-thread.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "probe/pipe/gpu-codec-private.h"
#include "sources/gpu-card-reader-private.h"

static GMutex lock;
static GCond thread_ended;
static guint n_threads;

static void
announce_start (gboolean starting, gpointer pipe)
{
  gpu_pipe_send (pipe, starting ? GPU_FRAME_STARTING : GPU_FRAME_STARTED, 0, NULL, 0);
}

static void
answer_questions (GpuPipe *pipe, const GpuRecord *target)
{
  g_autoptr (GpuCardReader) reader = gpu_card_reader_new (target, announce_start, pipe);
  GpuFrame frame;

  while (gpu_pipe_receive (pipe, &frame) == GPU_PIPE_FRAME)
    {
      const char *library;
      g_autoptr (GpuReading) reading = gpu_card_reader_read (reader, &library);

      if (reading != NULL)
        gpu_codec_put_reading (pipe, 0, reading);
      else
        gpu_pipe_put (pipe, GPU_FRAME_MOVED, 0, library, library != NULL ? strlen (library) : 0);
      gpu_pipe_flush (pipe);
    }
}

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
  GpuRecord *target = NULL;
  GpuFrame frame;

  if (gpu_pipe_receive (&pipe, &frame) == GPU_PIPE_FRAME)
    target = gpu_codec_parse_target (&frame);
  if (target != NULL)
    answer_questions (&pipe, target);

  gpu_record_free (target);
  gpu_pipe_close (&pipe);
  count_threads (-1);
  return NULL;
}

static void
start_thread (int fd)
{
  pthread_t thread;

  count_threads (1);
  if (pthread_create (&thread, NULL, run_thread, GINT_TO_POINTER (fd)) == 0)
    {
      pthread_detach (thread);
      return;
    }

  count_threads (-1);
  close (fd);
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
