#pragma once

#include "gpu-tables-private.h"

/* What is to be read of a card. Zeros want no more than its state. */
typedef struct
{
  guint64 rows[2];     /* a bit for each of a monitor's */
  guint32 flags;       /* GpuReadings: those that the rows name, and those that have no rows */
  guint16 keeps_awake; /* whether the card is to get no rest */
  guint16 patient;     /* whether a read may take as long as a driver's start */
} GpuWants;

#define GPU_READINGS_ANY_EVENTS (GPU_READINGS_EVENTS | GPU_READINGS_CLOCK_EVENTS)
#define GPU_READINGS_ANY_FACTS (GPU_READINGS_FACTS | GPU_READINGS_INSTANCES)
#define GPU_READINGS_WITHOUT_ROWS \
  (GPU_READINGS_ANY_EVENTS | GPU_READINGS_COMMANDS | GPU_READINGS_ANY_FACTS)

/* Each row that names one of the flags. */
GpuWants gpu_wants_from_flags (GpuReadings flags);

/* The row, and whatever it takes to get it. */
void gpu_wants_add_row (GpuWants *self, guint row);

void gpu_wants_add (GpuWants *self, const GpuWants *other);

static inline gboolean
gpu_wants_row (const GpuWants *self, guint row)
{
  return (self->rows[row / 64] >> row % 64 & 1) != 0;
}

/* Whether any row from @first to @last is wanted. */
gboolean gpu_wants_rows (const GpuWants *self, guint first, guint last);
