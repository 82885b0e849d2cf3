#include "gpu-amd-metrics-private.h"

#include <string.h>

/* The table starts with its size in two bytes, its format and that format's revision. */
#define VERSION(format, revision) ((format) << 8 | (revision))
constexpr int HEADER_SIZE = 4;

#define BITS(first, last) (((guint64) 2 << (last)) - ((guint64) 1 << (first)))

/* The firmware holds the hotspot just under its limit, by up to this many degrees. */
constexpr int HOTSPOT_MARGIN = 3;
#define HOTSPOT_BIT BITS (36, 36)
constexpr int HOTSPOT_OFFSET = 6;

constexpr int ENERGY_STEPS_IN_A_JOULE = 65536;

/* In version 1.9 each field has a tag of 8 bytes, with its type, its id and its number of values.
 * The types are the unsigned and signed integers of 1, 2, 4 and 8 bytes. */
constexpr int TAG_SIZE = 8;
#define TAG_TYPE(tag) ((tag) >> 20 & 0xf)
#define TAG_COUNT(tag) ((tag) & 0x3ff)
constexpr int N_TYPES = 8;
#define ENERGY_TAG (6 << 20 | 7 << 10 | 1)

typedef struct
{
  guint64 power, thermal, hardware;
} ThrottleBits;

/* The driver's own numbering, and that of the firmware of the APUs whose table lacks it. */
static const ThrottleBits common_bits = { BITS (0, 7) | BITS (16, 23), BITS (32, 43),
                                          BITS (44, 47) };
static const ThrottleBits apu_bits = { BITS (0, 3) | BITS (7, 8) | BITS (11, 12), BITS (4, 6),
                                       BITS (9, 10) };

/* The versions that say what holds the clocks down. */
static const struct
{
  guint first, last;
  gsize offset, size;
  const ThrottleBits *bits;
} throttle_fields[] = {
  { VERSION (1, 3), VERSION (1, 3), 112, 8, &common_bits },
  { VERSION (2, 1), VERSION (2, 1), 108, 4, &apu_bits },
  { VERSION (2, 2), VERSION (2, 4), 120, 8, &common_bits },
};

/* The versions that count energy in 64 bits, and the models for which they do. The others' counts
 * wrap within minutes. */
static const struct
{
  guint version, offset;
  guint16 first_model, last_model;
} energy_fields[] = {
  { VERSION (1, 3), 24, 0x7408, 0x7410 }, /* MI200 */
  { VERSION (1, 4), 24, 0, 0xffff },      { VERSION (1, 5), 88, 0, 0xffff },
  { VERSION (1, 6), 16, 0, 0xffff },      { VERSION (1, 7), 24, 0, 0xffff },
  { VERSION (1, 8), 24, 0, 0xffff },
};

static guint
get_version (const GpuAmdMetrics *self)
{
  return self->size >= HEADER_SIZE ? VERSION (self->bytes[2], self->bytes[3]) : 0;
}

/* Every field is read here. It must lie in the file, and in the size that the table claims. One
 * that the firmware does not fill is all ones. */
static gboolean
read_field (const GpuAmdMetrics *self, gsize offset, gsize size, guint64 *value)
{
  gsize claimed = self->size >= HEADER_SIZE ? self->bytes[0] | self->bytes[1] << 8 : 0;
  guint64 number = 0;

  if (offset + size > MIN (self->size, claimed))
    return FALSE;

  memcpy (&number, self->bytes + offset, size);
  *value = GUINT64_FROM_LE (number);
  return *value != BITS (0, 8 * size - 1);
}

/* A field of an unknown type has an unknown size, so it hides those after it. */
static gboolean
read_tagged_energy (const GpuAmdMetrics *self, guint64 *steps)
{
  gsize offset = HEADER_SIZE + 4;
  guint64 count, tag;

  if (!read_field (self, HEADER_SIZE, 4, &count))
    return FALSE;

  for (; count > 0 && read_field (self, offset, TAG_SIZE, &tag) && TAG_TYPE (tag) < N_TYPES;
       count--)
    {
      offset += TAG_SIZE;
      if (tag == ENERGY_TAG)
        return read_field (self, offset, sizeof *steps, steps);
      offset += TAG_COUNT (tag) << TAG_TYPE (tag) / 2;
    }
  return FALSE;
}

static gboolean
read_energy (const GpuAmdMetrics *self, guint model, guint64 *steps)
{
  if (get_version (self) == VERSION (1, 9))
    return read_tagged_energy (self, steps);

  for (guint i = 0; i < G_N_ELEMENTS (energy_fields); i++)
    if (get_version (self) == energy_fields[i].version && model >= energy_fields[i].first_model
        && model <= energy_fields[i].last_model)
      return read_field (self, energy_fields[i].offset, sizeof *steps, steps);
  return FALSE;
}

gboolean
gpu_amd_metrics_find_energy (const GpuAmdMetrics *self, guint model, double *joules)
{
  guint64 steps;

  /* The second die of an MI250 gives 0, since the first counts for both. */
  if (!read_energy (self, model, &steps) || steps == 0)
    return FALSE;

  *joules = (double) steps / ENERGY_STEPS_IN_A_JOULE;
  return TRUE;
}

/* Returns what the bits of @status mean, or NULL. */
static const ThrottleBits *
read_throttle_status (const GpuAmdMetrics *self, guint64 *status)
{
  for (guint i = 0; i < G_N_ELEMENTS (throttle_fields); i++)
    if (get_version (self) >= throttle_fields[i].first
        && get_version (self) <= throttle_fields[i].last
        && read_field (self, throttle_fields[i].offset, throttle_fields[i].size, status))
      return throttle_fields[i].bits;
  return NULL;
}

gboolean
gpu_amd_metrics_find_throttling (const GpuAmdMetrics *self, double hotspot_limit,
                                 GpuThrottleReasons *reasons)
{
  guint64 status, hotspot, doubtful = 0;
  const ThrottleBits *bits = read_throttle_status (self, &status);

  if (bits == NULL)
    return FALSE;

  /* RDNA 3 and 4 set the hotspot's bit at any temperature. */
  if (get_version (self) == VERSION (1, 3))
    {
      if (isnan (hotspot_limit) || !read_field (self, HOTSPOT_OFFSET, 2, &hotspot))
        doubtful = HOTSPOT_BIT;
      else if ((double) hotspot < hotspot_limit - HOTSPOT_MARGIN)
        status &= ~HOTSPOT_BIT;
    }

  *reasons = ((status & bits->power) ? GPU_THROTTLE_REASONS_POWER_CAP : 0)
             | ((status & ~doubtful & bits->thermal) ? GPU_THROTTLE_REASONS_THERMAL : 0)
             | ((status & bits->hardware) ? GPU_THROTTLE_REASONS_HARDWARE_THERMAL : 0);

  /* Held down for a reason that has no name here, the card is not "not throttled". */
  return *reasons != 0 || status == 0;
}
