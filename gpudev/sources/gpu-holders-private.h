#pragma once

#include "gpu-reading-private.h"
#include "sources/pci/gpu-found-card-private.h"

/* The descriptors of a card's nodes that processes held at one moment. Finding them touches neither
 * the card nor any fdinfo. gpudev's own probes are not among them. */
typedef struct _GpuHolders GpuHolders;

GpuHolders *gpu_holders_new (const GpuFoundCard *card);
void gpu_holders_free (GpuHolders *self);

/* Whether a descriptor has been opened since. */
gboolean gpu_holders_have_grown (GpuHolders *self, const GpuFoundCard *card);

/* Adds the processes that held the card at the last look, with no counters. */
void gpu_holders_list (const GpuHolders *self, const GpuFoundCard *card, GpuReading *reading);
