#include "gpu-attribute-info-private.h"

#include "backends/gpu-backend-private.h"
#include "util/gpu-error-private.h"
#include "util/gpu-language-private.h"

/**
 * GpuAttributeInfo:
 *
 * Describes one attribute, so that a program can show it without knowing its name.
 *
 * [method@Gpu.Attributes.list] gives these. They last as long as the process.
 */
struct _GpuAttributeInfo
{
  GpuRow row;
};

static GpuAttributeInfo *
copy_static (GpuAttributeInfo *self)
{
  return self;
}

static void
free_static (GpuAttributeInfo *self)
{
}

G_DEFINE_BOXED_TYPE (GpuAttributeInfo, gpu_attribute_info, copy_static, free_static)

const GpuRow *
gpu_attribute_info_find_row (GpuApi apis, const char *name, GError **error)
{
  g_autoptr (GPtrArray) tables = g_ptr_array_new ();
  GpuNearest nearest = { name };

  g_ptr_array_add (tables, (gpointer) &gpu_monitor_table);
  g_ptr_array_add (tables, (gpointer) &gpu_card_table);
  for (const GpuBackend *const *backend = gpu_backends; *backend != NULL; backend++)
    {
      if (apis & (*backend)->api)
        g_ptr_array_add (tables, (gpointer) (*backend)->device_table);
      if ((apis & (*backend)->api) && (*backend)->platform_table != NULL)
        g_ptr_array_add (tables, (gpointer) (*backend)->platform_table);
    }

  for (guint i = 0; i < tables->len; i++)
    {
      const GpuRow *row = gpu_table_find (tables->pdata[i], name);

      if (row != NULL)
        return row;
    }

  for (guint i = 0; error != NULL && i < tables->len; i++)
    gpu_table_offer_names (tables->pdata[i], &nearest);
  return gpu_set_nearest_error (error, GPU_ERROR_UNKNOWN_ATTRIBUTE, &nearest, "attribute");
}

/**
 * gpu_attribute_info_find:
 * @name: an attribute's name, in any spelling
 * @error: return location for an error
 *
 * Finds an attribute of a monitor, or else of a card, a device or a platform, with no such object.
 *
 * Returns: (transfer none): the description
 *
 * Since: 0.3
 */
const GpuAttributeInfo *
gpu_attribute_info_find (const char *name, GError **error)
{
  g_return_val_if_fail (name != NULL, NULL);

  return (const GpuAttributeInfo *) gpu_attribute_info_find_row (GPU_API_ALL, name, error);
}

/**
 * gpu_attribute_info_get_name:
 * @self: an attribute's description
 *
 * Gets the attribute's name, which is also its property's.
 *
 * Returns: the name, such as `warp-size`
 */
const char *
gpu_attribute_info_get_name (const GpuAttributeInfo *self)
{
  g_return_val_if_fail (self != NULL, NULL);

  return self->row.name;
}

/**
 * gpu_attribute_info_get_label:
 * @self: an attribute's description
 *
 * Gets a short title for people, in the user's language unless the attribute is one driver's own.
 * A later version may word it differently.
 *
 * Returns: the label, such as “Memory Used”
 *
 * Since: 0.2
 */
const char *
gpu_attribute_info_get_label (const GpuAttributeInfo *self)
{
  g_return_val_if_fail (self != NULL, NULL);

  return self->row.translated ? gpu_translate (self->row.label) : self->row.label;
}

/**
 * gpu_attribute_info_get_constant:
 * @self: an attribute's description
 *
 * Gets the name that the vendor's manual has for the attribute.
 *
 * Returns: (nullable): the constant, or `NULL` for a value that gpudev derives
 */
const char *
gpu_attribute_info_get_constant (const GpuAttributeInfo *self)
{
  g_return_val_if_fail (self != NULL, NULL);

  return self->row.constant;
}

/**
 * gpu_attribute_info_get_unit:
 * @self: an attribute's description
 *
 * Gets the unit of the attribute's value.
 *
 * Returns: (nullable): the unit, such as `bytes` or `kHz`, or `NULL` for none
 */
const char *
gpu_attribute_info_get_unit (const GpuAttributeInfo *self)
{
  g_return_val_if_fail (self != NULL, NULL);

  return self->row.unit;
}

/**
 * gpu_attribute_info_get_group:
 * @self: an attribute's description
 *
 * Gets the heading that the attribute belongs under, the same in any language.
 *
 * Returns: the group, such as `Memory`
 */
const char *
gpu_attribute_info_get_group (const GpuAttributeInfo *self)
{
  g_return_val_if_fail (self != NULL, NULL);

  return self->row.group;
}

/**
 * gpu_attribute_info_get_group_label:
 * @self: an attribute's description
 *
 * Gets the heading of [method@Gpu.AttributeInfo.get_group] in the user's language.
 *
 * Returns: the heading
 *
 * Since: 0.3
 */
const char *
gpu_attribute_info_get_group_label (const GpuAttributeInfo *self)
{
  g_return_val_if_fail (self != NULL, NULL);

  return gpu_translate (self->row.group);
}

/**
 * gpu_attribute_info_get_description:
 * @self: an attribute's description
 *
 * Gets what the attribute means.
 *
 * Returns: one line of English
 */
const char *
gpu_attribute_info_get_description (const GpuAttributeInfo *self)
{
  g_return_val_if_fail (self != NULL, NULL);

  return self->row.description;
}

/**
 * gpu_attribute_info_get_tooltip:
 * @self: an attribute's description
 *
 * Gets the line of [method@Gpu.AttributeInfo.get_description] in the language of the label.
 *
 * Returns: one line of text, which is not markup
 *
 * Since: 0.3
 */
const char *
gpu_attribute_info_get_tooltip (const GpuAttributeInfo *self)
{
  g_return_val_if_fail (self != NULL, NULL);

  return self->row.translated ? gpu_translate (self->row.description) : self->row.description;
}

/**
 * gpu_attribute_info_get_changes:
 * @self: an attribute's description
 *
 * Gets whether the value can change while its object lives.
 *
 * Returns: `TRUE` if it can
 */
gboolean
gpu_attribute_info_get_changes (const GpuAttributeInfo *self)
{
  g_return_val_if_fail (self != NULL, FALSE);

  return self->row.changes;
}

/**
 * gpu_attribute_info_get_readings:
 * @self: an attribute's description
 *
 * Gets the flags that a monitor needs for the attribute to have a value, whatever the driver.
 *
 * Returns: the flags, or 0 for an attribute that no monitor has to read
 *
 * Since: 0.3
 */
GpuReadings
gpu_attribute_info_get_readings (const GpuAttributeInfo *self)
{
  g_return_val_if_fail (self != NULL, 0);

  return self->row.readings;
}
