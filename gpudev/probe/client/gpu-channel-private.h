#pragma once

#include "sources/gpu-reading-private.h"
#include "util/gpu-interrupt-private.h"

/* One user's way to the readings of one card: it asks, and is answered. Each failure comes as a
 * reading, and the next question starts the probe again. For one thread at a time. */
typedef struct _GpuChannel GpuChannel;

/* Takes the target, and fills in its timeout. Nothing is started yet. */
GpuChannel *gpu_channel_new (GpuRecord *target);
/* Takes the reading, and gives it as the answer to each question. With NULL, returns NULL. */
GpuChannel *gpu_channel_new_replay (GpuReading *reading);
void gpu_channel_free (GpuChannel *self);

/* Asks for a reading that is begun no earlier than @due. This replaces the question before. */
void gpu_channel_ask (GpuChannel *self, gint64 due);

/* Returns the answer, or fills in @wait and returns NULL. It never blocks. */
GpuReading *gpu_channel_receive (GpuChannel *self, GpuWait *wait);

/* What to wait for, after a question, before there is any point in the call above. */
GpuWait gpu_channel_get_wait (const GpuChannel *self);
