#pragma once

#include <sys/types.h>

#include "cards/gpu-card-private.h"
#include "probe/client/gpu-channel-private.h"
#include "sources/gpu-rates-private.h"
#include "util/gpu-listing-private.h"

/* What a started monitor runs in its main context. */
typedef struct _GpuTicker GpuTicker;

struct _GpuMonitor
{
  GpuRecordObject parent_instance;
  GpuCard *card;
  double interval;
  GpuReadings readings;
  GStrv fields;  /* or NULL */
  guint changes; /* counts those of the last two */

  GpuTicker *ticker;   /* NULL unless it is started */
  GpuChannel *channel; /* from the last sample, which keeps the driver open for the next */
  guint stops;         /* counts the calls of stop(), which a signal handler may make */

  /* Where the ticker runs. Under the lock, for a thread that drops the last reference. */
  GMainContext *context;
  pid_t process;
  gboolean abandoned; /* that has happened */

  GpuRates *rates;
  gint64 reading_time; /* when the reading that it shows was begun */
  gint64 events_time;  /* up to when it has told of events, or 0 */
  gboolean applying;
  GpuListing *processes; /* the record's */
  GArray *keys;          /* of the processes, in their order */
};

extern guint gpu_monitor_sampled_signal, gpu_monitor_event_signal;

/* Shows the reading, unless the monitor has a newer one, and emits the signals. */
void gpu_monitor_apply (GpuMonitor *self, GpuReading *reading);

/* Has the monitor ask for its new readings from now on. */
void gpu_monitor_reconnect (GpuMonitor *self);

/* Adds the names of the readings that findings come from. */
void gpu_findings_add_fields (GStrvBuilder *names);

/* Has a started monitor follow its new interval. */
void gpu_monitor_reschedule (GpuMonitor *self);

/* Stops the monitor from whichever thread drops it. Returns FALSE where the monitor's main context
 * is busy in another thread: that then has a reference, and drops it when it has stopped it. */
gboolean gpu_monitor_stop_from_any_thread (GpuMonitor *self);
