#include "gpu-json-text-private.h"

#include "gpu-text-private.h"

const char *
gpu_json_get_string (json_object *object, const char *key)
{
  json_object *value = json_object_object_get (object, key);

  return json_object_is_type (value, json_type_string) ? json_object_get_string (value) : NULL;
}

char *
gpu_json_to_text (json_object *json, gboolean pretty)
{
  int flags = JSON_C_TO_STRING_NOSLASHESCAPE;

  if (pretty)
    flags |= JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED;
  return gpu_text_escape_json (json_object_to_json_string_ext (json, flags));
}
