#pragma once

#include "pool.h"
#include "record/gpu-record-private.h"

/* What all monitors of one card share in the supervisor. It has the card read by a thread in a
 * worker, times each read, speaks for a worker that crashes or hangs, and tries again later. */
typedef struct _Station Station;

/* Takes the target. */
Station *station_new (GpuRecord *target, Pool *pool, Loop *loop);
void station_free (Station *self);

const GpuRecord *station_get_target (const Station *self);
gboolean station_is_reading (const Station *self);

/* Before and after each wait of the loop. */
void station_watch (Station *self);
void station_attend (Station *self);

/* For a question whose time has come. Queues a reading that was begun no earlier than @due on the
 * pipe, and returns TRUE; or else sees to it that there will be one. */
gboolean station_answer (Station *self, gint64 due, GpuPipe *pipe, guint tag);
