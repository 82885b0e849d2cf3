#include "gpu-attributes-private.h"

#include "record/gpu-format-private.h"
#include "record/gpu-json-private.h"
#include "util/gpu-error-private.h"
#include "util/gpu-language-private.h"

/**
 * GpuAttributes:
 *
 * Lists and reads an object's attributes by name, and tells a missing value from zero.
 *
 * An attribute's name is its property's. The methods also take that name with underscores or in
 * camelCase, and the vendor's constant. None of them calls a driver, and those that read are safe
 * from any thread.
 *
 * Only gpudev's own types can implement this interface.
 */
G_DEFINE_INTERFACE (GpuAttributes, gpu_attributes, G_TYPE_OBJECT)

static void
gpu_attributes_default_init (GpuAttributesInterface *iface)
{
}

void
gpu_attributes_init_for_record (GpuAttributesInterface *iface)
{
  iface->has_record = TRUE;
}

gboolean
gpu_attributes_has_record (GpuAttributes *self)
{
  const GpuAttributesInterface *iface = G_IS_OBJECT (self) ? GPU_ATTRIBUTES_GET_IFACE (self) : NULL;

  return iface != NULL && iface->has_record;
}

static void
explain_missing (const GpuHeldCell *held, GError **error)
{
  const GpuRow *row = held->row;

  if (held->cell.state == GPU_CELL_REFUSED)
    gpu_set_error (error, GPU_ERROR_DRIVER, "“%s” is missing: the driver returned error %d",
                   row->name, held->cell.code);
  else if (held->cell.state == GPU_CELL_MALFORMED)
    gpu_set_error (error, GPU_ERROR_DRIVER, "“%s” is missing: the driver's answer was malformed",
                   row->name);
  else if (held->cell.state == GPU_CELL_UNSUPPORTED)
    gpu_set_error (error, GPU_ERROR_DRIVER, "“%s” is missing: the card's driver does not offer it",
                   row->name);
  else if (held->cell.state == GPU_CELL_FORBIDDEN)
    gpu_set_error (error, GPU_ERROR_DRIVER,
                   "“%s” is missing: this user has no permission to read it", row->name);
  else if (row->needs != NULL)
    gpu_set_error (error, GPU_ERROR_MISSING, "“%s” is missing (it needs one of: %s)", row->name,
                   row->needs);
  else
    gpu_set_error (error, GPU_ERROR_MISSING, "“%s” is missing: no value was reported", row->name);
}

int
gpu_attributes_find_row (GpuAttributes *self, const char *name, GError **error)
{
  const GpuRecord *record = gpu_record_of (self);
  int index = gpu_table_lookup (record->table, name);

  if (index < 0 && error != NULL)
    {
      GpuNearest nearest = { name };

      gpu_table_offer_names (record->table, &nearest);
      gpu_set_nearest_error (error, GPU_ERROR_UNKNOWN_ATTRIBUTE, &nearest, "attribute");
    }
  return index;
}

gboolean
gpu_attributes_hold_value (GpuAttributes *self, const char *name, GpuHeldCell *held, GError **error)
{
  int index = gpu_attributes_find_row (self, name, error);

  if (index < 0)
    return FALSE;

  *held = gpu_record_hold (gpu_record_of (self), index);
  if (held->cell.state != GPU_CELL_PRESENT && error != NULL)
    explain_missing (held, error);
  return held->cell.state == GPU_CELL_PRESENT;
}

/**
 * gpu_attributes_list:
 * @self: an object with attributes
 *
 * Lists every attribute of the object's class, missing ones too, with each group's together.
 *
 * Returns: (transfer container) (element-type GpuAttributeInfo): the attributes
 */
GPtrArray *
gpu_attributes_list (GpuAttributes *self)
{
  const GpuTable *table;
  GPtrArray *infos;
  g_autofree gboolean *listed = NULL;

  g_return_val_if_fail (gpu_attributes_has_record (self), NULL);

  table = gpu_record_of (self)->table;
  infos = g_ptr_array_sized_new (table->n_rows);
  listed = g_new0 (gboolean, table->n_rows);

  for (guint first = 0; first < table->n_rows; first++)
    {
      if (listed[first])
        continue;

      for (guint i = first; i < table->n_rows; i++)
        if (!listed[i] && g_str_equal (table->rows[i].group, table->rows[first].group))
          {
            g_ptr_array_add (infos, (gpointer) &table->rows[i]);
            listed[i] = TRUE;
          }
    }
  return infos;
}

