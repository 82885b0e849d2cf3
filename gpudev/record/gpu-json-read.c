#include "gpu-json-private.h"

#include <string.h>

#include "util/gpu-error-private.h"

/* Each reader returns NULL, or what it expected in place of the value that it met. */

static const char *
read_unsigned (json_object *json, guint64 limit, guint64 *number)
{
  if (json_object_is_type (json, json_type_int) && json_object_get_int64 (json) >= 0
      && (*number = json_object_get_uint64 (json)) <= limit)
    return NULL;
  return limit == G_MAXUINT32 ? "a whole number from 0 to 4294967295"
                              : "a whole number from 0 to 18446744073709551615";
}

static const char *
read_string (json_object *json, const char **text)
{
  if (!json_object_is_type (json, json_type_string))
    return "a string";

  *text = json_object_get_string (json);
  return g_utf8_validate (*text, json_object_get_string_len (json), NULL)
             ? NULL
             : "a string of Unicode characters other than NUL";
}

/* What has no nick is saved as a number: plain for an enumeration, and "0x…" for bits. */
static const char *
read_member (json_object *json, const GpuRow *row, guint64 *value)
{
  const char *nick;

  if (row->type == GPU_VALUE_ENUM && json_object_is_type (json, json_type_int))
    return read_unsigned (json, G_MAXUINT32, value);
  if (row->type == GPU_VALUE_FLAG && json_object_is_type (json, json_type_int))
    return read_unsigned (json, G_MAXUINT64, value);
  if (read_string (json, &nick) != NULL)
    return "a name";

  for (const GFlagsValue *member = row->values; member->value_nick != NULL; member++)
    if (g_str_equal (member->value_nick, nick))
      {
        *value = member->value;
        return NULL;
      }

  if (row->kind == GPU_KIND_FLAGS && g_str_has_prefix (nick, "0x")
      && g_ascii_string_to_unsigned (nick + 2, 16, 0, G_MAXUINT64, value, NULL))
    return NULL;
  return "only names that this gpudev knows";
}

static const char *
read_flags (json_object *json, const GpuRow *row, guint64 *flags)
{
  if (!json_object_is_type (json, json_type_array))
    return "a list of names";

  for (gsize i = 0; i < json_object_array_length (json); i++)
    {
      guint64 bits = 0;
      const char *expected = read_member (json_object_array_get_idx (json, i), row, &bits);

      if (expected != NULL)
        return expected;
      *flags |= bits;
    }
  return NULL;
}

static GStrv
read_strv (json_object *json)
{
  g_auto (GStrv) words = NULL;

  if (!json_object_is_type (json, json_type_array))
    return NULL;

  words = g_new0 (char *, json_object_array_length (json) + 1);
  for (gsize i = 0; i < json_object_array_length (json); i++)
    {
      const char *word;

      if (read_string (json_object_array_get_idx (json, i), &word) != NULL)
        return NULL;
      words[i] = g_strdup (word);
    }
  return g_steal_pointer (&words);
}

static gboolean
is_finite_number (json_object *json)
{
  return (json_object_is_type (json, json_type_double) || json_object_is_type (json, json_type_int))
         && isfinite (json_object_get_double (json));
}

