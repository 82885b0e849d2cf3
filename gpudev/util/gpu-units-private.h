#pragma once

#include <glib.h>

typedef struct
{
  const char *name;
  const char *quantity; /* units of one quantity convert into each other */
  double size;
} GpuUnit;

/* One that is not listed converts into no other. */
GpuUnit gpu_units_find (const char *name);

/* Reads a number with an optional unit, such as "40GiB", as a number of @unit, which is a row's and
 * may be NULL. Returns NULL, or else what is wrong with the text. */
char *gpu_units_parse (const char *text, const char *unit, double *number);
