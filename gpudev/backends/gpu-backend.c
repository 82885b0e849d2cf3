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

gboolean
gpu_backend_opens (const GpuBackend *self, const char *kernel_driver)
{
  return kernel_driver != NULL && g_strcmp0 (self->kernel_driver, kernel_driver) == 0;
}

gboolean
gpu_backend_is_instance (const GpuRecord *device, gboolean otherwise)
{
  guint row = gpu_backend_find_for_table (device->table)->job_row;
  const char *id = row != 0 ? gpu_record_get_pointer (device, row) : NULL;

  return id != NULL ? g_str_has_prefix (id, "MIG-") : otherwise;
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
  GpuDriver driver = {};

  for (guint i = 0; library != NULL && i < drivers->len; i++)
    if (g_strcmp0 (((GpuDriver *) drivers->pdata[i])->library, library) == 0)
      return;

  driver.source = g_strdup (source);
  driver.library = g_strdup (library);
  g_ptr_array_add (drivers, g_memdup2 (&driver, sizeof driver));
}

void
gpu_backend_add_problem (GPtrArray *drivers, GpuRecord *problem)
{
  gpu_backend_add_driver (drivers, gpu_record_get_pointer (problem, GPU_PROBLEM_ROW_SOURCE), NULL);
  ((GpuDriver *) drivers->pdata[drivers->len - 1])->problem = problem;
}

void
gpu_backend_add_loader (GPtrArray *drivers, GpuApi api, const char *loader, const char *source,
                        const char *wanted)
{
  GpuRecord *problem;

  /* The loader has an entry of its own, so that its absence is one problem and not one an ICD. */
  if (drivers->len > 0)
    {
      gpu_backend_add_driver (drivers, loader, NULL);
      return;
    }

  problem = gpu_problem_record_new (api, source, GPU_PROBLEM_CODE_NOT_INSTALLED,
                                    "%s registers no %s", source, wanted);
  gpu_record_set_uint (problem, GPU_PROBLEM_ROW_HIDES_HARDWARE, FALSE);
  gpu_backend_add_problem (drivers, problem);
}

GpuRecord *
gpu_backend_explain_no_loader (GpuApi api, const char *loader, const char *remedy)
{
  GpuRecord *problem = gpu_problem_record_new_unloadable (api, loader, remedy);

  if (gpu_record_get_uint (problem, GPU_PROBLEM_ROW_CODE) == GPU_PROBLEM_CODE_NOT_INSTALLED)
    gpu_record_set_uint (problem, GPU_PROBLEM_ROW_HIDES_HARDWARE, FALSE);
  return problem;
}

GpuRecord *
gpu_backend_explain_failure (GpuApi api, const char *source, const char *step, int code)
{
  return gpu_problem_record_new (api, source, GPU_PROBLEM_CODE_FAILED,
                                 "%s: %s failed with %s error %d. Check that you may open the "
                                 "GPU's files in /dev, then reinstall this driver.",
                                 source, step, gpu_backends[gpu_backend_get_position (api)]->label,
                                 code);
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
