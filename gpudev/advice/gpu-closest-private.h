#pragma once

#include "cards/gpu-card-private.h"

typedef struct
{
  GpuCard *card; /* may be NULL */
  double merit;  /* more is better, and decides between sets that are equally close */
  gboolean chosen;
} GpuContender;

/* Marks as chosen the @n, of at least as many, that are closest together. */
void gpu_choose_closest (GpuContender *contenders, guint count, guint n);
