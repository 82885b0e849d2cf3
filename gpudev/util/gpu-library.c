#include "gpu-library-private.h"

#include <dlfcn.h>
#include <stdlib.h>

gpointer
gpu_library_open_nvidia (const char *soname)
{
  g_autofree char *wsl = g_strconcat ("/usr/lib/wsl/lib/", soname, NULL);
  gpointer library = dlopen (soname, RTLD_LAZY | RTLD_NOLOAD);

  /* Under WSL, a copy from the distribution can't reach the GPU, so Windows' own comes first. */
  if (library == NULL)
    library = dlopen (wsl, RTLD_LAZY);
  if (library == NULL)
    library = dlopen (soname, RTLD_LAZY);
  return library;
}

void
gpu_library_resolve (gpointer library, const GpuSymbol *symbols, gsize n_symbols, gpointer table)
{
  for (gsize i = 0; i < n_symbols; i++)
    {
      gpointer *slot = G_STRUCT_MEMBER_P (table, symbols[i].offset);

      if (*slot == NULL)
        *slot = dlsym (library, symbols[i].name);
    }
}

char *
gpu_library_find_file (gconstpointer address)
{
  Dl_info info;

  if (dladdr (address, &info) == 0 || info.dli_fname == NULL)
    return NULL;

  /* A driver that was upgraded while it is loaded has no file any more. */
  return realpath (info.dli_fname, NULL) ?: g_strdup (info.dli_fname);
}
