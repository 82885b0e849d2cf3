/* The name of a reading's metric, by Prometheus's conventions. A released name stays. */

#include "metrics.h"

#include <string.h>

static const struct
{
  const char *unit;
  const char *ending; /* of an attribute's name; the suffix says the same */
  const char *suffix;
  double divisor;
} units[] = {
  { "%", "", "_ratio", 100 },
  { "bytes", "", "_bytes", 1 },
  { "bytes/s", "-rate", "_bytes_per_second", 1 },
  { "GT/s", "", "_transfers_per_second", 1e-9 },
  { "Hz", "-hz", "_hertz", 1 },
  { "J", "", "_joules", 1 },
  { "rpm", "-rpm", "_revolutions_per_second", 60 },
  { "s", "-time", "_seconds", 1 },
  { "V", "", "_volts", 1 },
  { "W", "", "_watts", 1 },
  { "°C", "", "_celsius", 1 },
};

/* The endings of the readings that only grow. */
static const char *const counters[] = { "energy", "-errors", "-replays", "-time" };

char *
cli_metric_dup_name (const char *prefix, const GpuAttributeInfo *info, double *divisor)
{
  const char *attribute = gpu_attribute_info_get_name (info);
  GString *name = g_string_append (g_string_new (prefix), attribute);

  /* Only a counter's name has that word. */
  g_string_replace (name, "-total", "-size", 0);
  g_string_replace (name, "link-width", "link-width-lanes", 0);

  *divisor = 1;
  for (guint i = 0; i < G_N_ELEMENTS (units); i++)
    if (g_strcmp0 (units[i].unit, gpu_attribute_info_get_unit (info)) == 0)
      {
        if (g_str_has_suffix (name->str, units[i].ending))
          g_string_truncate (name, name->len - strlen (units[i].ending));
        g_string_append (name, units[i].suffix);
        *divisor = units[i].divisor;
      }

  for (guint i = 0; i < G_N_ELEMENTS (counters); i++)
    if (g_str_has_suffix (attribute, counters[i]))
      g_string_append (name, "_total");
  return g_strdelimit (g_string_free (name, FALSE), "-", '_');
}

/* The last word of its name, in the singular. */
char *
cli_metric_dup_label (const GpuAttributeInfo *info)
{
  const char *name = gpu_attribute_info_get_name (info);
  const char *dash = strrchr (name, '-');
  const char *word = dash != NULL ? dash + 1 : name;

  return g_strndup (word, strlen (word) - g_str_has_suffix (word, "s"));
}
