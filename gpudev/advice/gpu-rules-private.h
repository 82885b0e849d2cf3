#pragma once

#include "gpu-evidence-private.h"
#include "gpu-findings-private.h"
#include "sources/gpu-wants-private.h"

/* Whether the rules need the facts of the card, which may be NULL. */
gboolean gpu_rules_need_facts (GpuCard *card);

/* Adds what the rules need of the card, which may be NULL. */
void gpu_rules_add_wants (GpuCard *card, GpuWants *wants);

void gpu_rules_apply (const GpuEvidence *evidence, GPtrArray *findings);

/* The names of what the rules need and the driver did not give, with commas; or NULL. */
char *gpu_rules_list_unread (const GpuEvidence *evidence);

/* Whether the reading failed through gpudev's own trouble, or for want of the vendor's library. */
gboolean gpu_rules_could_not_look (const GpuEvidence *evidence);
