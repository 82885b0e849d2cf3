#include "gpu-units-private.h"

#include <math.h>

#include "gpu-nearest-private.h"

static const GpuUnit units[] = {
  { "bytes", "B", 1 },
  { "B", "B", 1 },
  { "KiB", "B", 0x1p10 },
  { "MiB", "B", 0x1p20 },
  { "GiB", "B", 0x1p30 },
  { "TiB", "B", 0x1p40 },
  { "kB", "B", 1e3 },
  { "MB", "B", 1e6 },
  { "GB", "B", 1e9 },
  { "TB", "B", 1e12 },
  { "bytes/s", "B/s", 1 },
  { "GiB/s", "B/s", 0x1p30 },
  { "TiB/s", "B/s", 0x1p40 },
  { "MB/s", "B/s", 1e6 },
  { "GB/s", "B/s", 1e9 },
  { "TB/s", "B/s", 1e12 },
  { "Hz", "Hz", 1 },
  { "kHz", "Hz", 1e3 },
  { "MHz", "Hz", 1e6 },
  { "GHz", "Hz", 1e9 },
  { "FLOP/s", "FLOP/s", 1 },
  { "GFLOP/s", "FLOP/s", 1e9 },
  { "TFLOP/s", "FLOP/s", 1e12 },
  { "W", "W", 1 },
  { "kW", "W", 1e3 },
  { "°C", "°C", 1 },
  { "C", "°C", 1 },
};

GpuUnit
gpu_units_find (const char *name)
{
  for (guint i = 0; i < G_N_ELEMENTS (units); i++)
    if (g_str_equal (units[i].name, name))
      return units[i];
  return (GpuUnit){ name, name, 1 };
}

static char *
refuse_unit (const char *name, GpuUnit own)
{
  GpuNearest nearest = { name };

  gpu_nearest_offer (&nearest, own.name, NULL);
  for (guint i = 0; i < G_N_ELEMENTS (units); i++)
    if (g_str_equal (units[i].quantity, own.quantity))
      gpu_nearest_offer (&nearest, units[i].name, NULL);
  return gpu_nearest_finish (&nearest, "unit of this attribute called");
}

char *
gpu_units_parse (const char *text, const char *unit, double *number)
{
  GpuUnit given, own;
  char *suffix;

  *number = g_ascii_strtod (text, &suffix);
  if (suffix == text || !isfinite (*number))
    return g_strdup_printf ("“%s” is not a number", text);

  while (*suffix == ' ')
    suffix++;
  if (*suffix == '\0')
    return NULL;
  if (unit == NULL)
    return g_strdup_printf ("the attribute has no unit, so leave out “%s”", suffix);

  given = gpu_units_find (suffix);
  own = gpu_units_find (unit);
  if (!g_str_equal (given.quantity, own.quantity))
    return refuse_unit (suffix, own);

  *number = *number * given.size / own.size;
  return NULL;
}
