#include "gpu-json-private.h"

#include "gpu-record-object-private.h"
#include "util/gpu-listing-private.h"
#include "util/gpu-text-private.h"

static json_object *
from_strv (GStrv words)
{
  json_object *array = json_object_new_array ();

  for (; *words != NULL; words++)
    json_object_array_add (array, json_object_new_string (*words));
  return array;
}

static json_object *
from_double (double number)
{
  char buffer[G_ASCII_DTOSTR_BUF_SIZE];

  return json_object_new_double_s (number, gpu_text_from_double (buffer, number));
}

static json_object *
from_variant (GVariant *variant)
{
  json_object *array;

  if (g_variant_is_of_type (variant, G_VARIANT_TYPE_STRING))
    return json_object_new_string (g_variant_get_string (variant, NULL));
  if (g_variant_is_of_type (variant, G_VARIANT_TYPE_UINT32))
    return json_object_new_uint64 (g_variant_get_uint32 (variant));
  if (g_variant_is_of_type (variant, G_VARIANT_TYPE_UINT64))
    return json_object_new_uint64 (g_variant_get_uint64 (variant));
  if (g_variant_is_of_type (variant, G_VARIANT_TYPE_BOOLEAN))
    return json_object_new_boolean (g_variant_get_boolean (variant));
  if (g_variant_is_of_type (variant, G_VARIANT_TYPE_DOUBLE))
    return from_double (g_variant_get_double (variant));

  array = json_object_new_array ();
  for (gsize i = 0; i < g_variant_n_children (variant); i++)
    {
      g_autoptr (GVariant) child = g_variant_get_child_value (variant, i);

      json_object_array_add (array, from_variant (child));
    }
  return array;
}

json_object *
gpu_json_from_objects (const GPtrArray *objects)
{
  json_object *array = json_object_new_array ();

  for (guint i = 0; i < objects->len; i++)
    json_object_array_add (array, gpu_json_from_record (gpu_record_of (objects->pdata[i])));
  return array;
}

static json_object *
from_object (GObject *object)
{
  g_autoptr (GPtrArray) items = NULL;

  if (!G_IS_LIST_MODEL (object))
    return gpu_json_from_record (gpu_record_of (object));

  items = gpu_listing_ref_items (object);
  return gpu_json_from_objects (items);
}

json_object *
gpu_json_from_value (const GpuRow *row, GpuValue value)
{
  g_auto (GStrv) nicks = NULL;

  if (row->type == GPU_VALUE_ENUM || row->type == GPU_VALUE_FLAG)
    {
      const char *nick = gpu_row_get_nick (row, value.u);

      return nick != NULL ? json_object_new_string (nick) : json_object_new_uint64 (value.u);
    }

  switch (row->kind)
    {
    case GPU_KIND_BOOLEAN:
      return json_object_new_boolean (value.u != 0);
    case GPU_KIND_INT:
      return json_object_new_int64 (value.i);
    case GPU_KIND_DOUBLE:
      return from_double (value.d);
    case GPU_KIND_FLAGS:
      nicks = gpu_row_get_flag_nicks (row, value.u);
      return from_strv (nicks);
    case GPU_KIND_STRING:
      return json_object_new_string (value.p);
    case GPU_KIND_STRV:
      return from_strv (value.p);
    case GPU_KIND_VARIANT:
      return from_variant (value.p);
    case GPU_KIND_OBJECT:
      return from_object (value.p);
    default:
      return json_object_new_uint64 (value.u);
    }
}

json_object *
gpu_json_from_record (const GpuRecord *record)
{
  json_object *object = json_object_new_object ();

  for (guint i = 0; i < record->table->n_rows; i++)
    {
      g_auto (GpuHeldCell) held = gpu_record_hold (record, i);

      if (held.cell.state == GPU_CELL_PRESENT)
        json_object_object_add_ex (object, held.row->name,
                                   gpu_json_from_value (held.row, held.cell.value),
                                   JSON_C_OBJECT_ADD_KEY_IS_NEW | JSON_C_OBJECT_KEY_IS_CONSTANT);
    }
  return object;
}
