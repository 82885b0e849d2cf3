/* What a monitor's last reading shows to be wrong with its card. */

#include "gpu-rules-private.h"

#include <string.h>

#include "util/gpu-sysfs-private.h"

#define ROW(name) GPU_MONITOR_ROW_##name

#define RESET_REMEDY "Let its jobs finish, and reset the card or reboot."

typedef struct
{
  GpuCard *card;
  const GpuRecord *reading;
  GPtrArray *findings;
} Check;

void
gpu_rules_add_wants (GpuWants *wants)
{
  static const guint rows[] = {
    ROW (STATE),
    ROW (PROBLEM),
    ROW (RECOVERY_ACTION),
    ROW (REMAP_FAILED),
    ROW (REMAP_PENDING),
    ROW (ECC_UNCORRECTED_ERRORS),
    ROW (THROTTLE_REASONS),
    ROW (TEMPERATURE),
  };

  for (guint i = 0; i < G_N_ELEMENTS (rows); i++)
    gpu_wants_add_row (wants, rows[i]);
}

G_GNUC_PRINTF (3, 4)
static void
add_finding (Check *self, GpuFindingCode code, const char *format, ...)
{
  GpuRecord *record = gpu_record_new (&gpu_finding_table);
  gboolean works = code == GPU_FINDING_CODE_REMAP_PENDING || code == GPU_FINDING_CODE_NARROW_LINK;
  va_list arguments;

  gpu_record_take (record, GPU_FINDING_ROW_CARD, g_strdup (gpu_card_get_id (self->card)));
  gpu_record_set_uint (record, GPU_FINDING_ROW_CODE, code);
  gpu_record_set_uint (record, GPU_FINDING_ROW_SEVERITY,
                       works ? GPU_SEVERITY_WARNING : GPU_SEVERITY_FAULT);
  va_start (arguments, format);
  gpu_record_take (record, GPU_FINDING_ROW_MESSAGE, g_strdup_vprintf (format, arguments));
  va_end (arguments);
  g_ptr_array_add (self->findings, gpu_record_object_new (record));
}

/* A process that was not given the card, or its library, learns nothing of the card's health. */
static gboolean
is_out_of_reach (GpuProblem *problem)
{
  return gpu_problem_get_code (problem) == GPU_PROBLEM_CODE_NO_DEVICE
         || gpu_problem_get_code (problem) == GPU_PROBLEM_CODE_NOT_INSTALLED;
}

static void
check_driver (Check *self, GpuMonitorState state)
{
  g_auto (GpuHeldCell) held = gpu_record_hold (self->reading, ROW (PROBLEM));
  GpuProblem *problem = held.cell.state == GPU_CELL_PRESENT ? held.cell.value.p : NULL;
  const char *message = problem != NULL ? gpu_problem_get_message (problem) : NULL;

  if (problem != NULL && is_out_of_reach (problem))
    return;

  if (state == GPU_MONITOR_STATE_LOST)
    add_finding (self, GPU_FINDING_CODE_LOST, "The card has stopped answering. %s",
                 message ?: "The kernel no longer lists it. Look in the kernel's log.");
  else if (state == GPU_MONITOR_STATE_UNSUPPORTED && message != NULL)
    add_finding (self, GPU_FINDING_CODE_UNUSABLE,
                 "The kernel has the card, and its driver does not work. %s", message);
}

static void
check_recovery (Check *self)
{
  GpuRecoveryAction action = gpu_record_get_uint (self->reading, ROW (RECOVERY_ACTION));

  if (action == GPU_RECOVERY_ACTION_REBOOT)
    add_finding (self, GPU_FINDING_CODE_NEEDS_RESET,
                 "The driver asks for a reboot. Let the machine's jobs finish, and reboot it.");
  else if (action == GPU_RECOVERY_ACTION_DRAIN_PEERS)
    add_finding (self, GPU_FINDING_CODE_NEEDS_RESET,
                 "The driver asks for an end to the traffic between this card and others. "
                 "End those jobs, and check again.");
  else if (action != GPU_RECOVERY_ACTION_NONE)
    add_finding (self, GPU_FINDING_CODE_NEEDS_RESET, "The driver asks for a reset. " RESET_REMEDY);
}

