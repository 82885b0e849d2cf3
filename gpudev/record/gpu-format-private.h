#pragma once

#include "gpu-record-private.h"

typedef enum
{
  GPU_STYLE_BARE,     /* exact, for scripts */
  GPU_STYLE_READABLE, /* rounded and with its unit, for people */
} GpuStyle;

/* Spells a value that is present as one line that is safe in a terminal. */
void gpu_format_append_value (GString *out, const GpuRow *row, GpuValue value, GpuStyle style);
char *gpu_format_value (const GpuRow *row, GpuValue value, GpuStyle style);
