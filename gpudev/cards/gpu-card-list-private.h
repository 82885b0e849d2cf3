#pragma once

#include "gpu-card-list.h"

/* An empty list that never looks at this machine. gpu_listing_set_items() fills it. */
GpuCardList *gpu_card_list_new_bare (void);

/* The default list, without choosing the main context in which it follows hotplug. */
GpuCardList *gpu_card_list_get_unwatched (void);

/* The other cards of the card's machine: this one, or its snapshot's. */
GPtrArray *gpu_card_list_list_siblings (GpuCard *card);

/* Fills a snapshot's list. */
void gpu_card_list_set_replayed (GpuCardList *self, GPtrArray *cards);
