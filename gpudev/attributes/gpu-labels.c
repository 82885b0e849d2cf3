#include "gpu-labels.h"

#include "gpu-tables-private.h"

static const GpuEnumLabels *
find_type (GType type)
{
  for (const GpuEnumLabels *known = gpu_enum_labels; known->get_type != NULL; known++)
    if (known->get_type () == type)
      return known;
  return NULL;
}

/**
 * gpu_enum_to_label:
 * @type: one of gpudev's enumeration or flags types
 * @value: a value of that type
 *
 * Gets a short English text for people, such as “Thermal Slowdown”.
 *
 * The labels of several flags are joined by commas, and no flag at all is “None”. A value that this
 * version does not know is given as a number. A later version may word a label differently.
 *
 * Returns: (transfer full): the label
 *
 * Since: 0.2
 */
char *
gpu_enum_to_label (GType type, gint64 value)
{
  const GpuEnumLabels *known = find_type (type);
  /* A flag in bit 31 is negative in C and GJS, and positive in Python. */
  guint bits = (guint) value;
  g_auto (GStrv) labels = NULL;
  GpuRow row = {};
  const char *label;

  g_return_val_if_fail (known != NULL, NULL);

  row.values = known->values;
  label = gpu_row_get_nick (&row, bits);
  if (label != NULL)
    return g_strdup (label);
  if (G_TYPE_IS_ENUM (type))
    return g_strdup_printf ("%u", bits);

  labels = gpu_row_get_flag_nicks (&row, bits);
  return bits != 0 ? g_strjoinv (", ", labels) : g_strdup ("None");
}
