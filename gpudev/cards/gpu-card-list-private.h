#pragma once

#include "gpu-card-list.h"

/* An empty list that never looks at this machine. gpu_listing_set_items() fills it. */
GpuCardList *gpu_card_list_new_bare (void);

/* The default list, without choosing the main context in which it follows hotplug. */
GpuCardList *gpu_card_list_get_unwatched (void);
