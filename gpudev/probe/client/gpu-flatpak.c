/* A program that was built for a runtime can't use the host's libraries, which may be older. So
 * the host runs the runtime's own loader, and that is told where the host keeps the others. */

#include "gpu-flatpak-private.h"

#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#include "probe/pipe/gpu-pipe-private.h"
#include "util/gpu-library-private.h"

typedef struct
{
  const char *folder; /* in the sandbox */
  const char *key;    /* of its place on the host, in /.flatpak-info */
} Mount;

/* The application's libraries go before the runtime's. */
static const Mount mounts[] = { { "/app/", "app-path" }, { "/usr/", "runtime-path" } };

/* NULL for a file that is not in the mount. */
static char *
find_in_mount (GKeyFile *info, const Mount *mount, const char *file)
{
  g_autofree char *real = file != NULL ? realpath (file, NULL) : NULL;
  g_autofree char *place = g_key_file_get_string (info, "Instance", mount->key, NULL);

  if (real == NULL || place == NULL || !g_str_has_prefix (real, mount->folder))
    return NULL;
  return g_build_filename (place, real + strlen (mount->folder), NULL);
}

static char *
find_on_host (GKeyFile *info, const char *file)
{
  char *found = NULL;

  for (guint i = 0; found == NULL && i < G_N_ELEMENTS (mounts); i++)
    found = find_in_mount (info, &mounts[i], file);
  return found;
}

static int
add_folder (struct dl_phdr_info *library, size_t size, void *folders)
{
  g_autofree char *folder = g_path_get_dirname (library->dlpi_name);

  if (g_path_is_absolute (folder)
      && !g_ptr_array_find_with_equal_func (folders, folder, g_str_equal, NULL))
    g_ptr_array_add (folders, g_steal_pointer (&folder));
  return 0;
}

/* The probe needs no library that this process has not loaded. */
static char *
make_library_path (GKeyFile *info)
{
  g_autoptr (GPtrArray) folders = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) on_host = NULL;

  dl_iterate_phdr (add_folder, folders);
  for (guint i = 0; i < G_N_ELEMENTS (mounts); i++)
    for (guint j = 0; j < folders->len; j++)
      {
        g_autofree char *folder = find_in_mount (info, &mounts[i], folders->pdata[j]);

        if (folder != NULL)
          g_strv_builder_add (builder, folder);
      }

  on_host = g_strv_builder_end (builder);
  return g_strjoinv (":", on_host);
}

GStrv
gpu_flatpak_make_host_command (const char *program)
{
  g_autoptr (GKeyFile) info = g_key_file_new ();
  g_autofree char *own_loader = NULL;
  g_autofree char *loader = NULL;
  g_autofree char *library_path = NULL;
  g_autofree char *program_on_host = NULL;

  if (!g_key_file_load_from_file (info, "/.flatpak-info", G_KEY_FILE_NONE, NULL))
    return NULL;

  own_loader = gpu_library_find_file (GSIZE_TO_POINTER (getauxval (AT_BASE)));
  loader = find_on_host (info, own_loader);
  program_on_host = find_on_host (info, program);
  if (loader == NULL || program_on_host == NULL)
    return NULL;

  /* With --watch-bus, a program that hangs at its start ends when flatpak-spawn does. */
  library_path = make_library_path (info);
  return g_strdupv ((char *[]){ "flatpak-spawn", "--host", "--watch-bus", "--directory=/",
                                ("--forward-fd=" G_STRINGIFY (GPU_PIPE_FD)), loader,
                                "--library-path", library_path, program_on_host, NULL });
}
