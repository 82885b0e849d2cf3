#include "gpu-prefix-private.h"

#include "gpu-library-private.h"

static char *library_folder;

/* At load, because a relative path stops meaning anything when the program changes directory.
 * The priority puts it before the other constructors, which may need it. */
[[gnu::constructor (101)]] static void
find_library_folder (void)
{
  g_autofree char *file = gpu_library_find_file (&library_folder);
  g_autofree char *folder = g_path_get_dirname (file != NULL ? file : "");

  library_folder = g_canonicalize_filename (folder, NULL);
}

char *
gpu_prefix_locate (const char *path)
{
  return g_canonicalize_filename (path, library_folder);
}
