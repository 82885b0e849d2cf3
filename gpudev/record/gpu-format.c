#include "gpu-format-private.h"

#include <gio/gio.h>

#include "gpu-record-object-private.h"
#include "util/gpu-text-private.h"
#include "util/gpu-units-private.h"

static void
append_text (GString *out, const char *text)
{
  g_autofree char *escaped = gpu_text_escape (text);

  g_string_append (out, escaped);
}

static void
append_uint (GString *out, guint64 number)
{
  char digits[sizeof "18446744073709551615"];

  g_string_append_len (out, digits,
                       g_snprintf (digits, sizeof digits, "%" G_GUINT64_FORMAT, number));
}

static void
append_version (GString *out, guint32 version)
{
  g_autofree char *text = gpu_text_from_version (version);

  g_string_append (out, text);
}

static void
append_words (GString *out, const GpuRow *row, GStrv words, GpuStyle style)
{
  const char *bare_separator = row->type == GPU_VALUE_LIST ? ";" : " ";
  g_autofree char *joined = g_strjoinv (style == GPU_STYLE_BARE ? bare_separator : ", ", words);

  append_text (out, style == GPU_STYLE_READABLE && words[0] == NULL ? "none" : joined);
}

static void
append_float (GString *out, double number, GpuStyle style)
{
  char buffer[G_ASCII_DTOSTR_BUF_SIZE];

  if (style == GPU_STYLE_READABLE)
    g_string_append_printf (out, "%.7g", number);
  else
    g_string_append (out, gpu_text_from_double (buffer, number));
}

static void append_number (GString *out, const GpuRow *row, GpuValue value, GpuStyle style);

/* An array, or a tuple in it. In a row of bytes, the items of 64 bits are the sizes. */
static void
append_items (GString *out, const GpuRow *row, GVariant *items, GpuStyle style)
{
  gboolean is_tuple = g_variant_is_of_type (items, G_VARIANT_TYPE_TUPLE);
  const char *bare_separator = is_tuple ? ":" : " ";
  const char *readable_separator = is_tuple ? " " : ", ";
  gsize length = g_variant_n_children (items);

  if (length == 0 && style == GPU_STYLE_READABLE)
    g_string_append (out, "none");

  for (gsize i = 0; i < length; i++)
    {
      g_autoptr (GVariant) item = g_variant_get_child_value (items, i);
      GVariantClass class = g_variant_classify (item);

      if (i > 0)
        g_string_append (out, style == GPU_STYLE_BARE ? bare_separator : readable_separator);

      if (class == G_VARIANT_CLASS_TUPLE)
        append_items (out, row, item, style);
      else if (class == G_VARIANT_CLASS_STRING)
        append_text (out, g_variant_get_string (item, NULL));
      else if (class == G_VARIANT_CLASS_BOOLEAN)
        g_string_append (out, g_variant_get_boolean (item) ? "true" : "false");
      else if (class == G_VARIANT_CLASS_DOUBLE)
        append_float (out, g_variant_get_double (item), style);
      else if (class == G_VARIANT_CLASS_UINT32 && row->type == GPU_VALUE_NAME_VERSIONS)
        append_version (out, g_variant_get_uint32 (item));
      else if (class == G_VARIANT_CLASS_UINT32)
        append_uint (out, g_variant_get_uint32 (item));
      else if (g_strcmp0 (row->unit, "bytes") == 0)
        append_number (out, row, (GpuValue){ .u = g_variant_get_uint64 (item) }, style);
      else if (is_tuple)
        g_string_append_printf (out, "0x%" G_GINT64_MODIFIER "x", g_variant_get_uint64 (item));
      else
        append_uint (out, g_variant_get_uint64 (item));
    }
}

static void
append_name (GString *out, const GpuRecord *record)
{
  int row = gpu_table_lookup (record->table, "name");
  g_auto (GpuHeldCell) name = {};

  if (row >= 0)
    name = gpu_record_hold (record, row);
  if (name.cell.state == GPU_CELL_PRESENT)
    append_text (out, name.cell.value.p);
}

