/* A record is its table's number, then each cell's state and code and, if it is present, its
 * value: eight bytes, or a length and that many bytes.
 *
 * A reading is its two times, the origin of its PIDs and its record, then its problem and its facts
 * (none or one of each), its processes, its events and its parts, each after their number. */

#include "gpu-codec-private.h"

#include <string.h>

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

static void
put_record (GByteArray *out, const GpuRecord *record)
{
  guint32 table = 0;

  while (gpu_tables[table] != record->table)
    table++;
  put_u32 (out, table);

  for (guint i = 0; i < record->table->n_rows; i++)
    {
      GpuKind kind = record->table->rows[i].kind;
      GpuCell cell = record->cells[i];

      if (kind == GPU_KIND_OBJECT && cell.state != GPU_CELL_REFERENCE)
        cell = (GpuCell){ 0 };

      put_u32 (out, cell.state);
      put_u32 (out, cell.code);
      if (cell.state == GPU_CELL_PRESENT)
        put_value (out, kind, cell.value);
      else if (cell.state == GPU_CELL_REFERENCE)
        put_value (out, GPU_KIND_STRING, cell.value);
    }
}

void
gpu_codec_put_record (GpuPipe *pipe, GpuFrameType type, guint tag, const GpuRecord *record)
{
  g_autoptr (GByteArray) payload = g_byte_array_sized_new (8192);

  put_record (payload, record);
  gpu_pipe_put (pipe, type, tag, payload->data, payload->len);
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

static gboolean
take_cell (Cursor *cursor, GpuRecord *record, guint index)
{
  g_autofree char *id = NULL;
  guint32 state;
  gint32 code;

  if (!take (cursor, &state, sizeof state) || !take (cursor, &code, sizeof code))
    return FALSE;

  switch (state)
    {
    case GPU_CELL_PRESENT:
      return take_value (cursor, record, index);
    case GPU_CELL_REFERENCE:
      if (record->table->rows[index].kind != GPU_KIND_OBJECT || (id = take_string (cursor)) == NULL)
        return FALSE;
      gpu_record_set_reference (record, index, id);
      return TRUE;
    case GPU_CELL_MISSING:
    case GPU_CELL_REFUSED:
    case GPU_CELL_UNSUPPORTED:
    case GPU_CELL_FORBIDDEN:
    case GPU_CELL_MALFORMED:
      gpu_record_set_missing (record, index, state, code);
      return TRUE;
    default:
      return FALSE;
    }
}

static GpuRecord *
take_record (Cursor *cursor)
{
  g_autoptr (GpuRecord) record = NULL;
  guint32 table;

  if (!take (cursor, &table, sizeof table) || table >= G_N_ELEMENTS (gpu_tables))
    return NULL;

  record = gpu_record_new (gpu_tables[table]);
  for (guint i = 0; i < record->table->n_rows; i++)
    if (!take_cell (cursor, record, i))
      return NULL;
  return g_steal_pointer (&record);
}

GpuRecord *
gpu_codec_parse_record (const GpuFrame *frame)
{
  Cursor cursor = { frame->payload, frame->size };
  g_autoptr (GpuRecord) record = take_record (&cursor);

  return cursor.left == 0 ? g_steal_pointer (&record) : NULL;
}

GpuRecord *
gpu_codec_parse_target (const GpuFrame *frame)
{
  g_autoptr (GpuRecord) record =
      frame->type == GPU_FRAME_TARGET ? gpu_codec_parse_record (frame) : NULL;

  if (record == NULL || record->table != &gpu_target_table
      || gpu_record_get_uint (record, GPU_TARGET_ROW_TIMEOUT) > G_TIME_SPAN_DAY)
    return NULL;
  return g_steal_pointer (&record);
}

gboolean
gpu_codec_parse_question (const GpuFrame *frame, GpuQuestion *question)
{
  Cursor cursor = { frame->payload, frame->size };

  return frame->type == GPU_FRAME_QUESTION && take (&cursor, question, sizeof *question)
         && cursor.left == 0 && question->period >= 0 && question->period <= G_TIME_SPAN_DAY;
}

static void
put_u64 (GByteArray *out, guint64 number)
{
  g_byte_array_append (out, (const guint8 *) &number, sizeof number);
}

static void
put_optional_record (GByteArray *out, const GpuRecord *record)
{
  put_u32 (out, record != NULL);
  if (record != NULL)
    put_record (out, record);
}

static void
put_entries (GByteArray *out, const GArray *entries)
{
  put_u32 (out, entries->len);
  for (guint i = 0; i < entries->len; i++)
    {
      put_u64 (out, gpu_entry_at (entries, i)->key);
      put_record (out, gpu_entry_at (entries, i)->record);
    }
}

void
gpu_codec_put_reading (GpuPipe *pipe, guint tag, const GpuReading *reading)
{
  g_autoptr (GByteArray) out = g_byte_array_sized_new (1024);

  put_u64 (out, reading->started);
  put_u64 (out, reading->finished);
  put_u32 (out, reading->pid_origin);
  put_record (out, reading->record);

  put_optional_record (out, reading->problem);
  put_optional_record (out, reading->facts);

  put_entries (out, reading->processes);
  put_entries (out, reading->events);
  put_entries (out, reading->parts);
  gpu_pipe_put (pipe, GPU_FRAME_READING, tag, out->data, out->len);
}

/* A reading's records refer to nothing, and each enumeration has a value that GObject accepts.
 * A problem has a message. */
static GpuRecord *
take_plain_record (Cursor *cursor, const GpuTable *table)
{
  g_autoptr (GpuRecord) record = take_record (cursor);

  if (record == NULL || record->table != table
      || (table == &gpu_problem_table && !gpu_record_has (record, GPU_PROBLEM_ROW_MESSAGE)))
    return NULL;

  for (guint i = 0; i < table->n_rows; i++)
    if (record->cells[i].state == GPU_CELL_REFERENCE
        || (table->rows[i].kind == GPU_KIND_ENUM && gpu_record_has (record, i)
            && gpu_row_get_nick (&table->rows[i], gpu_record_get_uint (record, i)) == NULL))
      return NULL;
  return g_steal_pointer (&record);
}

static gboolean
take_time (Cursor *cursor, gint64 *time)
{
  return take (cursor, time, sizeof *time) && *time >= 0 && *time < G_MAXINT64 / 1000;
}

static gboolean
take_pid_origin (Cursor *cursor, GpuPidOrigin *origin)
{
  guint32 number;

  if (!take (cursor, &number, sizeof number) || number > GPU_PID_ORIGIN_UNKNOWN)
    return FALSE;

  *origin = number;
  return TRUE;
}

static gboolean
take_optional_record (Cursor *cursor, const GpuTable *table, GpuRecord **record)
{
  guint32 count;

  if (!take (cursor, &count, sizeof count) || count > 1)
    return FALSE;
  return count == 0 || (*record = take_plain_record (cursor, table)) != NULL;
}

GpuRecord *
gpu_codec_parse_problem (const GpuFrame *frame)
{
  Cursor cursor = { frame->payload, frame->size };

  return take_plain_record (&cursor, &gpu_problem_table);
}

static gboolean
take_entries (Cursor *cursor, const GpuTable *table, GArray *entries)
{
  guint32 count;

  if (!take (cursor, &count, sizeof count))
    return FALSE;

  for (guint32 i = 0; i < count; i++)
    {
      GpuEntry entry;

      if (!take (cursor, &entry.key, sizeof entry.key)
          || (entry.record = take_plain_record (cursor, table)) == NULL)
        return FALSE;
      g_array_append_val (entries, entry);
    }
  return TRUE;
}

GpuReading *
gpu_codec_parse_reading (const GpuFrame *frame)
{
  g_autoptr (GpuReading) reading = gpu_reading_new (GPU_MONITOR_STATE_LOST);
  Cursor cursor = { frame->payload, frame->size };

  if (!take_time (&cursor, &reading->started) || !take_time (&cursor, &reading->finished)
      || !take_pid_origin (&cursor, &reading->pid_origin))
    return NULL;

  gpu_record_free (reading->record);
  reading->record = take_plain_record (&cursor, &gpu_monitor_table);
  if (reading->record == NULL || !gpu_record_has (reading->record, GPU_MONITOR_ROW_STATE)
      || !take_optional_record (&cursor, &gpu_problem_table, &reading->problem)
      || !take_optional_record (&cursor, &gpu_card_table, &reading->facts)
      || !take_entries (&cursor, &gpu_process_table, reading->processes)
      || !take_entries (&cursor, &gpu_event_table, reading->events)
      || !take_entries (&cursor, &gpu_card_table, reading->parts) || cursor.left != 0)
    return NULL;
  return g_steal_pointer (&reading);
}