static GVariant *
read_variant (json_object *json, const GVariantType *type)
{
  gboolean tuple = g_variant_type_is_tuple (type);
  g_auto (GVariantBuilder) builder = {};
  const GVariantType *item_type;
  const char *text;
  guint64 number;

  if (g_variant_type_equal (type, G_VARIANT_TYPE_STRING))
    return read_string (json, &text) == NULL ? g_variant_new_string (text) : NULL;
  if (g_variant_type_equal (type, G_VARIANT_TYPE_UINT32))
    return read_unsigned (json, G_MAXUINT32, &number) == NULL ? g_variant_new_uint32 (number)
                                                              : NULL;
  if (g_variant_type_equal (type, G_VARIANT_TYPE_UINT64))
    return read_unsigned (json, G_MAXUINT64, &number) == NULL ? g_variant_new_uint64 (number)
                                                              : NULL;
  if (g_variant_type_equal (type, G_VARIANT_TYPE_BOOLEAN))
    return json_object_is_type (json, json_type_boolean)
               ? g_variant_new_boolean (json_object_get_boolean (json))
               : NULL;

  /* Adding 0 turns -0 into 0, as for a number on its own. */
  if (g_variant_type_equal (type, G_VARIANT_TYPE_DOUBLE))
    return is_finite_number (json) ? g_variant_new_double (json_object_get_double (json) + 0.0)
                                   : NULL;

  if (!json_object_is_type (json, json_type_array)
      || (tuple && json_object_array_length (json) != g_variant_type_n_items (type)))
    return NULL;

  g_variant_builder_init (&builder, type);
  item_type = tuple ? g_variant_type_first (type) : g_variant_type_element (type);
  for (gsize i = 0; i < json_object_array_length (json); i++)
    {
      GVariant *item = read_variant (json_object_array_get_idx (json, i), item_type);

      if (item == NULL)
        return NULL;
      g_variant_builder_add_value (&builder, item);
      item_type = tuple ? g_variant_type_next (item_type) : item_type;
    }
  return g_variant_builder_end (&builder);
}

static const char *
read_integer (json_object *json, const GpuRow *row, guint64 *value)
{
  if (row->type == GPU_VALUE_ENUM || row->type == GPU_VALUE_FLAG)
    return read_member (json, row, value);

  switch (row->kind)
    {
    case GPU_KIND_BOOLEAN:
      *value = json_object_get_boolean (json);
      return json_object_is_type (json, json_type_boolean) ? NULL : "true or false";
    case GPU_KIND_INT:
      *value = json_object_get_int64 (json);
      return json_object_is_type (json, json_type_int) && (gint64) *value == (int) *value
                 ? NULL
                 : "a whole number from -2147483648 to 2147483647";
    case GPU_KIND_FLAGS:
      return read_flags (json, row, value);
    default:
      return read_unsigned (json, row->kind == GPU_KIND_UINT ? G_MAXUINT32 : G_MAXUINT64, value);
    }
}

static const char *
read_cell (json_object *json, GpuRecord *record, guint index)
{
  const GpuRow *row = &record->table->rows[index];
  const char *expected, *text = NULL;
  guint64 value = 0;

  switch (row->kind)
    {
    case GPU_KIND_OBJECT:
      return NULL;
    case GPU_KIND_DOUBLE:
      if (is_finite_number (json))
        gpu_record_set_double (record, index, json_object_get_double (json));
      expected = "a finite number";
      break;
    case GPU_KIND_STRING:
      expected = read_string (json, &text);
      gpu_record_take (record, index, expected == NULL ? g_strdup (text) : NULL);
      break;
    case GPU_KIND_STRV:
      gpu_record_take (record, index, read_strv (json));
      expected = "a list of strings";
      break;
    case GPU_KIND_VARIANT:
      gpu_record_take (record, index, read_variant (json, G_VARIANT_TYPE (row->signature)));
      expected = row->type == GPU_VALUE_NAME_VERSIONS ? "a list of [name, version]"
                 : row->type == GPU_VALUE_NUMBERS
                     ? "a list of whole numbers"
                     : "a list of the items that the reference describes";
      break;
    default:
      expected = read_integer (json, row, &value);
      if (expected == NULL)
        gpu_record_set_uint (record, index, value);
      break;
    }
  return gpu_record_has (record, index) ? NULL : expected;
}

gboolean
gpu_json_fail (json_object *json, const char *place, const char *key, const char *expected,
               GError **error)
{
  return gpu_set_error (error, GPU_ERROR_INVALID_SNAPSHOT, "%s%s%s: expected %s, not %.60s", place,
                        *place != '\0' && *key != '\0' ? "." : "", key, expected,
                        json_object_to_json_string_ext (json, JSON_C_TO_STRING_NOSLASHESCAPE));
}

