#include "gpu-snapshot-limits-private.h"

/* A few bytes of text make a record of kilobytes, or a parsed value of hundreds of bytes, so the
 * size alone does not bound the memory. Real devices reach the size first. The messages spell these
 * macros out. */
#define MAX_OBJECTS 32768
#define MAX_VALUES 4194304

#define TOO_MANY(limit, what) "a snapshot can't have more than " G_STRINGIFY (limit) " " what

const char *
gpu_snapshot_find_excess (const char *text, gsize length)
{
  gboolean in_string = FALSE;
  guint objects = 0, values = 0;

  if (length > (gsize) GPU_SNAPSHOT_MAX_MIB << 20)
    return TOO_MANY (GPU_SNAPSHOT_MAX_MIB, "MiB");

  for (gsize i = 0; i < length; i++)
    if (text[i] == '\\')
      i++;
    else if (text[i] == '"')
      in_string = !in_string;
    else if (!in_string)
      {
        objects += text[i] == '{';
        values += text[i] == ',' || text[i] == '[';
      }

  if (objects > MAX_OBJECTS)
    return TOO_MANY (MAX_OBJECTS, "JSON objects");
  return values > MAX_VALUES ? TOO_MANY (MAX_VALUES, "JSON values") : NULL;
}
