#include "gpu-wants-private.h"

static_assert (GPU_MONITOR_ROW_PROCESSES_COMPLETE < 8 * G_SIZEOF_MEMBER (GpuWants, rows));

GpuWants
gpu_wants_from_flags (GpuReadings flags)
{
  GpuWants self = {};

  for (guint row = 0; row < gpu_monitor_table.n_rows; row++)
    if (gpu_monitor_table.rows[row].readings & flags)
      gpu_wants_add_row (&self, row);

  /* With `basic` alone, a load is not worth a look at every process. */
  self.flags = flags;
  return self;
}

void
gpu_wants_add_row (GpuWants *self, guint row)
{
  self->rows[row / 64] |= (guint64) 1 << row % 64;
  self->flags |= gpu_monitor_table.rows[row].readings;
}

void
gpu_wants_add (GpuWants *self, const GpuWants *other)
{
  for (guint i = 0; i < G_N_ELEMENTS (self->rows); i++)
    self->rows[i] |= other->rows[i];
  self->flags |= other->flags;
  self->keeps_awake |= other->keeps_awake;
  self->patient |= other->patient;
}

gboolean
gpu_wants_rows (const GpuWants *self, guint first, guint last)
{
  for (guint row = first; row <= last; row++)
    if (gpu_wants_row (self, row))
      return TRUE;
  return FALSE;
}
