#pragma once

#include "probe/pipe/gpu-pipe-private.h"

/* A station is the thread, in a worker, that serves all monitors of one card. It holds their pipes,
 * reads once for all whose time has come, and gives each its share. Around that work it has a timer
 * armed, on which its guard in the supervisor sleeps. So a tick wakes the station and the caller,
 * and the supervisor only if it hangs.
 *
 * It owns the driver's handle, the event set, the earlier samples and the sleep policy. On its pipe
 * each monitor keeps one standing question: what it wants, and how often. */

/* When that timer fires. Only from then on does the work cost the supervisor anything. */
#define STATION_SLOW (500 * G_TIME_SPAN_MILLISECOND)

/* With 0, disarms it. Either way it is no longer readable. */
void station_set_timer (int timer, gint64 delay);

/* The guard sends the target, and then hands over the timer and each monitor's pipe. This returns
 * when the guard closes its pipe. */
void station_run (GpuPipe *guard);
