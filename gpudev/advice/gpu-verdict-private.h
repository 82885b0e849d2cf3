#pragma once

#include "gpu-findings-private.h"

/* Adds the card's findings to an empty array, from a monitor's record. @card may be NULL. For a
 * card that is skipped, @skip is set to a new object, unless it is NULL. */
GpuVerdict gpu_verdict_reach (GpuCard *card, const GpuRecord *reading, GPtrArray *findings,
                              GpuSkip **skip);
