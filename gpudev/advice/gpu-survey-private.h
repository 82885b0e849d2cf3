#pragma once

#include "attributes/gpu-attributes-private.h"

/* Samples the monitors side by side, and meanwhile scans @cards, unless that is NULL. Fails only
 * if the wait is interrupted. */
gboolean gpu_survey (const GPtrArray *monitors, GpuCardList *cards, GError **error);
