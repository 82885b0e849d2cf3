/* Preloaded, this makes the folder in FAKE_WSL stand for /usr/lib/wsl/lib. */

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WSL "/usr/lib/wsl/lib"

[[gnu::visibility ("default")]] void *
dlopen (const char *name, int flags)
{
  void *(*real) (const char *name, int flags) = dlsym (RTLD_NEXT, "dlopen");
  char path[PATH_MAX];

  if (name == NULL || strncmp (name, WSL, strlen (WSL)) != 0)
    return real (name, flags);

  snprintf (path, sizeof path, "%s%s", getenv ("FAKE_WSL"), name + strlen (WSL));
  return real (path, flags);
}
