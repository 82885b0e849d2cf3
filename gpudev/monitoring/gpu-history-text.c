/* A history's values as text. */

#include "gpu-history-private.h"

#include "attributes/gpu-attributes-private.h"
#include "record/gpu-format-private.h"
#include "util/gpu-csv-private.h"

static GpuValue
to_value (const GpuRow *row, double number)
{
  if (row->kind == GPU_KIND_DOUBLE)
    return (GpuValue){ .d = number };
  return (GpuValue){ .u = number < 0x1p64 ? (guint64) round (fmax (number, 0)) : G_MAXUINT64 };
}

static const GpuRow *
get_row (const GpuHistory *self, guint index)
{
  return &gpu_monitor_table.rows[gpu_history_series_at (self, index)->row];
}

/**
 * gpu_history_format:
 * @self: a history
 * @name: a reading's name
 * @value: a value that it had, or might have
 *
 * Spells a value as [method@Gpu.Attributes.format_label] spells the reading's present one.
 *
 * Returns: (transfer full) (nullable): the text; `NULL` for NaN, or a reading that is not kept
 *
 * Since: 0.3
 */
char *
gpu_history_format (GpuHistory *self, const char *name, double value)
{
  GpuHeldCell held = { .cell.state = GPU_CELL_PRESENT };
  int index;

  g_return_val_if_fail (GPU_IS_HISTORY (self), NULL);

  index = gpu_history_find_series (self, name);
  if (index < 0 || !isfinite (value))
    return NULL;

  held.row = get_row (self, index);
  held.cell.value = to_value (held.row, value);
  return gpu_attributes_format_held_label (&held);
}

static char *
dup_cell (const GpuHistory *self, const GpuPoint *point, const char *field)
{
  int index = gpu_history_find_series (self, field);

  if (g_str_equal (field, "name"))
    return gpu_attributes_query_text (GPU_ATTRIBUTES (self->monitor), field, NULL);
  if (index < 0 || isnan (point->values[index]))
    return NULL;
  return gpu_format_value (get_row (self, index),
                           to_value (get_row (self, index), point->values[index]), GPU_STYLE_BARE);
}

static void
append_row (GString *out, const GpuHistory *self, const GpuPoint *point, const char *const *fields)
{
  g_autofree char *id = gpu_attributes_query_text (GPU_ATTRIBUTES (self->monitor), "id", NULL);
  g_autoptr (GPtrArray) cells = g_ptr_array_new_with_free_func (g_free);

  for (; *fields != NULL; fields++)
    g_ptr_array_add (cells, dup_cell (self, point, *fields));
  gpu_csv_append_row (out, llround (point->time * G_USEC_PER_SEC), id, cells);
}

/**
 * gpu_history_to_csv:
 * @self: a history
 * @fields: (nullable) (array zero-terminated=1): the columns after `time` and `id`, which are
 *   readings or `name`; or `NULL` for the command's usual ones
 * @heading: whether to start with a line that names the columns
 *
 * Writes a row for each point, as `gpudev monitor --csv` does. It is the same in any locale. A cell
 * is empty where a value is missing, or is not kept.
 *
 * Returns: (transfer full): the text
 *
 * Since: 0.3
 */
char *
gpu_history_to_csv (GpuHistory *self, const char *const *fields, gboolean heading)
{
  GString *out;

  g_return_val_if_fail (GPU_IS_HISTORY (self), NULL);

  out = g_string_new (NULL);
  if (fields == NULL || *fields == NULL)
    fields = gpu_csv_usual_fields;
  if (heading)
    gpu_csv_append_heading (out, fields);
  for (GList *link = self->points.head; link != NULL; link = link->next)
    if (!((GpuPoint *) link->data)->is_gap)
      append_row (out, self, link->data, fields);
  return g_string_free (out, FALSE);
}
