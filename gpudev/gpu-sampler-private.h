#pragma once

#include "sources/gpu-reading-private.h"

/* What all monitors of one card share: one reader and, while any of them runs, one thread. Each
 * card has its own, so one that is stuck holds up no other. */
typedef struct _GpuSampler GpuSampler;

typedef void (*GpuReadingFunc) (GpuReading *reading, gpointer data);

GpuSampler *gpu_sampler_acquire (GpuCard *card);

/* Destroys the subscription, which may be NULL. The last user lets the driver go: in the sampler's
 * thread if there is one, so that the caller does not wait for it. */
void gpu_sampler_release (GpuSampler *self, GSource *subscription);

/* Reads in the calling thread. This outdates what the subscription, if any, has waiting. */
GpuReading *gpu_sampler_read (GpuSampler *self, GSource *subscription);

/* Calls @func in the thread-default main context: soon, then at each interval. */
GSource *gpu_sampler_subscribe (GpuSampler *self, gint64 interval_us, GpuReadingFunc func,
                                gpointer data);
void gpu_sampler_set_interval (GpuSampler *self, GSource *subscription, gint64 interval_us);
