#include "gpu-attributes-private.h"

/**
 * gpu_attributes_list_flat_values: (rename-to gpu_attributes_list_values)
 * @self: an object with attributes
 * @changing: `TRUE` for the attributes that can change, and `FALSE` for the others
 * @names: (out) (transfer container) (element-type utf8): the name of each value
 *
 * [method@Gpu.Attributes.list_values] for language bindings. GJS crashes on pointers to values.
 *
 * Returns: (transfer container) (element-type GValue): the values
 *
 * Since: 0.3
 */
GArray *
gpu_attributes_list_flat_values (GpuAttributes *self, gboolean changing, GPtrArray **names)
{
  g_autofree GpuHeldCell *held = NULL;
  const GpuTable *table;
  GArray *values;
  guint n_held;

  g_return_val_if_fail (gpu_attributes_has_record (self), NULL);
  g_return_val_if_fail (names != NULL, NULL);

  table = gpu_record_of (self)->table;
  held = g_new (GpuHeldCell, table->n_rows);
  n_held = gpu_record_hold_present (gpu_record_of (self), changing, held);

  *names = g_ptr_array_sized_new (n_held);
  values = g_array_set_size (g_array_new (FALSE, TRUE, sizeof (GValue)), n_held);
  g_array_set_clear_func (values, (GDestroyNotify) g_value_unset);
  for (guint i = 0; i < n_held; i++)
    {
      GValue *value = &g_array_index (values, GValue, i);

      g_value_init (value, gpu_table_get_pspec (table, held[i].row - table->rows)->value_type);
      gpu_held_cell_to_value (&held[i], value);
      g_ptr_array_add (*names, (gpointer) held[i].row->name);
      gpu_held_cell_clear (&held[i]);
    }
  return values;
}

static void
free_value (gpointer value)
{
  g_value_unset (value);
  g_free (value);
}

/**
 * gpu_attributes_list_values:
 * @self: an object with attributes
 * @changing: `TRUE` for the attributes that can change, and `FALSE` for the others
 * @names: (out) (transfer container) (element-type utf8): the name of each value
 *
 * Gets the values that can change, all as they were at one moment, or else those that never do.
 *
 * Missing values are left out. For a language binding this is much faster than a call for each.
 *
 * Returns: (transfer container) (element-type GValue): the values
 *
 * Since: 0.2
 */
GPtrArray *
gpu_attributes_list_values (GpuAttributes *self, gboolean changing, GPtrArray **names)
{
  g_autoptr (GArray) flat = gpu_attributes_list_flat_values (self, changing, names);
  GPtrArray *values = g_ptr_array_new_with_free_func (free_value);

  for (guint i = 0; flat != NULL && i < flat->len; i++)
    g_ptr_array_add (values, g_boxed_copy (G_TYPE_VALUE, &g_array_index (flat, GValue, i)));
  return values;
}
