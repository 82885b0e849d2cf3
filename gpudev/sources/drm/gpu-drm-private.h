#pragma once

#include "sources/gpu-source-private.h"

/* Adds the processes that hold the card's nodes, and their counters. @walk_serial numbers the walk
 * of /proc that the last call used. */
void gpu_drm_read_clients (const GpuFoundCard *card, guint *walk_serial, GpuReading *reading);
