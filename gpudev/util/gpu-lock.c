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

[[gnu::constructor]] static void
prepare_for_forks (void)
{
  pthread_atfork (gpu_lock, gpu_unlock, gpu_unlock);
}

gpointer
gpu_lock_ensure_object (gpointer *slot, gpointer (*make) (void))
{
  if (g_atomic_pointer_get (slot) == NULL)
    {
      gpointer made = make ();

      if (!g_atomic_pointer_compare_and_exchange (slot, NULL, made))
        g_object_unref (made);
    }
  return g_atomic_pointer_get (slot);
}
