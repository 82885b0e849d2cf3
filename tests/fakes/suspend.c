/* Preloaded, it makes the machine seem to have been suspended for the seconds that the file
 * $FAKE_SUSPENDED holds: they count on the clock since the boot, and not on the monotonic one. */

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static long
read_seconds (void)
{
  const char *path = getenv ("FAKE_SUSPENDED");
  FILE *file = path != NULL ? fopen (path, "re") : NULL;
  char line[32] = "";

  if (file == NULL)
    return 0;
  if (fgets (line, sizeof line, file) == NULL)
    line[0] = '\0';
  fclose (file);
  return strtol (line, NULL, 10);
}

int
clock_gettime (clockid_t clock, struct timespec *time)
{
  typeof (clock_gettime) *real = dlsym (RTLD_NEXT, "clock_gettime");
  int result = real (clock, time);

  if (clock == CLOCK_BOOTTIME)
    time->tv_sec += read_seconds ();
  return result;
}
