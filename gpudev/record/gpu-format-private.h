#pragma once

#include "gpu-record-private.h"

typedef enum
{
  GPU_STYLE_BARE,     /* exact, for scripts */
  GPU_STYLE_READABLE, /* rounded and with its unit, for people */
} GpuStyle;

/* Spells a value that is present as one line that is safe in a terminal. */
void gpu_format_append_cell (GString *out, const GpuRecord *record, guint index, GpuStyle style);
char *gpu_format_cell (const GpuRecord *record, guint index, GpuStyle style);
