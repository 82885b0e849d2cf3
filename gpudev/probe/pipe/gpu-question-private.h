#pragma once

#include "sources/gpu-wants-private.h"
#include "util/gpu-wait-private.h"

/* What a monitor asks of a station. */
typedef struct
{
  gint64 due; /* the reading is begun no earlier; with GPU_NEVER, this only tells what is wanted */

  /* With 0 it is answered once, with a whole reading. Otherwise it stands, and is answered again in
   * each period, so that a tick wakes the station only once. */
  gint64 period;
  GpuWants wants;
} GpuQuestion;

/* An answer that has waited longer than this, because the caller was paused or busy, is stale. The
 * station then stops reading, and the caller asks again. */
#define GPU_QUESTION_MAX_AGE (100 * G_TIME_SPAN_MILLISECOND)

/* Ticks fall on multiples of the period, so that those of different monitors fall together. */
static inline void
gpu_question_advance (GpuQuestion *self, gint64 last)
{
  gint64 period = self->period;

  self->due = period > 0 ? (last + period / 2) / period * period + period : GPU_NEVER;
}
