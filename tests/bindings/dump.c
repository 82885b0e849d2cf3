/* Prints every property of every device, as g_object_get() gives it. Each of the other languages
 * has a program that must print the same. This file is also compiled as C++. */

#include <gpudev/gpudev.h>

static char *
spell (const GValue *value)
{
  GValue number = G_VALUE_INIT;

  if (G_VALUE_HOLDS_STRING (value))
    return g_value_dup_string (value);
  if (G_VALUE_HOLDS (value, G_TYPE_STRV))
    return g_value_get_boxed (value) ? g_strjoinv (";", (char **) g_value_get_boxed (value)) : NULL;
  if (G_VALUE_HOLDS_VARIANT (value))
    return g_value_get_variant (value) ? g_variant_print (g_value_get_variant (value), FALSE)
                                       : NULL;
  if (G_VALUE_HOLDS_OBJECT (value))
    return g_value_get_object (value) ? g_strdup (G_OBJECT_TYPE_NAME (g_value_get_object (value)))
                                      : NULL;

  /* Each language spells fractions in its own way, so they are printed in 1024ths. */
  if (G_VALUE_HOLDS_DOUBLE (value))
    return g_strdup_printf ("%" G_GINT64_FORMAT, (gint64) (g_value_get_double (value) * 1024));

  g_value_transform (value, g_value_init (&number, G_TYPE_INT64));
  return g_strdup_printf ("%" G_GINT64_FORMAT, g_value_get_int64 (&number));
}

int
main (void)
{
  GListModel *registry = G_LIST_MODEL (gpu_registry_get_default ());

  for (guint i = 0; i < g_list_model_get_n_items (registry); i++)
    {
      g_autoptr (GObject) device = g_list_model_get_object (registry, i);
      g_autofree GParamSpec **pspecs =
          g_object_class_list_properties (G_OBJECT_GET_CLASS (device), NULL);

      for (GParamSpec **pspec = pspecs; *pspec != NULL; pspec++)
        {
          g_auto (GValue) value = G_VALUE_INIT;
          g_autofree char *text = NULL;

          g_object_get_property (device, (*pspec)->name, &value);
          text = spell (&value);
          g_print ("%u %s=%s\n", i, (*pspec)->name, text != NULL ? text : "");
        }
    }
  return 0;
}
