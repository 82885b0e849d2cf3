#pragma once

#include "devices/gpu-registry.h"
#include "probe/client/gpu-channel-private.h"

/* For a caller that will scan these APIs and then read their cards. If they have had no scan, the
 * probe starts the cards' management library now, so that the two starts overlap. Nobody waits for
 * it, and it stays open until the result, which may be NULL, is freed. */
GpuChannel *gpu_head_start_new (GpuRegistry *registry, GpuApi apis);
