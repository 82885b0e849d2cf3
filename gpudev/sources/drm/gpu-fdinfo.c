#include "gpu-fdinfo-private.h"

#include <string.h>

#define MAX_REGIONS 16

/* amdgpu gives a region under two keys, so regions are collected before they are added up. */
typedef struct
{
  guint count;
  const char *names[MAX_REGIONS];
  guint64 bytes[MAX_REGIONS];
} Regions;

GpuEngine *
gpu_client_get_engine (GpuClient *self, const char *name)
{
  GpuEngine *engine = self->engines;

  for (; engine < self->engines + self->n_engines; engine++)
    if (strncmp (engine->name, name, sizeof engine->name - 1) == 0)
      return engine;
  if (self->n_engines == GPU_MAX_ENGINES)
    return NULL;

  self->n_engines++;
  *engine = (GpuEngine){ .capacity = 1 };
  g_strlcpy (engine->name, name, sizeof engine->name);
  return engine;
}

static const char *
after (const char *key, const char *prefix)
{
  return g_str_has_prefix (key, prefix) ? key + strlen (prefix) : NULL;
}

static void
add_region (Regions *regions, const char *name, guint64 number, const char *unit)
{
  guint64 scale = *unit == '\0'               ? 1
                  : g_str_equal (unit, "KiB") ? 1 << 10
                  : g_str_equal (unit, "MiB") ? 1 << 20
                                              : 0;
  guint i = 0;

  while (i < regions->count && !g_str_equal (regions->names[i], name))
    i++;
  if (i == MAX_REGIONS || scale == 0 || !g_uint64_checked_mul (&number, number, scale))
    return;

  regions->names[i] = name;
  regions->bytes[i] = number;
  regions->count = MAX (regions->count, i + 1);
}

/* What counts is the card's own memory or, on a card that has none, all of it. */
static void
add_up (const Regions *regions, GpuClient *client)
{
  guint64 own = 0, all = 0;
  gboolean has_own = FALSE;

  for (guint i = 0; i < regions->count; i++)
    {
      gboolean is_own = g_str_has_prefix (regions->names[i], "vram")
                        || g_str_has_prefix (regions->names[i], "local");

      has_own |= is_own;
      own += is_own ? regions->bytes[i] : 0;
      if (!g_uint64_checked_add (&all, all, regions->bytes[i]))
        return;
    }

  client->has_memory = regions->count > 0;
  client->memory = has_own ? own : all;
}

static void
add_engine_key (GpuClient *client, const char *key, guint64 number)
{
  const char *capacity = after (key, "engine-capacity-");
  const char *total = after (key, "total-cycles-");
  const char *cycles = after (key, "cycles-");
  const char *name = capacity ?: total ?: cycles ?: after (key, "engine-");
  GpuEngine *engine = name != NULL ? gpu_client_get_engine (client, name) : NULL;

  if (engine == NULL)
    return;

  if (capacity != NULL)
    engine->capacity = MAX (number, 1);
  else if (total != NULL)
    engine->total = number;
  else if (cycles == NULL || !engine->has_time)
    engine->busy = number;

  engine->has_total |= total != NULL;
  engine->has_cycles |= cycles != NULL;
  engine->has_time |= capacity == NULL && total == NULL && cycles == NULL;
}

void
gpu_fdinfo_parse (char *text, GpuClient *client)
{
  Regions regions = { 0 };
  char *line;

  *client = (GpuClient){ 0 };
  while ((line = strsep (&text, "\n")) != NULL)
    {
      const char *key = after (strsep (&line, ":"), "drm-");
      const char *region;
      guint64 number;
      char *unit;

      if (key == NULL || line == NULL || !g_ascii_isdigit (*g_strstrip (line)))
        continue;

      number = g_ascii_strtoull (line, &unit, 10);
      if (g_str_equal (key, "client-id"))
        {
          client->id = number;
          client->has_id = TRUE;
        }
      else if ((region = after (key, "resident-") ?: after (key, "memory-")) != NULL)
        add_region (&regions, region, number, g_strchug (unit));
      else
        add_engine_key (client, key, number);
    }
  add_up (&regions, client);
}
