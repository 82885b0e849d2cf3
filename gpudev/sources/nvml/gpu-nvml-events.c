/* NVML queues a card's events in a set, and each tick empties that. */

#include "gpu-nvml-private.h"

/* A storm of events must not hold a tick up. The rest wait for the next. */
#define MAX_EVENTS_A_TICK 64

static const struct
{
  guint xid;
  const char *meaning;
} xids[] = {
  { 8, "The GPU stopped processing" },
  { 13, "A program's work raised an exception, most often by a bad access" },
  { 31, "A program touched GPU memory that is not mapped" },
  { 32, "A stream of commands was corrupt, which points to the PCI Express link" },
  { 38, "The driver's firmware failed" },
  { 43, "A program's work was stopped after a fault of its own" },
  { 45, "A program's work was ended, because it was killed or after another error" },
  { 48, "A memory error could not be corrected; the card needs a reset" },
  { 54, "An auxiliary power cable is not connected" },
  { 61, "A microcontroller of the GPU hit a breakpoint" },
  { 62, "A microcontroller of the GPU halted" },
  { 63, "A bad part of memory was noted, to be taken out of use" },
  { 64, "A bad part of memory could not be taken out of use" },
  { 68, "The video decoder raised an exception" },
  { 69, "The graphics engine was given a bad command" },
  { 74, "An NVLink had an error" },
  { 79, "The GPU has fallen off the bus" },
  { 92, "Memory errors are being corrected at a high rate" },
  { 94, "A memory error could not be corrected, and ended one program" },
  { 95, "A memory error could not be corrected or contained; the card needs a reset" },
  { 109, "A switch between programs timed out" },
  { 119, "The GPU's system processor did not answer in time" },
  { 120, "The GPU's system processor had an error" },
  { 140, "A memory error could not be recovered from; the card needs a reset" },
  { 154, "The driver has changed its advice on recovery" },
};

/* The set stays as it is otherwise, so a change of what is wanted loses nothing. */
static void
subscribe (GpuNvmlCard *self, GpuReadings flags)
{
  unsigned long long types = 0, supported = 0;

  self->event_flags |= flags;
  if (self->event_flags & GPU_READINGS_EVENTS)
    types |= GPU_NVML_EVENT_XidCriticalError | GPU_NVML_EVENT_DoubleBitEccError
             | GPU_NVML_EVENT_GpuRecoveryAction;
  if (self->event_flags & GPU_READINGS_CLOCK_EVENTS)
    types |= GPU_NVML_EVENT_Clock;

  GPU_NVML_ASK (self, GetSupportedEventTypes, &supported);
  types &= supported & ~self->event_types;
  if (types != 0
      && (self->event_set != NULL
          || GPU_NVML_CALL (self->nvml, EventSetCreate, &self->event_set) == GPU_NVML_SUCCESS)
      && GPU_NVML_ASK (self, RegisterEvents, types, self->event_set) == GPU_NVML_SUCCESS)
    self->event_types |= types;
}

static void
add_xid (GpuReading *reading, guint xid)
{
  const char *meaning = "NVIDIA's catalogue of Xids tells what it means";
  g_autofree char *message = NULL;

  for (guint i = 0; i < G_N_ELEMENTS (xids); i++)
    if (xids[i].xid == xid)
      meaning = xids[i].meaning;

  message = g_strdup_printf ("Xid %u: %s.", xid, meaning);
  gpu_record_set_uint (gpu_reading_add_event (reading, GPU_EVENT_KIND_XID, message),
                       GPU_EVENT_ROW_XID, xid);
}

/* The event tells only that the advice has changed, which may be to none. */
static gboolean
needs_recovery (const GpuNvmlCard *self)
{
  GpuNvmlFieldValue action = { .field = GPU_NVML_FI_DEV_GET_GPU_RECOVERY_ACTION };

  return GPU_NVML_ASK (self, GetFieldValues, 1, &action) != GPU_NVML_SUCCESS
         || gpu_nvml_get_field (&action) != GPU_RECOVERY_ACTION_NONE;
}

static void
add_event (const GpuNvmlCard *self, GpuReading *reading, const GpuNvmlEvent *event)
{
  if (event->type == GPU_NVML_EVENT_XidCriticalError)
    add_xid (reading, event->data);
  else if (event->type == GPU_NVML_EVENT_DoubleBitEccError)
    gpu_reading_add_event (reading, GPU_EVENT_KIND_ECC_ERROR,
                           "A memory error could not be corrected.");
  else if (event->type == GPU_NVML_EVENT_GpuRecoveryAction && needs_recovery (self))
    gpu_reading_add_event (
        reading, GPU_EVENT_KIND_RESET,
        "The driver asks for the card to be recovered; its recovery-action tells how.");
  else if (event->type == GPU_NVML_EVENT_Clock)
    gpu_reading_add_event (reading, GPU_EVENT_KIND_CLOCK_CHANGE, "The clocks changed.");
}

void
gpu_nvml_events_read (GpuNvmlCard *self, GpuReading *reading)
{
  GpuReadings added = reading->wants.flags & GPU_READINGS_ANY_EVENTS & ~self->event_flags;
  GpuNvmlEvent event = { 0 };

  if (added != 0)
    subscribe (self, added);

  for (guint i = 0;
       self->event_types != 0 && i < MAX_EVENTS_A_TICK
       && GPU_NVML_CALL (self->nvml, EventSetWait, self->event_set, &event, 0) == GPU_NVML_SUCCESS;
       i++)
    add_event (self, reading, &event);
}
