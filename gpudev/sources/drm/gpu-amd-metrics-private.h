#pragma once

#include <glib.h>

#include "record/gpu-record-private.h"

/* The bytes of amdgpu's gpu_metrics file, whose versions are in the kernel's kgd_pp_interface.h. */
typedef struct
{
  const guint8 *bytes;
  gsize size;
} GpuAmdMetrics;

/* Each returns FALSE where the table is cut short, is of an unknown version, or does not tell. */

/* @hotspot_limit is the temperature at which the hotspot holds the clocks down, or NaN. */
gboolean gpu_amd_metrics_find_throttling (const GpuAmdMetrics *self, double hotspot_limit,
                                          GpuThrottleReasons *reasons);
gboolean gpu_amd_metrics_find_energy (const GpuAmdMetrics *self, guint model, double *joules);
