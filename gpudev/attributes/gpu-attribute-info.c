#include "gpu-attribute-info.h"

#include "record/gpu-table-private.h"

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
 * Gets a short title for people, in English. A later version may word it differently.
 *
 * Returns: the label, such as “Memory Used”
 *
 * Since: 0.2
 */
const char *
gpu_attribute_info_get_label (const GpuAttributeInfo *self)
{
  g_return_val_if_fail (self != NULL, NULL);

  return self->row.label;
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
 * Gets the heading that the attribute belongs under.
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
