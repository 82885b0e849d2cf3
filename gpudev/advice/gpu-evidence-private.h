#pragma once

#include "attributes/gpu-attributes-private.h"

/* All that a verdict rests on. It is what a snapshot holds, so that gives the same verdict. The
 * records are copies, which no other thread changes. */
typedef struct
{
  GpuCard *card;
  GpuRecord *facts;
  GpuRecord *reading;
  GpuProblem *problem; /* the reading's, or NULL */
} GpuEvidence;