static void
check_memory (Check *self)
{
  guint64 errors = gpu_record_get_uint (self->reading, ROW (ECC_UNCORRECTED_ERRORS));

  if (gpu_record_get_uint (self->reading, ROW (REMAP_FAILED)))
    add_finding (self, GPU_FINDING_CODE_REMAP_FAILED,
                 "A bad row of memory could not be taken out of use. Have the card replaced.");
  if (errors > 0)
    add_finding (self, GPU_FINDING_CODE_ECC_ERRORS,
                 "%" G_GUINT64_FORMAT " memory error%s could not be corrected since the driver "
                 "loaded. " RESET_REMEDY " If more follow, have it replaced.",
                 errors, errors == 1 ? "" : "s");
  if (gpu_record_get_uint (self->reading, ROW (REMAP_PENDING)))
    add_finding (self, GPU_FINDING_CODE_REMAP_PENDING,
                 "A bad row of memory waits to be taken out of use. " RESET_REMEDY);
}

static void
check_slowdown (Check *self)
{
  GpuThrottleReasons reasons = gpu_record_get_uint (self->reading, ROW (THROTTLE_REASONS));
  double temperature = gpu_record_get_double (self->reading, ROW (TEMPERATURE));
  g_autofree char *at = isnan (temperature) ? NULL : g_strdup_printf (", at %.0f °C", temperature);

  if (reasons & GPU_THROTTLE_REASONS_HARDWARE_THERMAL)
    add_finding (self, GPU_FINDING_CODE_OVERHEATED,
                 "The hardware slows itself down because it is too hot%s. Check its cooling.",
                 at ?: "");
  if (reasons & GPU_THROTTLE_REASONS_POWER_BRAKE)
    add_finding (self, GPU_FINDING_CODE_POWER_BRAKE,
                 "The hardware slows itself down because the power supply asks for it. "
                 "Check the power supplies and the card's cables.");
}

/* amdgpu's power management does that to a Radeon. */
static gboolean
drops_lanes_when_idle (GpuCard *card)
{
  return gpu_card_get_vendor_id (card) == GPU_VENDOR_AMD
         && strstr (gpu_card_get_name (card) ?: "", "Instinct") == NULL;
}

static void
check_link (Check *self)
{
  const GpuRecord *card = gpu_record_of (self->card);
  guint lanes = gpu_record_get_uint (card, GPU_CARD_ROW_LINK_WIDTH);
  guint possible = gpu_record_get_uint (card, GPU_CARD_ROW_MAX_LINK_WIDTH);
  guint slot = gpu_record_get_uint (card, GPU_CARD_ROW_SLOT_LINK_WIDTH);

  if (slot > 0)
    possible = MIN (possible, slot);
  if (lanes > 0 && lanes < possible && !drops_lanes_when_idle (self->card))
    add_finding (self, GPU_FINDING_CODE_NARROW_LINK,
                 "The PCI Express link is x%u, and %s do x%u. Reseat the card, and check its riser "
                 "and whether the slot shares its lanes.",
                 lanes, slot > 0 ? "the card and its slot can both" : "the card can", possible);
}

static int
compare_codes (gconstpointer a, gconstpointer b)
{
  return (int) gpu_finding_get_code (*(GpuFinding *const *) a)
         - (int) gpu_finding_get_code (*(GpuFinding *const *) b);
}

GPtrArray *
gpu_rules_apply (GpuCard *card, const GpuRecord *reading)
{
  GpuMonitorState state = gpu_record_get_enum (reading, ROW (STATE));
  Check check = { card, reading, g_ptr_array_new_with_free_func (g_object_unref) };
  if (check.card == NULL || gpu_card_get_kind (check.card) == GPU_CARD_KIND_DISPLAY_ONLY)
    return check.findings;

  check_recovery (&check);
  if (check.findings->len == 0)
    check_driver (&check, state);
  if (state == GPU_MONITOR_STATE_ACTIVE)
    {
      check_memory (&check);
      check_slowdown (&check);
      check_link (&check);
    }
  g_ptr_array_sort (check.findings, compare_codes);
  return check.findings;
}
