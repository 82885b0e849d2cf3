/* Preloaded, this gives the file "kmsg" of a made-up machine in place of the kernel's log. umockdev
 * opens no device without a daemon. */

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int
open64 (const char *path, int flags, ...)
{
  int (*next) (const char *path, int flags, ...) = dlsym (RTLD_NEXT, "open64");
  char log[PATH_MAX];
  va_list arguments;
  mode_t mode;

  va_start (arguments, flags);
  mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE ? va_arg (arguments, mode_t) : 0;
  va_end (arguments);

  if (strcmp (path, "/dev/kmsg") != 0 || getenv ("UMOCKDEV_DIR") == NULL)
    return next (path, flags, mode);

  snprintf (log, sizeof log, "%s/kmsg", getenv ("UMOCKDEV_DIR"));
  return next (log, flags, mode);
}
