#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Not getrusage(), whose figure is inherited from the process that started this one. */
static inline long
peak_memory_kib (void)
{
  FILE *status = fopen ("/proc/self/status", "re");
  char line[256];
  long peak = 0;

  while (fgets (line, sizeof line, status) != NULL)
    if (strncmp (line, "VmHWM:", 6) == 0)
      peak = strtol (line + 6, NULL, 10);
  fclose (status);
  return peak;
}
