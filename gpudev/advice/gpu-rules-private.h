#pragma once

#include "attributes/gpu-attributes-private.h"
#include "sources/gpu-wants-private.h"

/* Adds the readings that findings come from. */
void gpu_rules_add_wants (GpuWants *wants);

/* The GpuFindings that a monitor's record shows, faults first. @card may be NULL. */
GPtrArray *gpu_rules_apply (GpuCard *card, const GpuRecord *reading);
