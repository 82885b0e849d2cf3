#pragma once

#include "gpu-record-private.h"
#include "util/gpu-json-text-private.h"

json_object *gpu_json_from_value (const GpuRow *row, GpuValue value);
json_object *gpu_json_from_record (const GpuRecord *record);
json_object *gpu_json_from_objects (const GPtrArray *objects);

/* Fills a record from a JSON object, but for the rows that hold objects. Unknown keys are ignored.
 * @place says where the object is in its file, for the error. */
GpuRecord *gpu_json_to_record (json_object *json, const GpuTable *table, const char *place,
                               GError **error);

#define GPU_JSON_MAX_DEPTH 16

/* Parses a JSON object from text that has a NUL after its last byte. */
json_object *gpu_json_parse (const char *text, gsize length, GError **error);

/* Sets the error for a value of the wrong type. Returns FALSE. */
gboolean gpu_json_fail (json_object *json, const char *place, const char *key, const char *expected,
                        GError **error);
