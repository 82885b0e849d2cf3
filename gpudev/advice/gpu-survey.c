#include "gpu-survey-private.h"

#include "util/gpu-interrupt-private.h"

/* As gpu_interrupt_push() promises. */
#define CHECK_PERIOD_MS 50

static void
count_down (GObject *object, GAsyncResult *result, gpointer pending)
{
  --*(guint *) pending;
}

static gboolean
keep_waking (gpointer data)
{
  return G_SOURCE_CONTINUE;
}

gboolean
gpu_survey (const GPtrArray *monitors, GpuCardList *cards, GError **error)
{
  g_autoptr (GMainContext) context = g_main_context_new ();
  g_autoptr (GCancellable) interrupted = g_cancellable_new ();
  g_autoptr (GSource) alarm = g_timeout_source_new (CHECK_PERIOD_MS);
  guint pending = monitors->len + (cards != NULL);

  g_source_set_callback (alarm, keep_waking, NULL, NULL);
  g_source_attach (alarm, context);

  g_main_context_push_thread_default (context);
  for (guint i = 0; i < monitors->len; i++)
    gpu_monitor_sample_async (monitors->pdata[i], interrupted, count_down, &pending);
  if (cards != NULL)
    gpu_card_list_scan_async (cards, interrupted, count_down, &pending);
  g_main_context_pop_thread_default (context);

  while (pending > 0)
    {
      g_auto (GpuWait) now = gpu_wait_make ();

      gpu_wait_add_time (&now, 0);
      g_main_context_iteration (context, TRUE);
      if (!g_cancellable_is_cancelled (interrupted) && !gpu_interrupt_wait (&now))
        g_cancellable_cancel (interrupted);
    }

  g_source_destroy (alarm);
  return !g_cancellable_set_error_if_cancelled (interrupted, error);
}
