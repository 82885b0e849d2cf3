#pragma once

#include "gpu-attribute-info.h"
#include "record/gpu-table-private.h"

/* The row of that name in a reading, a card, or else the APIs' devices and platforms. */
const GpuRow *gpu_attribute_info_find_row (GpuApi apis, const char *name, GError **error);
