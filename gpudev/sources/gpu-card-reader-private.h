#pragma once

#include "gpu-reading-private.h"

/* Takes a card's readings from the source that suits its driver, without waking the card or
 * keeping it awake. For one thread at a time. */
typedef struct _GpuCardReader GpuCardReader;

GpuCardReader *gpu_card_reader_new (GpuCard *card);
void gpu_card_reader_free (GpuCardReader *self);
GpuReading *gpu_card_reader_read (GpuCardReader *self);
