#include "gpu-fdinfo-private.h"

#include <string.h>

constexpr int MAX_REGIONS = 16;
constexpr guint64 MAX_HERTZ = (guint64) 30000 * 1000000;
constexpr guint64 MAX_BYTES = (guint64) 1 << 48;

/* amdgpu gives a region under two keys, so regions are collected before they are added up. */
typedef struct
{
  guint count;
  const char *names[MAX_REGIONS];
  guint64 bytes[MAX_REGIONS];
  gboolean incomplete;
} Regions;

/* Finds the engine, or adds it. NULL when there is no room. */
static GpuEngine *
get_engine (GpuClient *self, const char *name)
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
  if (i == MAX_REGIONS || scale == 0 || number > MAX_BYTES / scale)
    {
      regions->incomplete = TRUE;
      return;
    }

  regions->names[i] = name;
  regions->bytes[i] = number * scale;
  regions->count = MAX (regions->count, i + 1);
}

static gboolean
starts_with_any (const char *name, const char *const *prefixes)
{
  for (; *prefixes != NULL; prefixes++)
    if (g_str_has_prefix (name, *prefixes))
      return TRUE;
  return FALSE;
}

/* The other regions, such as amdgpu's "cpu" and "doorbell", are nothing that the card computes in.
 */
static void
add_up (const Regions *regions, GpuClient *client)
{
  static const char *const own[] = { "vram", "local", NULL };
  static const char *const system[] = { "gtt", "system", "memory", NULL };

  if (regions->incomplete)
    return;

  for (guint i = 0; i < regions->count; i++)
    if (starts_with_any (regions->names[i], own))
      {
        client->own_memory += regions->bytes[i];
        client->has_own_memory = TRUE;
      }
    else if (starts_with_any (regions->names[i], system))
      {
        client->system_memory += regions->bytes[i];
        client->has_system_memory = TRUE;
      }
}

/* 0 for an absurd number, or an unknown unit. */
static guint32
to_megahertz (guint64 number, const char *unit)
{
  guint64 scale = *unit == '\0' || g_str_equal (unit, "Hz") ? 1
                  : g_str_equal (unit, "KHz")               ? 1000
                  : g_str_equal (unit, "MHz")               ? 1000000
                                                            : 0;

  return scale != 0 && number <= MAX_HERTZ / scale ? (number * scale + 500000) / 1000000 : 0;
}

static void
add_clock_key (GpuClient *client, const char *key, guint64 number, const char *unit)
{
  const char *highest = after (key, "maxfreq-");
  const char *name = highest ?: after (key, "curfreq-");
  GpuEngine *engine = name != NULL ? get_engine (client, name) : NULL;

  if (engine != NULL && highest != NULL)
    engine->max_megahertz = to_megahertz (number, unit);
  else if (engine != NULL)
    engine->megahertz = to_megahertz (number, unit);
}

static void
add_engine_key (GpuClient *client, const char *key, guint64 number, const char *unit)
{
  const char *capacity = after (key, "engine-capacity-");
  const char *total = after (key, "total-cycles-");
  const char *cycles = after (key, "cycles-");
  const char *name = capacity ?: total ?: cycles ?: after (key, "engine-");
  GpuEngine *engine;

  if (name == NULL)
    return;

  engine = get_engine (client, name);
  if (engine == NULL || (*unit != '\0' && !g_str_equal (unit, "ns")))
    {
      client->has_unread_work = TRUE;
      return;
    }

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
  Regions regions = {};
  char *line;

  *client = (GpuClient){ 0 };
  while ((line = strsep (&text, "\n")) != NULL)
    {
      const char *key = after (strsep (&line, ":"), "drm-");
      const char *region;
      guint64 number;
      char *unit;

      if (key == NULL || line == NULL)
        continue;

      g_strstrip (line);
      if (g_str_equal (key, "pdev"))
        g_strlcpy (client->address, line, sizeof client->address);
      if (!g_ascii_isdigit (*line))
        continue;

      number = g_ascii_strtoull (line, &unit, 10);
      g_strchug (unit);
      if (g_str_equal (key, "client-id"))
        {
          client->id = number;
          client->has_id = TRUE;
        }
      else if ((region = after (key, "resident-") ?: after (key, "memory-")) != NULL)
        add_region (&regions, region, number, unit);
      else if (g_str_has_prefix (key, "curfreq-") || g_str_has_prefix (key, "maxfreq-"))
        add_clock_key (client, key, number, unit);
      else
        add_engine_key (client, key, number, unit);
    }
  add_up (&regions, client);
}
