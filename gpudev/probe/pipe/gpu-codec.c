/* A record is its table's number, then each cell's state and code and, if it is present, its
 * value: eight bytes, or a length and that many bytes. */

#include "gpu-codec-private.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static const GpuTable *const tables[] = {
  &gpu_problem_table,
  &gpu_cuda_device_table,
  &gpu_cl_platform_table,
  &gpu_cl_device_table,
};

typedef struct
{
  const guint8 *at;
  gsize left;
} Cursor;

static void
put_u32 (GByteArray *out, guint32 number)
{
  g_byte_array_append (out, (const guint8 *) &number, sizeof number);
}

static void
put_bytes (GByteArray *out, gconstpointer bytes, gsize size)
{
  put_u32 (out, size);
  if (size > 0)
    g_byte_array_append (out, bytes, size);
}

static void
put_value (GByteArray *out, GpuKind kind, GpuValue value)
{
  if (kind == GPU_KIND_STRING)
    put_bytes (out, value.p, strlen (value.p));
  else if (kind == GPU_KIND_VARIANT)
    put_bytes (out, g_variant_get_data (value.p), g_variant_get_size (value.p));
  else if (kind == GPU_KIND_STRV)
    {
      put_u32 (out, g_strv_length (value.p));
      for (GStrv word = value.p; *word != NULL; word++)
        put_bytes (out, *word, strlen (*word));
    }
  else
    g_byte_array_append (out, (const guint8 *) &value, sizeof value);
}

void
gpu_wire_put (GByteArray *out, GpuFrameType type, guint source, gconstpointer payload, gsize size)
{
  GpuFrame frame = { size, type, source };

  g_byte_array_append (out, (const guint8 *) &frame, sizeof frame);
  if (size > 0)
    g_byte_array_append (out, payload, size);
}

void
gpu_wire_put_record (GByteArray *out, guint source, GpuRecord *record)
{
  g_autoptr (GByteArray) payload = g_byte_array_sized_new (8192);
  guint32 table = 0;

  while (table + 1 < G_N_ELEMENTS (tables) && tables[table] != record->table)
    table++;
  put_u32 (payload, table);

  for (guint i = 0; i < record->table->n_rows; i++)
    {
      GpuKind kind = record->table->rows[i].kind;
      GpuCell cell = kind != GPU_KIND_OBJECT ? record->cells[i] : (GpuCell){ 0 };

      put_u32 (payload, cell.state);
      put_u32 (payload, cell.code);
      if (cell.state == GPU_CELL_PRESENT)
        put_value (payload, kind, cell.value);
    }

  gpu_wire_put (out, GPU_FRAME_RECORD, source, payload->data, payload->len);
  gpu_record_free (record);
}

GpuParse
gpu_wire_next (const GByteArray *in, gsize *offset, GpuFrame *frame, const guint8 **payload)
{
  gsize left = in->len - *offset;

  if (left < sizeof *frame)
    return GPU_PARSE_INCOMPLETE;

  memcpy (frame, in->data + *offset, sizeof *frame);
  if (frame->size > GPU_WIRE_MAX_PAYLOAD || frame->type < GPU_FRAME_HELLO
      || frame->type > GPU_FRAME_END)
    return GPU_PARSE_INVALID;
  if (left - sizeof *frame < frame->size)
    return GPU_PARSE_INCOMPLETE;

  *payload = in->data + *offset + sizeof *frame;
  *offset += sizeof *frame + frame->size;
  return GPU_PARSE_FRAME;
}

static const guint8 *
skip (Cursor *cursor, gsize size)
{
  if (cursor->left < size)
    return NULL;

  cursor->at += size;
  cursor->left -= size;
  return cursor->at - size;
}

static gboolean
take (Cursor *cursor, gpointer out, gsize size)
{
  const guint8 *bytes = skip (cursor, size);

  return bytes != NULL && memcpy (out, bytes, size) != NULL;
}

static const guint8 *
take_bytes (Cursor *cursor, guint32 *size)
{
  return take (cursor, size, sizeof *size) ? skip (cursor, *size) : NULL;
}

static char *
take_string (Cursor *cursor)
{
  guint32 size;
  const char *text = (const char *) take_bytes (cursor, &size);

  return text != NULL && g_utf8_validate_len (text, size, NULL) ? g_strndup (text, size) : NULL;
}

