#include "gpu-interrupt-private.h"

/* A signal that comes just before a wait, or that another thread takes, does not end the wait. */
constexpr GTimeSpan CHECK_PERIOD = 50 * G_TIME_SPAN_MILLISECOND;

typedef struct _Interrupt
{
  struct _Interrupt *outer;
  GpuInterruptFunc func;
  gpointer user_data;
  GDestroyNotify destroy;
} Interrupt;

static _Thread_local Interrupt *innermost;

/**
 * gpu_interrupt_push:
 * @func: (scope notified) (closure user_data) (destroy destroy): decides whether to stop waiting
 * @user_data: data for @func
 * @destroy: (nullable): frees @user_data when the function is popped
 *
 * Lets a signal end this thread's blocking calls, until [func@Gpu.interrupt_pop].
 *
 * While a scan, a refresh, a sample or a query of free memory waits for the probe, it calls @func
 * after each signal, and every 50 ms. If that returns `TRUE`, the call returns at once without its
 * answer, and with `G_IO_ERROR_CANCELLED` if it can fail. A language whose signal handlers can't
 * run during a C call needs this; gpudev's Python override uses it for Ctrl-C.
 *
 * Since: 0.2
 */
void
gpu_interrupt_push (GpuInterruptFunc func, gpointer user_data, GDestroyNotify destroy)
{
  Interrupt interrupt = { innermost, func, user_data, destroy };

  g_return_if_fail (func != NULL);

  innermost = g_memdup2 (&interrupt, sizeof interrupt);
}

/**
 * gpu_interrupt_pop:
 *
 * Undoes this thread's last [func@Gpu.interrupt_push].
 *
 * Since: 0.2
 */
void
gpu_interrupt_pop (void)
{
  g_autofree Interrupt *popped = innermost;

  g_return_if_fail (popped != NULL);

  innermost = popped->outer;
  if (popped->destroy != NULL)
    popped->destroy (popped->user_data);
}

gboolean
gpu_interrupt_wait (GpuWait *wait, GError **error)
{
  gpu_wait_add_time (wait, g_get_monotonic_time () + CHECK_PERIOD);
  gpu_wait_block (wait);
  if (wait->fds->len > 0 || innermost == NULL || !innermost->func (innermost->user_data))
    return TRUE;

  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_CANCELLED, "The wait was interrupted");
  return FALSE;
}
