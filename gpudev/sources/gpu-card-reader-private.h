#pragma once

#include "gpu-source-private.h"

/* Takes one card's readings from its sources, without waking the card or keeping it awake. It
 * follows the card as that is unplugged, comes back or changes its driver. For one thread. */
typedef struct _GpuCardReader GpuCardReader;

/* Called before the sources are opened or asked for facts, which may take long, and after. */
typedef void (*GpuStartFunc) (gboolean starting, gpointer data);

/* The target outlives the reader. */
GpuCardReader *gpu_card_reader_new (const GpuRecord *target, GpuStartFunc on_start, gpointer data);
void gpu_card_reader_free (GpuCardReader *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GpuCardReader, gpu_card_reader_free)

/* Returns NULL, and sets @library, if the card needs another library than the target's. */
GpuReading *gpu_card_reader_read (GpuCardReader *self, const GpuWants *wants, const char **library);
