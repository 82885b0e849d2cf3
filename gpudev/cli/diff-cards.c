/* What counts as a difference between two cards. */

#include "diff.h"

static GpuMonitor *
replay_reading (GpuCard *card)
{
  GpuMonitor *monitor = gpu_monitor_new (card);

  gpu_monitor_set_readings (monitor,
                            GPU_READINGS_BASIC | GPU_READINGS_TRAFFIC | GPU_READINGS_HEALTH);
  gpu_monitor_sample (monitor);
  return monitor;
}

/* Whether the card's driver was asked, which it is not while the card sleeps. */
static gboolean
was_read (GpuMonitor *monitor)
{
  GpuMonitorState state = gpu_monitor_get_state (monitor);

  return state != GPU_MONITOR_STATE_UNKNOWN && state != GPU_MONITOR_STATE_SUSPENDED;
}

static gboolean
has_failed (GpuMonitor *monitor)
{
  return was_read (monitor) && gpu_monitor_get_state (monitor) != GPU_MONITOR_STATE_ACTIVE;
}

/* Whether the snapshot lacks the fact for a reason that says nothing about the card. */
static gboolean
was_left_out (GpuMonitor *monitor, const char *name)
{
  return !gpu_attributes_has (GPU_ATTRIBUTES (gpu_monitor_get_card (monitor)), name)
         && (g_str_equal (name, "serial")
             || gpu_card_get_power_state (gpu_monitor_get_card (monitor))
                    == GPU_POWER_STATE_SUSPENDED);
}

static void
compare_facts (Report *report, GpuMonitor *a, GpuMonitor *b)
{
  /* These follow what the card is doing, or are its computer's. */
  static const char *const passing[] = { "link-speed", "power-state",      "drives-display",
                                         "is-default", "host-has-battery", NULL };
  g_autoptr (GPtrArray) infos = gpu_attributes_list (GPU_ATTRIBUTES (gpu_monitor_get_card (a)));

  for (guint i = 0; i < infos->len; i++)
    {
      const char *name = gpu_attribute_info_get_name (infos->pdata[i]);

      if (!g_strv_contains (passing, name) && !was_left_out (a, name) && !was_left_out (b, name))
        diff_compare_attribute (report, "", name, gpu_monitor_get_card (a),
                                gpu_monitor_get_card (b));
    }
}

/* The other reasons come and go with the load. */
static GpuThrottleReasons
get_hardware_slowdown (GpuMonitor *monitor)
{
  GpuThrottleReasons reasons;

  g_object_get (monitor, "throttle-reasons", &reasons, NULL);
  return reasons
         & (GPU_THROTTLE_REASONS_HARDWARE_SLOWDOWN | GPU_THROTTLE_REASONS_HARDWARE_THERMAL
            | GPU_THROTTLE_REASONS_POWER_BRAKE);
}

static void
compare_health (Report *report, GpuMonitor *a, GpuMonitor *b)
{
  static const char *const lasting[] = {
    "memory-total",
    "power-limit",
    "ecc-corrected-errors",
    "ecc-uncorrected-errors",
    "lifetime-ecc-corrected-errors",
    "lifetime-ecc-uncorrected-errors",
    "remapped-rows",
    "remap-pending",
    "remap-failed",
    "repair-pending",
    "unrepairable",
    "fabric-state",
    "link-replays",
    "recovery-action",
  };

  for (guint i = 0; i < G_N_ELEMENTS (lasting); i++)
    diff_compare_attribute (report, "", lasting[i], a, b);
  if (get_hardware_slowdown (a) != get_hardware_slowdown (b))
    diff_compare_attribute (report, "", "throttle-reasons", a, b);
}

void
diff_compare_cards (Report *report, GpuCard *card_a, GpuCard *card_b)
{
  g_autoptr (GpuMonitor) a = replay_reading (card_a);
  g_autoptr (GpuMonitor) b = replay_reading (card_b);

  compare_facts (report, a, b);
  if (has_failed (a) || has_failed (b))
    {
      g_autofree char *before = diff_query (report, gpu_monitor_get_problem (a), "message");
      g_autofree char *after = diff_query (report, gpu_monitor_get_problem (b), "message");

      diff_compare_attribute (report, "", "state", a, b);
      if (g_strcmp0 (before, after) != 0)
        diff_report_change (report, "problem", before, after);
    }
  else if (was_read (a) && was_read (b))
    compare_health (report, a, b);
}