GpuRecord *
gpu_json_to_record (json_object *json, const GpuTable *table, const char *place, GError **error)
{
  g_autoptr (GpuRecord) record = NULL;

  if (!json_object_is_type (json, json_type_object))
    {
      gpu_json_fail (json, place, "", "an object", error);
      return NULL;
    }

  record = gpu_record_new (table);
  for (guint i = 0; i < table->n_rows; i++)
    {
      json_object *value = json_object_object_get (json, table->rows[i].name);
      const char *expected = value != NULL ? read_cell (value, record, i) : NULL;

      if (expected != NULL)
        {
          gpu_json_fail (value, place, table->rows[i].name, expected, error);
          return NULL;
        }
    }
  return g_steal_pointer (&record);
}

static json_object *
fail_at (const char *text, gsize offset, const char *cause, GError **error)
{
  const char *line_start = text;
  guint line = 1;

  for (gsize i = 0; i < offset; i++)
    if (text[i] == '\n')
      {
        line++;
        line_start = text + i + 1;
      }

  gpu_set_error (error, GPU_ERROR_INVALID_SNAPSHOT, "line %u, column %ld: %s", line,
                 g_utf8_strlen (line_start, text + offset - line_start) + 1, cause);
  return NULL;
}

/* json-c clamps an integer that does not fit, and does not say so. */
static const char *
find_huge_integer (const char *text)
{
  static const char largest[] = "18446744073709551615";

  for (const char *at = text; *(at += strcspn (at, "\"0123456789")) != '\0';)
    {
      gsize digits = strspn (at, "0123456789");
      gsize length = strspn (at, "0123456789.eE+-");

      if (*at == '"')
        {
          for (at++; *(at += strcspn (at, "\"\\")) == '\\' && at[1] != '\0';)
            at += 2;
          length = *at != '\0';
        }
      else if (length == digits && (digits > 20 || (digits == 20 && strncmp (at, largest, 20) > 0)))
        return at;
      at += length;
    }
  return NULL;
}

json_object *
gpu_json_parse (const char *text, gsize length, GError **error)
{
  g_autoptr (json_object) json = NULL;
  enum json_tokener_error code;
  json_tokener *tokener;
  const char *bad;
  gsize end;

  if (g_str_has_prefix (text, "\xef\xbb\xbf"))
    {
      text += 3;
      length -= 3;
    }

  if (!g_utf8_validate_len (text, length, &bad))
    return fail_at (text, bad - text, "the text is not UTF-8; save it as that, not as UTF-16",
                    error);
  if (text[strspn (text, " \t\r\n")] == '\0')
    return fail_at (text, 0, "the file is empty", error);

  /* Not strict, because json-c 0.18 then refuses every character beyond ASCII. */
  tokener = json_tokener_new_ex (GPU_JSON_MAX_DEPTH + 1);
  json = json_tokener_parse_ex (tokener, text, (int) length);
  code = json_tokener_get_error (tokener);
  end = MIN (json_tokener_get_parse_end (tokener), length);
  json_tokener_free (tokener);

  if (code == json_tokener_continue)
    return fail_at (text, length, "the file is cut off", error);
  if (code == json_tokener_error_depth)
    return fail_at (text, end, "nesting is deeper than " G_STRINGIFY (GPU_JSON_MAX_DEPTH) " levels",
                    error);
  if (code != json_tokener_success)
    {
      g_autofree char *cause = g_strconcat ("not JSON: ", json_tokener_error_desc (code), NULL);

      return fail_at (text, end, cause, error);
    }
  if (text[end + strspn (text + end, " \t\r\n")] != '\0')
    return fail_at (text, end, "not JSON: more text follows the end", error);
  if (!json_object_is_type (json, json_type_object))
    return fail_at (text, 0, "expected a JSON object", error);
  if ((bad = find_huge_integer (text)) != NULL)
    return fail_at (text, bad - text, "the number does not fit in 64 bits", error);
  return g_steal_pointer (&json);
}
