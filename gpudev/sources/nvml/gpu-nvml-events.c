/* NVML queues a card's events in a set, and each tick empties that. */

#include "gpu-nvml-private.h"

#include "sources/gpu-xid-private.h"

/* A storm of events must not hold a tick up. The rest wait for the next. */
constexpr int MAX_EVENTS_A_TICK = 64;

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
  g_autofree char *message = g_strdup_printf ("Xid %u: %s.", xid, gpu_xid_get_meaning (xid));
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
  GpuNvmlEvent event = {};

  if (added != 0)
    subscribe (self, added);

  for (guint i = 0;
       self->event_types != 0 && i < MAX_EVENTS_A_TICK
       && GPU_NVML_CALL (self->nvml, EventSetWait, self->event_set, &event, 0) == GPU_NVML_SUCCESS;
       i++)
    add_event (self, reading, &event);
}
