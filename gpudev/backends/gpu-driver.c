#include "gpu-driver-private.h"

#include <dlfcn.h>
#include <stdlib.h>

GpuRecord *
gpu_problem_record_new (GpuApi api, const char *source, GpuProblemCode code, const char *format,
                        ...)
{
  GpuRecord *record = gpu_record_new (&gpu_problem_table);
  g_autofree char *message = NULL;
  va_list arguments;

  va_start (arguments, format);
  message = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  gpu_record_set_uint (record, GPU_PROBLEM_ROW_API, api);
  gpu_record_take (record, GPU_PROBLEM_ROW_SOURCE, g_utf8_make_valid (source, -1));
  gpu_record_set_uint (record, GPU_PROBLEM_ROW_CODE, code);
  gpu_record_take (record, GPU_PROBLEM_ROW_MESSAGE, g_utf8_make_valid (message, -1));
  gpu_record_set_uint (record, GPU_PROBLEM_ROW_HIDES_HARDWARE, TRUE);
  return record;
}

gpointer
gpu_driver_open_nvidia (const char *soname)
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
gpu_driver_resolve (gpointer library, const GpuSymbol *symbols, gsize n_symbols, gpointer table)
{
  for (gsize i = 0; i < n_symbols; i++)
    {
      gpointer *slot = G_STRUCT_MEMBER_P (table, symbols[i].offset);

      if (*slot == NULL)
        *slot = dlsym (library, symbols[i].name);
    }
}

char *
gpu_driver_find_file (gconstpointer address)
{
  Dl_info info;

  if (dladdr (address, &info) == 0 || info.dli_fname == NULL)
    return NULL;

  /* A driver that was upgraded while it is loaded has no file any more. */
  return realpath (info.dli_fname, NULL) ?: g_strdup (info.dli_fname);
}

void
gpu_driver_make_ids_unique (GPtrArray *ids)
{
  g_autoptr (GHashTable) repeats = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (guint i = 0; i < ids->len; i++)
    if (ids->pdata[i] != NULL)
      g_hash_table_insert (repeats, g_strdup (ids->pdata[i]),
                           GINT_TO_POINTER (g_hash_table_contains (repeats, ids->pdata[i])));

  for (guint i = 0; i < ids->len; i++)
    if (ids->pdata[i] != NULL && g_hash_table_lookup (repeats, ids->pdata[i]) != NULL)
      {
        g_autofree char *shared = ids->pdata[i];

        ids->pdata[i] = g_strdup_printf ("%s#%u", shared, i);
      }
}
