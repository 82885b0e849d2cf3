/* What a reading shows to be wrong with a card. Each test returns its finding's message, or NULL.
 *
 * A new finding is a member of GpuFindingCode, and a row of `rules` with its severity, its test and
 * the readings that it needs. A test may look only at what a snapshot holds. tests/test_health.py
 * wants its fault, and a look-alike that passes. */

#include "gpu-rules-private.h"

#include "gpu-rules-links-private.h"
#include "sources/gpu-xid-private.h"
#include "util/gpu-sysfs-private.h"

#define ROW(name) GPU_MONITOR_ROW_##name

#define RESET_REMEDY "Let its jobs finish, and reset the card or reboot."

/* From this temperature on, heat is a likely reason for a board to slow the chip down. */
constexpr int HOT = 85;

static guint64
get (const GpuEvidence *self, guint row)
{
  return gpu_record_get_uint (self->reading, row);
}

static gboolean
is_in_state (const GpuEvidence *self, GpuMonitorState state)
{
  return gpu_record_get_enum (self->reading, ROW (STATE)) == state;
}

static gboolean
has_failed (const GpuEvidence *self, const char *name)
{
  return gpu_record_has_word (self->reading, ROW (FAILED_READINGS), name);
}

static gboolean
is_forbidden (const GpuEvidence *self, const char *name)
{
  return gpu_record_has_word (self->reading, ROW (FORBIDDEN_READINGS), name);
}

gboolean
gpu_rules_could_not_look (const GpuEvidence *self)
{
  return self->problem != NULL
         && (gpu_problem_get_is_own (self->problem)
             || gpu_problem_get_code (self->problem) == GPU_PROBLEM_CODE_NOT_INSTALLED);
}

/* The driver */

static char *
test_no_driver (const GpuEvidence *self)
{
  if (gpu_record_has (self->facts, GPU_CARD_ROW_KERNEL_DRIVER)
      || is_in_state (self, GPU_MONITOR_STATE_ACTIVE))
    return NULL;
  return g_strdup (
      "No driver is bound to the card. Look in the kernel's log for why its driver did not load, or did not take it.");
}

/* A driver that asks for a reset has said more than that it fails. */
static gboolean
fails_in_state (const GpuEvidence *self, GpuMonitorState state)
{
  return is_in_state (self, state) && !gpu_rules_could_not_look (self)
         && get (self, ROW (RECOVERY_ACTION)) == GPU_RECOVERY_ACTION_NONE;
}

static char *
test_lost (const GpuEvidence *self)
{
  const char *why = self->problem != NULL ? gpu_problem_get_message (self->problem) : NULL;

  if (fails_in_state (self, GPU_MONITOR_STATE_LOST))
    return g_strconcat ("The card has stopped answering. ",
                        why ?: "The kernel no longer lists it. Look in the kernel's log.", NULL);

  /* A kernel's driver stays bound to a card that is dead. */
  if (has_failed (self, "utilization") && has_failed (self, "temperature")
      && has_failed (self, "power") && gpu_card_get_vendor_id (self->card) != GPU_VENDOR_NVIDIA)
    return g_strdup (
        "The card's load, temperature and power all fail to be read. Look in the kernel's log.");
  return NULL;
}

static char *
test_unusable (const GpuEvidence *self)
{
  if (!fails_in_state (self, GPU_MONITOR_STATE_UNSUPPORTED) || self->problem == NULL)
    return NULL;
  return g_strconcat ("The kernel has the card, and its driver does not work. ",
                      gpu_problem_get_message (self->problem), NULL);
}

static char *
describe_xid (const GpuEvidence *self, const char *remedy)
{
  guint xid = get (self, ROW (XID));

  return g_strdup_printf ("The kernel's log has Xid %u, from %" G_GUINT64_FORMAT " min ago: %s. %s",
                          xid, get (self, ROW (XID_AGE)) / 60, gpu_xid_get_meaning (xid), remedy);
}

/* A driver that gives a recovery action knows better, and knows when the card has been reset. */
static gboolean
has_xid_that_needs_reset (const GpuEvidence *self)
{
  return gpu_xid_get_gravity (get (self, ROW (XID))) == GPU_XID_NEEDS_RESET
         && is_in_state (self, GPU_MONITOR_STATE_ACTIVE)
         && !gpu_record_has (self->reading, ROW (RECOVERY_ACTION));
}

static char *
test_needs_reset (const GpuEvidence *self)
{
  guint action = get (self, ROW (RECOVERY_ACTION));

  if (action == GPU_RECOVERY_ACTION_NONE)
    return has_xid_that_needs_reset (self)
               ? describe_xid (
                     self, "Let the machine's jobs finish, and load the driver again or reboot.")
               : NULL;
  if (action == GPU_RECOVERY_ACTION_REBOOT)
    return g_strdup ("The driver asks for a reboot. Let the machine's jobs finish, and reboot it.");
  if (action == GPU_RECOVERY_ACTION_DRAIN_PEERS)
    return g_strdup ("The driver asks for an end to the traffic between this card and others. "
                     "End those jobs, and check again.");
  if (action >= GPU_RECOVERY_ACTION_OTHER)
    return g_strdup (
        "The driver asks for a recovery that is newer than gpudev. “nvidia-smi -q” names it.");
  return g_strdup ("The driver asks for a reset. " RESET_REMEDY);
}

