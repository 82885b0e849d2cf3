#pragma once

#include "gpu-reading-private.h"

/* Turns counters into power and loads. It remembers the counters that it was last given, so each
 * user has one of its own, and each rate covers the time since that user's last reading. */
typedef struct _GpuRates GpuRates;

GpuRates *gpu_rates_new (void);
void gpu_rates_free (GpuRates *self);

/* Fills in those of the card's and the processes' rows that the driver has not given ready made. */
void gpu_rates_apply (GpuRates *self, GpuReading *reading);