/**
 * gpu_attributes_find_info:
 * @self: an object with attributes
 * @name: an attribute's name
 *
 * Finds one attribute's label, unit and description, whether or not it has a value.
 *
 * Returns: (transfer none) (nullable): the description, or `NULL` if there is no such attribute
 *
 * Since: 0.2
 */
const GpuAttributeInfo *
gpu_attributes_find_info (GpuAttributes *self, const char *name)
{
  g_return_val_if_fail (gpu_attributes_has_record (self), NULL);
  g_return_val_if_fail (name != NULL, NULL);

  return (const GpuAttributeInfo *) gpu_table_find (gpu_record_of (self)->table, name);
}

/**
 * gpu_attributes_has:
 * @self: an object with attributes
 * @name: an attribute's name
 *
 * Checks whether the attribute has a value.
 *
 * Returns: `FALSE` if the value is missing or there is no such attribute
 */
gboolean
gpu_attributes_has (GpuAttributes *self, const char *name)
{
  g_auto (GpuHeldCell) held = {};

  g_return_val_if_fail (gpu_attributes_has_record (self), FALSE);
  g_return_val_if_fail (name != NULL, FALSE);

  return gpu_attributes_hold_value (self, name, &held, NULL);
}

/**
 * gpu_attributes_query:
 * @self: an object with attributes
 * @name: an attribute's name
 * @value: (out caller-allocates): a zeroed value; unset it afterwards, even on failure
 * @error: return location for an error
 *
 * Gets an attribute's value, or the reason that it is missing.
 *
 * Returns: whether there is a value
 */
gboolean
gpu_attributes_query (GpuAttributes *self, const char *name, GValue *value, GError **error)
{
  g_auto (GpuHeldCell) held = {};
  const GpuTable *table;

  g_return_val_if_fail (gpu_attributes_has_record (self), FALSE);
  g_return_val_if_fail (name != NULL && value != NULL, FALSE);

  g_value_unset (value);
  if (!gpu_attributes_hold_value (self, name, &held, error))
    {
      /* GJS converts the value before it looks at the error. */
      g_value_init (value, G_TYPE_STRING);
      return FALSE;
    }

  table = gpu_record_of (self)->table;
  g_value_init (value, gpu_table_get_pspec (table, held.row - table->rows)->value_type);
  gpu_held_cell_to_value (&held, value);
  return TRUE;
}

/**
 * gpu_attributes_lookup:
 * @self: an object with attributes
 * @name: an attribute's name
 * @value: (out caller-allocates): a zeroed value; unset it afterwards
 *
 * Gets an attribute's value or, in a language binding, null.
 *
 * This is [method@Gpu.Attributes.query] without the error. If the value is missing, or there is no
 * such attribute, @value holds a string that is `NULL`.
 *
 * Since: 0.2
 */
void
gpu_attributes_lookup (GpuAttributes *self, const char *name, GValue *value)
{
  gpu_attributes_query (self, name, value, NULL);
}

static char *
query_style (GpuAttributes *self, const char *name, GpuStyle style, GError **error)
{
  g_auto (GpuHeldCell) held = {};

  g_return_val_if_fail (gpu_attributes_has_record (self), NULL);
  g_return_val_if_fail (name != NULL, NULL);

  if (!gpu_attributes_hold_value (self, name, &held, error))
    return NULL;
  return gpu_format_value (held.row, held.cell.value, style);
}

/**
 * gpu_attributes_query_text:
 * @self: an object with attributes
 * @name: an attribute's name
 * @error: return location for an error
 *
 * Gets an attribute's exact value as one line for scripts: no unit, and the same in any locale.
 *
 * Control characters are spelled `\uXXXX`.
 *
 * Returns: (transfer full): the text
 */
char *
gpu_attributes_query_text (GpuAttributes *self, const char *name, GError **error)
{
  return query_style (self, name, GPU_STYLE_BARE, error);
}

/**
 * gpu_attributes_format:
 * @self: an object with attributes
 * @name: an attribute's name
 *
 * Gets an attribute's value with its unit, for people: “79.2 GiB”, “1.98 GHz”.
 *
 * Control characters are spelled `\uXXXX`, so the text is safe in a terminal. It is not markup.
 *
 * Returns: (transfer full) (nullable): the text, or `NULL` where the value is missing
 */
