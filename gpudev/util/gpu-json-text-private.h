#pragma once

#include <glib.h>
#include <json.h>

/* json-glib exports these names too, and in a process that holds both libraries either may
 * answer. */
#pragma GCC poison json_object_get_type json_object_equal json_object_iter_next

G_DEFINE_AUTOPTR_CLEANUP_FUNC (json_object, json_object_put)

/* NULL where the object has no such member, or that is not a string. */
const char *gpu_json_get_string (json_object *object, const char *key);

/* The text is safe in a terminal. */
char *gpu_json_to_text (json_object *json, gboolean pretty);
