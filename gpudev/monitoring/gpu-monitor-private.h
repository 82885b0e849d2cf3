#pragma once

#include <sys/types.h>

#include "cards/gpu-card-private.h"
#include "probe/client/gpu-channel-private.h"
#include "util/gpu-job-private.h"
#include "util/gpu-listing-private.h"

/* What a started monitor runs in its main context. */
typedef struct _GpuTicker GpuTicker;

struct _GpuMonitor
{
  GpuRecordObject parent_instance;
  GpuCard *card;
  GpuRecord *target; /* in place of the card's, for a device's own memory; or NULL */
  double interval;
  GpuReadings readings;
  GStrv fields; /* or NULL */
  gboolean allow_sleep;
  gboolean patient;
  GpuWants wants; /* what follows from the last four */
  gboolean has_facts;
  gboolean captures; /* its card is to keep its readings */

  GpuTicker *ticker;   /* NULL unless it is started */
  GpuChannel *channel; /* from the last sample, which keeps the driver open for the next */
  guint stops;         /* counts the calls of stop(), which a signal handler may make */

  /* Where the ticker runs. Under the lock, for a thread that drops the last reference. */
  GMainContext *context;
  pid_t process;
  gboolean abandoned; /* that has happened */

  gint64 reading_time; /* when the reading that it shows was begun */
  gint64 events_time;  /* up to when it has told of events; 0 until it asks */
  gboolean applying;
  GpuListing *processes; /* the record's */
};

/* Those that hold no work back. */
constexpr guint GPU_HARMLESS_THROTTLE_REASONS =
    GPU_THROTTLE_REASONS_IDLE | GPU_THROTTLE_REASONS_DISPLAY_CLOCK;

extern guint gpu_monitor_sampled_signal, gpu_monitor_event_signal;

/* For a question that is asked once, and which a rest would leave unanswered. */
GpuMonitor *gpu_monitor_new_for_once (GpuCard *card, GpuReadings readings);

/* Its memory is the device's own: also where its API does not say whether it is a MIG instance, or
 * @card is NULL. */
GpuMonitor *gpu_monitor_new_for_device (GpuCard *card, const GpuRecord *device);

/* The job has a reference to the monitor. NULL for a monitor that is inert. */
GpuJob *gpu_monitor_start_sample (GpuMonitor *self);

/* Shows the reading, unless the monitor has a newer one, and emits the signals. */
void gpu_monitor_apply (GpuMonitor *self, GpuReading *reading);

/* Tells the station of a change. A started monitor reads @at_once, or else after its interval. */
void gpu_monitor_ask_anew (GpuMonitor *self, gboolean at_once);

/* Stops the monitor from whichever thread drops it. Returns FALSE where the monitor's main context
 * is busy in another thread: that then has a reference, and drops it when it has stopped it. */
gboolean gpu_monitor_stop_from_any_thread (GpuMonitor *self);
