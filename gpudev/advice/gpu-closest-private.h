#pragma once

#include "cards/gpu-card-private.h"

typedef struct
{
  GpuCard *card;   /* may be NULL */
  guint64 penalty; /* a set with less in all is better, however far apart */
  double merit;    /* more is better, and decides between sets that are equally close */
  gboolean chosen;
} GpuContender;

/* Marks as chosen the @n, of at least as many, that have least penalty and are closest together. */
void gpu_choose_closest (GpuContender *contenders, guint count, guint n);
