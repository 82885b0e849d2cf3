#pragma once

#include <glib.h>

/* Finds what a mistyped word most likely meant. It starts with the word alone. */
typedef struct
{
  const char *word;
  char *best;
  guint edits;
} GpuNearest;

/* If the candidate is near, and the nearest, the answer is suggested; with NULL, the candidate. */
void gpu_nearest_offer (GpuNearest *self, const char *candidate, const char *answer);

/* Ends the search with the message “There is no @what…”, which is safe to print. */
char *gpu_nearest_finish (GpuNearest *self, const char *what);
