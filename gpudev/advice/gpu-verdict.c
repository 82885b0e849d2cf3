/* Whether a card is skipped, could not be looked at, or is judged by the rules. */

#include "gpu-verdict-private.h"

#include <string.h>

#include "gpu-rules-private.h"

#define FACT(name) GPU_CARD_ROW_##name
#define ROW(name) GPU_MONITOR_ROW_##name

#define NOT_SKIPPED (-1)

static const char *const skip_messages[] = {
  [GPU_SKIP_REASON_ASLEEP] = "It is asleep.",
  [GPU_SKIP_REASON_PASSED_THROUGH] = "It is kept for a virtual machine.",
  [GPU_SKIP_REASON_NOT_GIVEN] = "It was not given to this container or job.",
  [GPU_SKIP_REASON_DISPLAY_ONLY] = "It only drives a display.",
  [GPU_SKIP_REASON_NO_DRIVER] = "It has no driver.",
};

/* Vendors have variants of vfio-pci, such as nvgrace_gpu_vfio_pci. */
static gboolean
is_passed_through (const char *driver)
{
  return strstr (driver, "vfio") != NULL || g_str_equal (driver, "pci-stub")
         || g_str_equal (driver, "pciback");
}

/* A guest's emulated display has no render node, and no vendor's library that would read it. */
static gboolean
only_drives_display (const GpuEvidence *self, GpuMonitorState state)
{
  GpuCardKind kind = gpu_record_get_enum (self->facts, FACT (KIND));

  return kind == GPU_CARD_KIND_DISPLAY_ONLY
         || (kind == GPU_CARD_KIND_VIRTUAL && !gpu_record_has (self->facts, FACT (RENDER_NODE))
             && (gpu_record_has (self->facts, FACT (PRIMARY_NODE))
                 || (state == GPU_MONITOR_STATE_UNSUPPORTED && self->problem == NULL)));
}

/* A laptop may switch its discrete GPU off by unbinding the driver. */
static gboolean
should_have_driver (const GpuRecord *facts)
{
  return gpu_record_get_enum (facts, FACT (KIND)) == GPU_CARD_KIND_DISCRETE
         && gpu_record_has (facts, FACT (HOST_HAS_BATTERY))
         && !gpu_record_get_uint (facts, FACT (HOST_HAS_BATTERY));
}

static int
find_skip_reason (const GpuEvidence *self, GpuMonitorState state)
{
  const char *driver = gpu_record_get_pointer (self->facts, FACT (KERNEL_DRIVER));

  if (driver != NULL && is_passed_through (driver))
    return GPU_SKIP_REASON_PASSED_THROUGH;
  if (only_drives_display (self, state))
    return GPU_SKIP_REASON_DISPLAY_ONLY;
  if (driver == NULL && state != GPU_MONITOR_STATE_ACTIVE)
    return should_have_driver (self->facts) ? NOT_SKIPPED : GPU_SKIP_REASON_NO_DRIVER;
  if (state == GPU_MONITOR_STATE_SUSPENDED || gpu_record_get_uint (self->reading, ROW (RESTING)))
    return GPU_SKIP_REASON_ASLEEP;
  if (self->problem != NULL && !gpu_problem_get_is_own (self->problem)
      && gpu_problem_get_code (self->problem) == GPU_PROBLEM_CODE_NO_DEVICE)
    return GPU_SKIP_REASON_NOT_GIVEN;
  return NOT_SKIPPED;
}

static GpuSkip *
make_skip (const GpuEvidence *self, GpuSkipReason reason)
{
  GpuRecord *record = gpu_record_new (&gpu_skip_table);

  gpu_record_copy_cell (record, GPU_SKIP_ROW_CARD, self->facts, GPU_ID_ROW);
  gpu_record_set_uint (record, GPU_SKIP_ROW_REASON, reason);
  gpu_record_take (record, GPU_SKIP_ROW_MESSAGE, g_strdup (skip_messages[reason]));
  return gpu_record_object_new (record);
}

static void
add_what_was_not_seen (const GpuEvidence *self, GpuMonitorState state, GPtrArray *findings)
{
  g_autofree char *unread = gpu_rules_list_unread (self);

  if (gpu_rules_could_not_look (self))
    gpu_findings_add_unchecked (findings, self->card, "The card could not be read. %s",
                                gpu_problem_get_message (self->problem) ?: "");
  else if (state == GPU_MONITOR_STATE_UNKNOWN)
    gpu_findings_add_unchecked (findings, self->card, "There is no reading of the card.");
  else if (state != GPU_MONITOR_STATE_ACTIVE)
    gpu_findings_add_unchecked (findings, self->card, "The card's driver offers no readings.");
  else if (unread != NULL)
    gpu_findings_add_unchecked (
        findings, self->card,
        "The driver did not give %s. Try again, as root too, and look in the kernel's log.",
        unread);
}

GpuVerdict
gpu_verdict_reach (GpuCard *card, const GpuRecord *reading, GPtrArray *findings, GpuSkip **skip)
{
  g_autoptr (GpuRecord) facts = card != NULL ? gpu_record_copy (gpu_record_of (card)) : NULL;
  g_autoptr (GpuRecord) values = gpu_record_copy (reading);
  const GpuEvidence evidence = { card, facts, values,
                                 gpu_record_get_pointer (values, ROW (PROBLEM)) };
  GpuMonitorState state = gpu_record_get_enum (values, ROW (STATE));
  int reason;

  if (card == NULL)
    return GPU_VERDICT_UNKNOWN;

  reason = find_skip_reason (&evidence, state);
  if (reason != NOT_SKIPPED && skip != NULL)
    *skip = make_skip (&evidence, reason);
  if (reason != NOT_SKIPPED)
    return GPU_VERDICT_SKIPPED;

  gpu_rules_apply (&evidence, findings);
  if (gpu_findings_get_verdict (findings) != GPU_VERDICT_FAULT)
    add_what_was_not_seen (&evidence, state, findings);
  return gpu_findings_get_verdict (findings);
}
