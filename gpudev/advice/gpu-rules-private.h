#pragma once

#include "gpu-findings-private.h"
#include "sources/gpu-wants-private.h"

/* All that a verdict rests on. It is what a snapshot holds, so that gives the same verdict. The
 * records are copies, which no other thread changes. */
typedef struct
{
  GpuCard *card;
  GpuRecord *facts;
  GpuRecord *reading;
  GpuProblem *problem; /* the reading's, or NULL */
} GpuEvidence;

/* Adds what the rules need of the card, which may be NULL. */
void gpu_rules_add_wants (GpuCard *card, GpuWants *wants);

void gpu_rules_apply (const GpuEvidence *evidence, GPtrArray *findings);

/* The names of what the rules need and the driver did not give, with commas; or NULL. */
char *gpu_rules_list_unread (const GpuEvidence *evidence);

/* Whether the reading failed through gpudev's own trouble, or for want of the vendor's library. */
gboolean gpu_rules_could_not_look (const GpuEvidence *evidence);