static char *
test_xid (const GpuEvidence *self)
{
  if (!gpu_record_has (self->reading, ROW (XID)) || has_xid_that_needs_reset (self))
    return NULL;
  return describe_xid (self, "If more follow, have the card examined.");
}

/* Memory */

static char *
test_remap_failed (const GpuEvidence *self)
{
  if (get (self, ROW (REMAP_FAILED)) || get (self, ROW (UNREPAIRABLE)))
    return g_strdup ("The card has more bad memory than it can take out of use. Have it replaced.");
  if (get (self, ROW (SRAM_FAILED)))
    return g_strdup (
        "The chip's own memory has had more errors than its maker allows. Have the card replaced.");
  return NULL;
}

static char *
test_ecc_errors (const GpuEvidence *self)
{
  guint64 errors = get (self, ROW (ECC_UNCORRECTED_ERRORS));

  if (errors == 0)
    return NULL;
  return g_strdup_printf ("%" G_GUINT64_FORMAT
                          " memory error%s could not be corrected since the driver "
                          "loaded. " RESET_REMEDY " If more follow, have it replaced.",
                          errors, errors == 1 ? "" : "s");
}

static char *
test_remap_pending (const GpuEvidence *self)
{
  if (get (self, ROW (REMAP_PENDING)))
    return g_strdup ("A bad row of memory waits to be taken out of use. " RESET_REMEDY);
  if (get (self, ROW (REPAIR_PENDING)))
    return g_strdup ("A bad memory channel or group of cores waits to be replaced. " RESET_REMEDY);
  return NULL;
}

/* Slowdowns */

static gboolean
is_slowed_by (const GpuEvidence *self, GpuThrottleReasons reasons)
{
  return (get (self, ROW (THROTTLE_REASONS)) & reasons) != 0;
}

/* On other makers' chips the reason is the signal PROCHOT, which a laptop's board also gives for a
 * weak charger. */
static gboolean
is_overheated (const GpuEvidence *self)
{
  gboolean hot = gpu_card_get_vendor_id (self->card) == GPU_VENDOR_NVIDIA;

  for (guint row = ROW (TEMPERATURE); row <= ROW (MEMORY_TEMPERATURE); row++)
    hot |= gpu_record_get_double (self->reading, row) >= HOT;
  return hot && is_slowed_by (self, GPU_THROTTLE_REASONS_HARDWARE_THERMAL);
}

static char *
test_overheated (const GpuEvidence *self)
{
  double temperature = gpu_record_get_double (self->reading, ROW (TEMPERATURE));
  g_autofree char *at = NULL;

  if (!is_overheated (self))
    return NULL;

  at = isnan (temperature) ? NULL : g_strdup_printf (", at %.0f °C", temperature);
  return g_strdup_printf (
      "The hardware slows itself down because it is too hot%s. Check its cooling.", at ?: "");
}

static char *
test_power_brake (const GpuEvidence *self)
{
  if (!is_slowed_by (self, GPU_THROTTLE_REASONS_POWER_BRAKE))
    return NULL;
  return g_strdup ("The hardware slows itself down because the power supply asks for it. "
                   "Check the power supplies and the card's cables.");
}

static char *
test_slowed (const GpuEvidence *self)
{
  if (!is_slowed_by (self,
                     GPU_THROTTLE_REASONS_HARDWARE_SLOWDOWN | GPU_THROTTLE_REASONS_HARDWARE_THERMAL)
      || is_overheated (self) || is_slowed_by (self, GPU_THROTTLE_REASONS_POWER_BRAKE))
    return NULL;
  return g_strdup (
      "The hardware slows itself down, and heat is not known to be the cause. If that lasts, check the power supply, the cables and the cooling.");
}

/* In the order in which equally grave findings are listed. A card is not healthy while the driver
 * fails to give what one of them needs. */
constexpr int MAX_NEEDS = 3;

