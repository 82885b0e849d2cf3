#include "gpu-labels.h"

#include "gpu-tables-private.h"
#include "util/gpu-language-private.h"

static const GpuEnumLabels *
find_type (GType type)
{
  for (const GpuEnumLabels *known = gpu_enum_labels; known->get_type != NULL; known++)
    if (known->get_type () == type)
      return known;
  return NULL;
}

static const char *
translate (const GpuEnumLabels *known, const char *label)
{
  return known->context != NULL ? gpu_translate_in (known->context, label) : label;
}

/**
 * gpu_enum_to_label:
 * @type: one of gpudev's enumeration or flags types
 * @value: a value of that type
 *
 * Gets a short text for people, such as “Thermal Slowdown”. It is in the user's language, unless
 * the type is one driver's own.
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
  GString *joined;

  g_return_val_if_fail (known != NULL, NULL);

  row.values = known->values;
  label = gpu_row_get_nick (&row, bits);
  if (label != NULL)
    return g_strdup (translate (known, label));
  if (G_TYPE_IS_ENUM (type))
    return g_strdup_printf ("%u", bits);
  if (bits == 0)
    return g_strdup (gpu_translate ("None"));

  labels = gpu_row_get_flag_nicks (&row, bits);
  joined = g_string_new (translate (known, labels[0]));
  for (guint i = 1; labels[i] != NULL; i++)
    g_string_append_printf (joined, ", %s", translate (known, labels[i]));
  return g_string_free (joined, FALSE);
}