char *
gpu_attributes_format (GpuAttributes *self, const char *name)
{
  return query_style (self, name, GPU_STYLE_READABLE, NULL);
}

static gboolean
is_empty_list (const GpuRow *row, GpuValue value)
{
  if (row->kind == GPU_KIND_STRV)
    return g_strv_length (value.p) == 0;
  return row->kind == GPU_KIND_VARIANT && g_variant_n_children (value.p) == 0;
}

char *
gpu_attributes_format_held_label (const GpuHeldCell *held)
{
  const GpuRow *row = held->row;

  if (row->kind == GPU_KIND_BOOLEAN)
    return g_strdup (held->cell.value.u ? gpu_translate ("Yes") : gpu_translate ("No"));
  if (is_empty_list (row, held->cell.value))
    return g_strdup (gpu_translate ("none"));
  if (row->kind == GPU_KIND_ENUM || row->kind == GPU_KIND_FLAGS)
    return gpu_enum_to_label (gpu_gtypes[row->gtype](), held->cell.value.i);
  return gpu_format_value (row, held->cell.value, GPU_STYLE_READABLE);
}

/**
 * gpu_attributes_format_label:
 * @self: an object with attributes
 * @name: an attribute's name
 *
 * Gets an attribute's value as a graphical interface shows it.
 *
 * This is the text of [method@Gpu.Attributes.format], except that a boolean is “Yes” or “No”, and
 * that an enumeration or flags have the labels of [func@Gpu.enum_to_label] in place of their nicks.
 * Those words are in the user's language.
 *
 * Returns: (transfer full) (nullable): the text, or `NULL` where the value is missing
 *
 * Since: 0.2
 */
char *
gpu_attributes_format_label (GpuAttributes *self, const char *name)
{
  g_auto (GpuHeldCell) held = {};

  g_return_val_if_fail (gpu_attributes_has_record (self), NULL);
  g_return_val_if_fail (name != NULL, NULL);

  return gpu_attributes_hold_value (self, name, &held, NULL)
             ? gpu_attributes_format_held_label (&held)
             : NULL;
}

/**
 * gpu_attributes_query_json:
 * @self: an object with attributes
 * @name: an attribute's name
 * @error: return location for an error
 *
 * Gets an attribute's value as one line of JSON, as a snapshot spells it.
 *
 * Returns: (transfer full): the JSON
 */
char *
gpu_attributes_query_json (GpuAttributes *self, const char *name, GError **error)
{
  g_autoptr (json_object) json = NULL;
  g_auto (GpuHeldCell) held = {};

  g_return_val_if_fail (gpu_attributes_has_record (self), NULL);
  g_return_val_if_fail (name != NULL, NULL);

  if (!gpu_attributes_hold_value (self, name, &held, error))
    return NULL;

  json = gpu_json_from_value (held.row, held.cell.value);
  return gpu_json_to_text (json, FALSE);
}

/**
 * gpu_attributes_to_string:
 * @self: an object with attributes
 *
 * Gets a `name=value` line for each attribute that has a value.
 *
 * The values are those of [method@Gpu.Attributes.query_text].
 *
 * Returns: (transfer full): the lines
 */
char *
gpu_attributes_to_string (GpuAttributes *self)
{
  const GpuRecord *record;
  GString *lines;

  g_return_val_if_fail (gpu_attributes_has_record (self), NULL);

  record = gpu_record_of (self);
  lines = g_string_new (NULL);
  for (guint i = 0; i < record->table->n_rows; i++)
    {
      g_auto (GpuHeldCell) held = gpu_record_hold (record, i);

      if (held.cell.state != GPU_CELL_PRESENT)
        continue;

      g_string_append_c (g_string_append (lines, held.row->name), '=');
      gpu_format_append_value (lines, held.row, held.cell.value, GPU_STYLE_BARE);
      g_string_append_c (lines, '\n');
    }
  return g_string_free (lines, FALSE);
}

/**
 * gpu_attributes_to_json:
 * @self: an object with attributes
 *
 * Gets a JSON object, on one line, with a key for each attribute that has a value.
 *
 * Returns: (transfer full): the JSON
 */
char *
gpu_attributes_to_json (GpuAttributes *self)
{
  g_autoptr (json_object) json = NULL;

  g_return_val_if_fail (gpu_attributes_has_record (self), NULL);

  json = gpu_json_from_record (gpu_record_of (self));
  return gpu_json_to_text (json, FALSE);
}
