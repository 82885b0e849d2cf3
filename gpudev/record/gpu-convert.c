#include "gpu-convert-private.h"

#include <math.h>

typedef struct
{
  GType type;
  gint64 min;
  guint64 max;
} IntegerRange;

static const IntegerRange integer_ranges[] = {
  { G_TYPE_CHAR, G_MININT8, G_MAXINT8 },    { G_TYPE_UCHAR, 0, G_MAXUINT8 },
  { G_TYPE_INT, G_MININT, G_MAXINT },       { G_TYPE_UINT, 0, G_MAXUINT },
  { G_TYPE_LONG, G_MINLONG, G_MAXLONG },    { G_TYPE_ULONG, 0, G_MAXULONG },
  { G_TYPE_INT64, G_MININT64, G_MAXINT64 }, { G_TYPE_UINT64, 0, G_MAXUINT64 },
  { G_TYPE_ENUM, G_MININT, G_MAXINT },      { G_TYPE_FLAGS, 0, G_MAXUINT },
};

static const IntegerRange *
find_integer_range (GType type)
{
  for (guint i = 0; i < G_N_ELEMENTS (integer_ranges); i++)
    if (integer_ranges[i].type == G_TYPE_FUNDAMENTAL (type))
      return &integer_ranges[i];
  return NULL;
}

static gboolean
is_real (GType type)
{
  return type == G_TYPE_DOUBLE || type == G_TYPE_FLOAT;
}

static gboolean
is_number (GType type)
{
  return type == G_TYPE_BOOLEAN || is_real (type) || find_integer_range (type) != NULL;
}

static gboolean
has_members (GType type)
{
  return G_TYPE_IS_ENUM (type) || G_TYPE_IS_FLAGS (type);
}

gboolean
gpu_can_convert (GType from, GType to)
{
  if (g_value_type_compatible (from, to))
    return TRUE;

  /* The members of two such types have nothing to do with each other. */
  if (has_members (from) && has_members (to))
    return FALSE;
  return is_number (from) && is_number (to);
}

static double
get_number (const GValue *value)
{
  g_auto (GValue) number = G_VALUE_INIT;

  if (G_VALUE_HOLDS_BOOLEAN (value))
    return g_value_get_boolean (value);
  if (G_VALUE_HOLDS_ENUM (value))
    return g_value_get_enum (value);
  if (G_VALUE_HOLDS_FLAGS (value))
    return g_value_get_flags (value);

  g_value_transform (value, g_value_init (&number, G_TYPE_DOUBLE));
  return g_value_get_double (&number);
}

/* Sets @wide to the integer in the range that is nearest to the number. */
static void
init_nearest_integer (GValue *wide, double number, const IntegerRange *range)
{
  if (isnan (number) || number <= (double) range->min)
    g_value_set_int64 (g_value_init (wide, G_TYPE_INT64), range->min);
  else if (number >= (double) range->max)
    g_value_set_uint64 (g_value_init (wide, G_TYPE_UINT64), range->max);
  else if (number < 0)
    g_value_set_int64 (g_value_init (wide, G_TYPE_INT64), (gint64) round (number));
  else
    g_value_set_uint64 (g_value_init (wide, G_TYPE_UINT64), (guint64) round (number));
}

static gboolean
set_number (GValue *to, double number)
{
  const IntegerRange *range = find_integer_range (G_VALUE_TYPE (to));
  g_auto (GValue) wide = G_VALUE_INIT;

  if (G_VALUE_HOLDS_BOOLEAN (to))
    {
      g_value_set_boolean (to, number != 0);
      return TRUE;
    }

  if (range != NULL)
    init_nearest_integer (&wide, number, range);
  else
    g_value_set_double (g_value_init (&wide, G_TYPE_DOUBLE), number);
  g_value_transform (&wide, to);
  return range == NULL || (number >= (double) range->min && number <= (double) range->max);
}

gboolean
gpu_convert (const GValue *from, GValue *to)
{
  if (!g_value_type_compatible (G_VALUE_TYPE (from), G_VALUE_TYPE (to)))
    return set_number (to, get_number (from));

  g_value_copy (from, to);
  return TRUE;
}
