/* Says why a laptop's discrete card is awake. */

#include "gpu-monitor-private.h"

#include <math.h>

#include "util/gpu-language-private.h"

constexpr guint MOST_HOLDERS = 3;

/* A load that is missing sorts with the idle. */
static int
compare_loads (gconstpointer a, gconstpointer b)
{
  double first = fmax (gpu_process_get_utilization (*(GpuProcess *const *) a), 0);
  double second = fmax (gpu_process_get_utilization (*(GpuProcess *const *) b), 0);

  return (first < second) - (first > second);
}

static char *
name_process (GpuProcess *process)
{
  g_autofree char *name = gpu_attributes_format (GPU_ATTRIBUTES (process), "name");

  return g_strdup_printf (gpu_translate ("%s (PID %u)"), name ?: gpu_translate ("Unknown"),
                          gpu_process_get_pid (process));
}

/* The busiest come first. NULL if there are none. */
static char *
name_holders (GpuMonitor *self)
{
  g_autoptr (GPtrArray) holders = gpu_monitor_list_processes (self);
  g_auto (GStrv) names = g_new0 (char *, MOST_HOLDERS + 1);
  g_autofree char *list = NULL;
  guint others = holders->len - MIN (holders->len, MOST_HOLDERS);

  if (holders->len == 0)
    return NULL;

  g_ptr_array_sort (holders, compare_loads);
  for (guint i = 0; i < holders->len - others; i++)
    names[i] = name_process (holders->pdata[i]);
  list = g_strjoinv (", ", names);
  if (others == 0)
    return g_strdup_printf (gpu_translate ("It is held open by %s."), list);
  return g_strdup_printf (gpu_translate_count ("It is held open by %s and %u other process.",
                                               "It is held open by %s and %u other processes.",
                                               others),
                          list, others);
}

static const char *
explain_blocker (GpuMonitor *self)
{
  switch (gpu_record_get_enum (gpu_record_of (self), GPU_MONITOR_ROW_SLEEP_BLOCKER))
    {
    case GPU_SLEEP_BLOCKER_DISPLAY:
      return gpu_translate ("It drives a display. Unplug that, or move it to another GPU.");
    case GPU_SLEEP_BLOCKER_POWER_CONTROL:
      return gpu_translate (
          "Its power management is off: “power/control” in sysfs should say “auto”.");
    case GPU_SLEEP_BLOCKER_DRIVER:
      return gpu_translate ("Its driver does not let it sleep.");
    default:
      return NULL;
    }
}

static const char *
explain_without_cause (GpuMonitor *self)
{
  if (gpu_monitor_get_utilization (self) > 0)
    return gpu_translate ("It works for a process that can’t be seen.");
  if (!gpu_record_has (gpu_record_of (self), GPU_MONITOR_ROW_SLEEP_BLOCKER))
    return gpu_translate ("The kernel does not tell whether it can sleep.");
  return gpu_translate ("Nothing is seen to hold it open, so it should fall asleep.");
}

/**
 * gpu_monitor_explain_wakefulness:
 * @self: a monitor that reads `sleep-blocker` and the processes
 *
 * Tells people, in their language, why a discrete card is draining their battery: which processes
 * hold it open, and what else keeps it from sleeping. This calls no driver.
 *
 * Returns: (transfer full) (nullable): plain text; `NULL` unless the last reading found a discrete
 *   card awake in a computer with a battery
 *
 * Since: 0.3
 */
char *
gpu_monitor_explain_wakefulness (GpuMonitor *self)
{
  g_autofree char *holders = NULL;
  const char *blocker;

  g_return_val_if_fail (GPU_IS_MONITOR (self), NULL);

  if (self->card == NULL
      || !gpu_record_get_uint (gpu_record_of (self->card), GPU_CARD_ROW_HOST_HAS_BATTERY)
      || gpu_card_get_kind (self->card) != GPU_CARD_KIND_DISCRETE
      || gpu_monitor_get_state (self) != GPU_MONITOR_STATE_ACTIVE)
    return NULL;

  holders = name_holders (self);
  blocker = explain_blocker (self);
  if (holders != NULL && blocker != NULL)
    return g_strjoin (" ", holders, blocker, NULL);
  return g_strdup (holders ?: blocker ?: explain_without_cause (self));
}
