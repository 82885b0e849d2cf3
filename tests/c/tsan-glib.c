/* GLib's locks are futexes in uninstrumented code. These wrappers tell ThreadSanitizer of the order
 * that they give, and of no more than that. */

#include <dlfcn.h>
#include <glib.h>

void __tsan_acquire (const volatile void *address);
void __tsan_release (const volatile void *address);

#define REAL(name) ((typeof (&name)) dlsym (RTLD_NEXT, #name))

void
g_mutex_lock (GMutex *mutex)
{
  REAL (g_mutex_lock) (mutex);
  __tsan_acquire (mutex);
}

void
g_mutex_unlock (GMutex *mutex)
{
  __tsan_release (mutex);
  REAL (g_mutex_unlock) (mutex);
}

gboolean
g_cond_wait_until (GCond *cond, GMutex *mutex, gint64 end_time)
{
  gboolean signalled;

  __tsan_release (mutex);
  signalled = REAL (g_cond_wait_until) (cond, mutex, end_time);
  __tsan_acquire (mutex);
  return signalled;
}

#undef g_once_init_enter
#undef g_once_init_leave

gboolean
g_once_init_enter (volatile void *location)
{
  gboolean first = REAL (g_once_init_enter) (location);

  __tsan_acquire (location);
  return first;
}

void
g_once_init_leave (volatile void *location, gsize result)
{
  __tsan_release (location);
  REAL (g_once_init_leave) (location, result);
}

typedef struct
{
  GSourceFunc func;
  gpointer data;
} Callback;

static gboolean
run_callback (gpointer data)
{
  __tsan_acquire (data);
  return ((Callback *) data)->func (((Callback *) data)->data);
}

void
g_source_set_callback (GSource *source, GSourceFunc func, gpointer data, GDestroyNotify notify)
{
  Callback *callback;

  if (notify != NULL || source->source_funcs != &g_idle_funcs)
    {
      REAL (g_source_set_callback) (source, func, data, notify);
      return;
    }

  callback = g_memdup2 (&(Callback){ func, data }, sizeof (Callback));
  __tsan_release (callback);
  REAL (g_source_set_callback) (source, run_callback, callback, g_free);
}
