#pragma once

#include "pool.h"
#include "record/gpu-record-private.h"

/* A card's guard, in the supervisor, starts its station and hands it the monitors. If the station
 * crashes or hangs, the guard closes their pipes. They then come back, and are told why, until it
 * is time to try again. That is in a worker of its own, after a delay that doubles from 0.25 s to
 * 16 s. */
typedef struct _Guard Guard;

/* Takes the target. */
Guard *guard_new (GpuRecord *target, Pool *pool, Loop *loop);
void guard_free (Guard *self);

const GpuRecord *guard_get_target (const Guard *self);

/* Takes the monitor's pipe. */
void guard_admit (Guard *self, GpuPipe *client);

/* Before and after each wait of the loop. The second returns whether it is timing a slow read. */
void guard_watch (Guard *self);
gboolean guard_attend (Guard *self);
