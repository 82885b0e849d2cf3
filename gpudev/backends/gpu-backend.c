#include "gpu-backend-private.h"

#include "util/gpu-text-private.h"

guint
gpu_backend_get_position (GpuApi api)
{
  guint position = 0;

  while (gpu_backends[position] != NULL && gpu_backends[position]->api != api)
    position++;
  return position;
}

const GpuBackend *
gpu_backend_find_for_table (const GpuTable *table)
{
  for (guint i = 0; gpu_backends[i] != NULL; i++)
    if (gpu_backends[i]->device_table == table || gpu_backends[i]->platform_table == table)
      return gpu_backends[i];
  return NULL;
}

GpuApi
gpu_backend_filter_apis (GpuApi apis)
{
  GpuApi known = 0;

  for (guint i = 0; gpu_backends[i] != NULL; i++)
    known |= gpu_backends[i]->api;
  return apis & known;
}

gboolean
gpu_backend_accepts (const GpuRecord *record)
{
  const GpuBackend *backend = gpu_backend_find_for_table (record->table);
  const char *id;

  if (backend == NULL)
    return record->table == &gpu_problem_table && gpu_record_has (record, GPU_PROBLEM_ROW_MESSAGE);

  id = gpu_record_get_pointer (record, GPU_ID_ROW) ?: "";
  if (record->table == backend->platform_table)
    return g_str_has_prefix (id, backend->platform_prefix);
  if (backend->platform_table != NULL
      && record->cells[backend->platform_row].state != GPU_CELL_REFERENCE)
    return FALSE;
  return g_str_has_prefix (id, backend->prefix)
         && gpu_record_get_uint (record, GPU_DEVICE_ROW_API) == backend->api;
}

void
gpu_backend_add_driver (GPtrArray *drivers, const char *source, const char *library)
{
  GpuDriver driver = { .source = g_strdup (source), .library = g_strdup (library) };

  g_ptr_array_add (drivers, g_memdup2 (&driver, sizeof driver));
}

void
gpu_backend_add_problem (GPtrArray *drivers, GpuRecord *problem)
{
  gpu_backend_add_driver (drivers, gpu_record_get_pointer (problem, GPU_PROBLEM_ROW_SOURCE), NULL);
  ((GpuDriver *) drivers->pdata[drivers->len - 1])->problem = problem;
}

const char *
gpu_backend_get_setting (const char *variable)
{
  const char *value = g_getenv (variable);

  return value != NULL && *value != '\0' ? value : NULL;
}

void
gpu_backend_make_ids_unique (GPtrArray *ids)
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

gboolean
gpu_backend_meets_needs (const GpuRecord *record, guint version_row, guint extensions_row,
                         const char *needs)
{
  const char *version = gpu_record_get_pointer (record, version_row);
  g_auto (GStrv) choices = g_strsplit (needs, " ", -1);
  guint major, minor;

  for (GStrv need = choices; *need != NULL; need++)
    if (gpu_text_parse_version (*need, &major, &minor)
            ? version == NULL || gpu_text_version_at_least (version, major, minor)
            : gpu_record_has_word (record, extensions_row, *need))
      return TRUE;
  return FALSE;
}
