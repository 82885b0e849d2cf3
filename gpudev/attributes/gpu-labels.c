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

static const char *
find_label (const GpuEnumLabels *known, guint value)
{
  for (guint i = 0; known->values[i].value_nick != NULL; i++)
    if (known->values[i].value == value)
      return known->labels[i];
  return NULL;
}

/* The bits that have no label come last, as one hexadecimal number. */
static char *
join_flags (const GpuEnumLabels *known, guint flags)
{
  GString *text = g_string_new (NULL);
  guint unlabelled = 0;

  for (guint bit = 1; bit != 0; bit <<= 1)
    {
      const char *label = (flags & bit) != 0 ? find_label (known, bit) : NULL;

      if (label != NULL)
        g_string_append_printf (text, "%s%s", text->len > 0 ? ", " : "", label);
      else
        unlabelled |= flags & bit;
    }

  if (unlabelled != 0)
    g_string_append_printf (text, "%s0x%x", text->len > 0 ? ", " : "", unlabelled);
  return g_string_free (text, FALSE);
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
  const char *label;

  g_return_val_if_fail (known != NULL, NULL);

  label = find_label (known, bits);
  if (label != NULL)
    return g_strdup (label);
  if (G_TYPE_IS_ENUM (type))
    return g_strdup_printf ("%u", bits);
  return bits != 0 ? join_flags (known, bits) : g_strdup ("None");
}