static const struct
{
  GpuFindingCode code;
  GpuSeverity severity;
  char *(*test) (const GpuEvidence *self);
  const char *needs[MAX_NEEDS];
} rules[] = {
  { GPU_FINDING_CODE_NO_DRIVER, GPU_SEVERITY_FAULT, test_no_driver },
  { GPU_FINDING_CODE_LOST, GPU_SEVERITY_FAULT, test_lost },
  { GPU_FINDING_CODE_UNUSABLE, GPU_SEVERITY_FAULT, test_unusable },
  { GPU_FINDING_CODE_NEEDS_RESET, GPU_SEVERITY_FAULT, test_needs_reset, { "recovery-action" } },
  { GPU_FINDING_CODE_REMAP_FAILED,
    GPU_SEVERITY_FAULT,
    test_remap_failed,
    { "remap-failed", "unrepairable", "sram-failed" } },
  { GPU_FINDING_CODE_ECC_ERRORS,
    GPU_SEVERITY_FAULT,
    test_ecc_errors,
    { "ecc-uncorrected-errors" } },
  { GPU_FINDING_CODE_OVERHEATED, GPU_SEVERITY_FAULT, test_overheated, { "throttle-reasons" } },
  { GPU_FINDING_CODE_POWER_BRAKE, GPU_SEVERITY_FAULT, test_power_brake, { "throttle-reasons" } },
  { GPU_FINDING_CODE_FABRIC, GPU_SEVERITY_FAULT, gpu_rules_test_fabric, { "fabric-state" } },
  { GPU_FINDING_CODE_LINKS_DOWN,
    GPU_SEVERITY_FAULT,
    gpu_rules_test_links_down,
    { "direct-links", "mig-enabled" } },
  { GPU_FINDING_CODE_REMAP_PENDING,
    GPU_SEVERITY_WARNING,
    test_remap_pending,
    { "remap-pending", "repair-pending" } },
  { GPU_FINDING_CODE_XID, GPU_SEVERITY_WARNING, test_xid, { "xid", "xid-age", "recent-xids" } },
  { GPU_FINDING_CODE_SLOWED, GPU_SEVERITY_WARNING, test_slowed, { "throttle-reasons" } },
  { GPU_FINDING_CODE_FEWER_LINKS,
    GPU_SEVERITY_WARNING,
    gpu_rules_test_fewer_links,
    { "direct-links", "mig-enabled" } },
  { GPU_FINDING_CODE_NARROW_LINK,
    GPU_SEVERITY_WARNING,
    gpu_rules_test_narrow_link,
    { "link-width", "performance-state" } },
  { GPU_FINDING_CODE_SLOW_LINK,
    GPU_SEVERITY_WARNING,
    gpu_rules_test_slow_link,
    { "link-speed", "performance-state" } },
};

/* The rules look at these too, and do without any one of them. */
static const guint sensors[] = { ROW (UTILIZATION), ROW (POWER), ROW (TEMPERATURE),
                                 ROW (HOTSPOT_TEMPERATURE), ROW (MEMORY_TEMPERATURE) };

/* Most users may not read these, and that alone changes no verdict. */
static const char *const privileged[] = { "sram-failed", "xid", "xid-age", "recent-xids", NULL };

/* Facts matter only beside a peer's. */
gboolean
gpu_rules_need_facts (GpuCard *card)
{
  g_autoptr (GPtrArray) peers = card != NULL ? gpu_rules_list_peers (card) : NULL;

  return peers != NULL && peers->len > 0;
}

void
gpu_rules_add_wants (GpuCard *card, GpuWants *wants)
{
  GpuWants own = {};

  for (guint i = 0; i < G_N_ELEMENTS (sensors); i++)
    gpu_wants_add_row (&own, sensors[i]);
  for (guint i = 0; i < G_N_ELEMENTS (rules); i++)
    for (guint j = 0; j < MAX_NEEDS && rules[i].needs[j] != NULL; j++)
      {
        int row = gpu_table_lookup (&gpu_monitor_table, rules[i].needs[j]);

        if (row >= 0)
          gpu_wants_add_row (&own, row);
      }

  /* No load is worth a look at every process. */
  own.flags = GPU_READINGS_BASIC | GPU_READINGS_HEALTH
              | (gpu_rules_need_facts (card) ? GPU_READINGS_FACTS : 0);
  gpu_wants_add (wants, &own);
}

void
gpu_rules_apply (const GpuEvidence *self, GPtrArray *findings)
{
  for (guint i = 0; i < G_N_ELEMENTS (rules); i++)
    {
      char *message = rules[i].test (self);

      if (message != NULL)
        gpu_findings_add (findings, self->card, rules[i].code, rules[i].severity, message);
    }
}

char *
gpu_rules_list_unread (const GpuEvidence *self)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new ();

  for (guint i = 0; i < G_N_ELEMENTS (rules); i++)
    for (guint j = 0; j < MAX_NEEDS && rules[i].needs[j] != NULL; j++)
      {
        const char *name = rules[i].needs[j];

        if ((has_failed (self, name)
             || (is_forbidden (self, name) && !g_strv_contains (privileged, name)))
            && !g_ptr_array_find_with_equal_func (names, name, g_str_equal, NULL))
          g_ptr_array_add (names, (gpointer) name);
      }

  g_ptr_array_add (names, NULL);
  return names->len > 1 ? g_strjoinv (", ", (GStrv) names->pdata) : NULL;
}
