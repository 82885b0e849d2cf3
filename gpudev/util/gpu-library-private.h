#pragma once

#include <glib.h>

/* Opening a driver's library, and finding its functions. */

typedef struct
{
  const char *name;
  gsize offset;
} GpuSymbol;

/* Opens one of NVIDIA's libraries for good. On failure, dlerror() has the reason. */
gpointer gpu_library_open_nvidia (const char *soname);

/* Fills a table of function pointers. Where several symbols name one slot, the first that the
 * library has wins. */
void gpu_library_resolve (gpointer library, const GpuSymbol *symbols, gsize n_symbols,
                          gpointer table);

/* The real path of the library that holds the address, or NULL. */
char *gpu_library_find_file (gconstpointer address);