/* An object stands for its name, and a list for its length. */
static void
append_object (GString *out, GObject *object)
{
  if (G_IS_LIST_MODEL (object))
    append_uint (out, g_list_model_get_n_items (G_LIST_MODEL (object)));
  else
    append_name (out, gpu_record_of (object));
}

static void
append_si (GString *out, double number, const char *unit)
{
  static const char *const prefixes[] = { "", "k", "M", "G", "T", "P", "E" };
  guint step = 0;

  for (; fabs (number) >= 999.5 && step + 1 < G_N_ELEMENTS (prefixes); step++)
    number /= 1000;
  g_string_append_printf (out, "%.3g %s%s", number, prefixes[step], unit);
}

/* Rounds a large quantity to a prefixed unit. Returns FALSE for a unit that takes no prefix. */
static gboolean
append_scaled (GString *out, const GpuRow *row, GpuValue value)
{
  GpuUnit unit = gpu_units_find (row->unit);
  double number = row->kind == GPU_KIND_DOUBLE ? value.d
                  : row->kind == GPU_KIND_INT  ? (double) value.i
                                               : (double) value.u;
  double scaled = number * unit.size;
  g_autofree char *size = NULL;
  g_autoptr (GString) text = NULL;

  if (gpu_text_has_word ("Hz B/s FLOP/s", unit.quantity))
    {
      append_si (out, scaled, unit.quantity);
      return TRUE;
    }
  if (!g_str_equal (unit.quantity, "B") || scaled < 0 || scaled >= 0x1p64)
    return FALSE;

  size = g_format_size_full ((guint64) scaled, G_FORMAT_SIZE_IEC_UNITS);

  /* Its no-break space would be a question mark in a program that sets no locale. */
  text = g_string_new (size);
  g_string_replace (text, "\u00a0", " ", 1);
  g_string_append (out, text->str);
  return TRUE;
}

static void
append_number (GString *out, const GpuRow *row, GpuValue value, GpuStyle style)
{
  gboolean readable = style == GPU_STYLE_READABLE;

  if (readable && row->unit != NULL && append_scaled (out, row, value))
    return;

  if (row->type == GPU_VALUE_DOUBLE && readable)
    g_string_append_printf (out, "%.15g", round (value.d * 10) / 10);
  else if (row->kind == GPU_KIND_DOUBLE)
    append_float (out, value.d, style);
  else if (row->kind == GPU_KIND_INT && value.i < 0)
    g_string_append_printf (out, "%" G_GINT64_FORMAT, value.i);
  else if (row->type == GPU_VALUE_HEX && readable)
    g_string_append_printf (out, "0x%04x", (guint) value.u);
  else if (row->type == GPU_VALUE_VERSION && readable)
    append_version (out, value.u);
  else
    append_uint (out, value.u);

  if (readable && row->unit != NULL)
    g_string_append_printf (out, " %s", row->unit);
}

void
gpu_format_append_value (GString *out, const GpuRow *row, GpuValue value, GpuStyle style)
{
  g_auto (GStrv) nicks = NULL;

  switch (row->kind)
    {
    case GPU_KIND_BOOLEAN:
      if (style == GPU_STYLE_READABLE)
        g_string_append (out, value.u ? "yes" : "no");
      else
        g_string_append (out, value.u ? "true" : "false");
      break;
    case GPU_KIND_ENUM:
      if (gpu_row_get_nick (row, value.u) != NULL)
        g_string_append (out, gpu_row_get_nick (row, value.u));
      else
        append_uint (out, value.u);
      break;
    case GPU_KIND_FLAGS:
      nicks = gpu_row_get_flag_nicks (row, value.u);
      append_words (out, row, nicks, style);
      break;
    case GPU_KIND_STRING:
      append_text (out, value.p);
      break;
    case GPU_KIND_STRV:
      append_words (out, row, value.p, style);
      break;
    case GPU_KIND_VARIANT:
      append_items (out, row, value.p, style);
      break;
    case GPU_KIND_OBJECT:
      append_object (out, value.p);
      break;
    default:
      append_number (out, row, value, style);
      break;
    }
}

char *
gpu_format_value (const GpuRow *row, GpuValue value, GpuStyle style)
{
  GString *out = g_string_new (NULL);

  gpu_format_append_value (out, row, value, style);
  return g_string_free (out, FALSE);
}
