#pragma once

#include "gpu-rates-private.h"

/* Makes one monitor's share of a reading that was taken for several: what it would have got if it
 * had asked alone, with the rates since its own last reading. */
void gpu_share_reading (GpuReading *reading, const GpuWants *wants, GpuRates *rates);
