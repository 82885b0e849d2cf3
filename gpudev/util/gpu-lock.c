#include "gpu-lock-private.h"

#include <pthread.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

void
gpu_lock (void)
{
  pthread_mutex_lock (&mutex);
}

void
gpu_unlock (void)
{
  pthread_mutex_unlock (&mutex);
}

__attribute__ ((constructor)) static void
prepare_for_forks (void)
{
  pthread_atfork (gpu_lock, gpu_unlock, gpu_unlock);
}
