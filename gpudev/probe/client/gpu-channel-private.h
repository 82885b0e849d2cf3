#pragma once

#include "probe/pipe/gpu-question-private.h"
#include "sources/gpu-reading-private.h"

/* One user's way to the readings of one card: it asks, and is answered. Each failure comes as a
 * reading, and the next question starts the probe again. For one thread at a time. */
typedef struct _GpuChannel GpuChannel;

/* Takes the target, and fills in its timeout. Nothing is started yet. */
GpuChannel *gpu_channel_new (GpuRecord *target);

/* Takes the reading, and gives it as the answer to each question. With NULL, returns NULL. */
GpuChannel *gpu_channel_new_replay (GpuReading *reading);
void gpu_channel_free (GpuChannel *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GpuChannel, gpu_channel_free)

/* This replaces the question before. */
void gpu_channel_ask (GpuChannel *self, const GpuQuestion *question);
const GpuQuestion *gpu_channel_get_question (const GpuChannel *self);

/* Returns the answer, or NULL if that has not come. It never blocks. */
GpuReading *gpu_channel_receive (GpuChannel *self);

/* Adds what to wait for before there is any point in the call above. */
void gpu_channel_watch (const GpuChannel *self, GpuWait *wait);
