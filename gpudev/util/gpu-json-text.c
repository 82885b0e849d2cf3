#include "gpu-json-text-private.h"

#include "gpu-text-private.h"

char *
gpu_json_to_text (json_object *json, gboolean pretty)
{
  int flags = JSON_C_TO_STRING_NOSLASHESCAPE;

  if (pretty)
    flags |= JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED;
  return gpu_text_escape_json (json_object_to_json_string_ext (json, flags));
}