static GStrv
take_strv (Cursor *cursor)
{
  g_auto (GStrv) words = NULL;
  guint32 count;

  if (!take (cursor, &count, sizeof count) || count > cursor->left / sizeof count)
    return NULL;

  words = g_new0 (char *, count + 1);
  for (guint32 i = 0; i < count; i++)
    if ((words[i] = take_string (cursor)) == NULL)
      return NULL;
  return g_steal_pointer (&words);
}

static GVariant *
take_variant (Cursor *cursor, const char *signature)
{
  g_autoptr (GVariant) variant = NULL;
  g_autoptr (GBytes) copy = NULL;
  guint32 size;
  const guint8 *bytes = take_bytes (cursor, &size);

  if (bytes == NULL)
    return NULL;

  copy = g_bytes_new (bytes, size);
  variant = g_variant_ref_sink (g_variant_new_from_bytes (G_VARIANT_TYPE (signature), copy, FALSE));
  return g_variant_is_normal_form (variant) ? g_steal_pointer (&variant) : NULL;
}

static gboolean
fits (GpuKind kind, GpuValue value)
{
  if (kind == GPU_KIND_INT)
    return value.i >= G_MININT && value.i <= G_MAXINT;
  if (kind == GPU_KIND_UINT || kind == GPU_KIND_ENUM)
    return value.u <= G_MAXUINT;
  return kind != GPU_KIND_OBJECT;
}

static gboolean
take_value (Cursor *cursor, GpuRecord *record, guint index)
{
  const GpuRow *row = &record->table->rows[index];
  GpuValue value;

  if (row->kind == GPU_KIND_STRING)
    gpu_record_take (record, index, take_string (cursor));
  else if (row->kind == GPU_KIND_STRV)
    gpu_record_take (record, index, take_strv (cursor));
  else if (row->kind == GPU_KIND_VARIANT)
    gpu_record_take (record, index, take_variant (cursor, row->signature));
  else if (!take (cursor, &value, sizeof value) || !fits (row->kind, value))
    return FALSE;
  else if (row->kind == GPU_KIND_DOUBLE)
    gpu_record_set_double (record, index, value.d);
  else
    gpu_record_set_uint (record, index, value.u);

  return gpu_record_has (record, index);
}

/* The rows that the registry relies on. */
static gboolean
is_usable (const GpuRecord *record)
{
  const char *id;

  if (record->table == &gpu_problem_table)
    return gpu_record_has (record, GPU_PROBLEM_ROW_MESSAGE);

  id = gpu_record_get_pointer (record, 0) ?: "";
  if (record->table == &gpu_cl_platform_table)
    return g_str_has_prefix (id, "cl-platform:");
  if (record->table == &gpu_cl_device_table)
    return g_str_has_prefix (id, "cl:")
           && gpu_record_get_uint (record, GPU_DEVICE_ROW_API) == GPU_API_OPENCL;
  return g_str_has_prefix (id, "cuda:")
         && gpu_record_get_uint (record, GPU_DEVICE_ROW_API) == GPU_API_CUDA;
}

GpuRecord *
gpu_wire_parse_record (const guint8 *payload, gsize size)
{
  g_autoptr (GpuRecord) record = NULL;
  Cursor cursor = { payload, size };
  guint32 table;

  if (!take (&cursor, &table, sizeof table) || table >= G_N_ELEMENTS (tables))
    return NULL;

  record = gpu_record_new (tables[table]);
  for (guint i = 0; i < record->table->n_rows; i++)
    {
      guint32 state;
      gint32 code;

      if (!take (&cursor, &state, sizeof state) || !take (&cursor, &code, sizeof code)
          || state > GPU_CELL_MALFORMED)
        return NULL;

      if (state != GPU_CELL_PRESENT)
        gpu_record_set_missing (record, i, state, code);
      else if (!take_value (&cursor, record, i))
        return NULL;
    }
  return cursor.left == 0 && is_usable (record) ? g_steal_pointer (&record) : NULL;
}

gssize
gpu_wire_read (int fd, GByteArray *in)
{
  guint8 chunk[16384];
  gssize size = TEMP_FAILURE_RETRY (read (fd, chunk, sizeof chunk));

  if (size > 0)
    g_byte_array_append (in, chunk, size);
  return size;
}
