/* What follows from a monitor's last reading. */

#include "gpu-monitor-private.h"

#include "advice/gpu-rules-private.h"
#include "advice/gpu-verdict-private.h"

/**
 * gpu_monitor_list_findings:
 * @self: a monitor
 *
 * Lists what the last reading shows to be wrong with the card, the gravest first.
 *
 * This calls no driver, and finds only what was read: for all findings, name `findings` in
 * [property@Gpu.Monitor:fields]. A card that could not be looked at has the finding `unchecked`,
 * and one that is skipped has none.
 *
 * Returns: (transfer container) (element-type GpuFinding): the findings
 *
 * Since: 0.2
 */
GPtrArray *
gpu_monitor_list_findings (GpuMonitor *self)
{
  GPtrArray *findings;

  g_return_val_if_fail (GPU_IS_MONITOR (self), NULL);

  findings = g_ptr_array_new_with_free_func (g_object_unref);
  gpu_verdict_reach (gpu_card_get_whole (self->card), gpu_record_of (self), findings, NULL);
  return findings;
}

/**
 * gpu_monitor_get_verdict:
 * @self: a monitor
 *
 * Gets what [method@Gpu.Monitor.list_findings] comes to. It is `healthy` or `warning` only for a
 * monitor that reads all that findings need, and else `unknown`.
 *
 * Returns: the verdict on the card
 *
 * Since: 0.3
 */
GpuVerdict
gpu_monitor_get_verdict (GpuMonitor *self)
{
  g_autoptr (GPtrArray) findings = g_ptr_array_new_with_free_func (g_object_unref);
  GpuWants needed;
  GpuVerdict verdict;

  g_return_val_if_fail (GPU_IS_MONITOR (self), GPU_VERDICT_UNKNOWN);

  verdict =
      gpu_verdict_reach (gpu_card_get_whole (self->card), gpu_record_of (self), findings, NULL);
  if (verdict != GPU_VERDICT_HEALTHY && verdict != GPU_VERDICT_WARNING)
    return verdict;

  needed = self->wants;
  gpu_rules_add_wants (gpu_card_get_whole (self->card), &needed);
  return memcmp (&needed, &self->wants, sizeof needed) == 0 ? verdict : GPU_VERDICT_UNKNOWN;
}

/**
 * gpu_monitor_get_throttling:
 * @self: a monitor
 *
 * Gets those of [property@Gpu.Monitor:throttle-reasons] that hold work back. Being idle is none of
 * them, nor is the display's clock.
 *
 * Returns: the reasons; none where they are missing
 *
 * Since: 0.3
 */
GpuThrottleReasons
gpu_monitor_get_throttling (GpuMonitor *self)
{
  g_return_val_if_fail (GPU_IS_MONITOR (self), 0);

  return gpu_record_get_uint (gpu_record_of (self), GPU_MONITOR_ROW_THROTTLE_REASONS)
         & ~GPU_HARMLESS_THROTTLE_REASONS;
}
