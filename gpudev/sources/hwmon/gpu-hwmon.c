/* Reads a card's sensors, as the kernel's hwmon/sysfs-interface.rst has them. */

#include "sources/drm/gpu-drm-private.h"

#include <string.h>

#include "util/gpu-sysfs-private.h"

#define ROW(name) GPU_MONITOR_ROW_##name

#define MILLI 1000
#define MICRO 1000000

typedef enum
{
  PLAIN,
  LIMIT,  /* 0 means that there is none */
  PWM,    /* a share of 255 */
  ENERGY, /* a counter, whose rate is the reading */
} Meaning;

/* Channel numbers differ between drivers, so a sensor is the channel with its label. Without a
 * label, it is a first channel that has none. For one row, the first line that answers counts. */
static const struct
{
  guint row;
  guint scale;
  const char *type, *label, *item;
  Meaning meaning;
} sensors[] = {
  { ROW (TEMPERATURE), MILLI, "temp", "edge", "input" },
  { ROW (TEMPERATURE), MILLI, "temp", "pkg", "input" },
  { ROW (TEMPERATURE), MILLI, "temp", NULL, "input" },
  { ROW (HOTSPOT_TEMPERATURE), MILLI, "temp", "junction", "input" },
  { ROW (MEMORY_TEMPERATURE), MILLI, "temp", "mem", "input" },
  { ROW (MEMORY_TEMPERATURE), MILLI, "temp", "vram", "input" },
  { ROW (POWER), MICRO, "power", "*", "average" },
  { ROW (POWER), MICRO, "power", "*", "input" },
  { ROW (POWER), MICRO, "energy", "card", "input", ENERGY },
  { ROW (POWER), MICRO, "energy", "pkg", "input", ENERGY },
  { ROW (POWER), MICRO, "energy", NULL, "input", ENERGY },
  { ROW (POWER_LIMIT), MICRO, "power", "*", "max", LIMIT },
  { ROW (POWER_LIMIT), MICRO, "power", "*", "cap", LIMIT },
  { ROW (POWER_LIMIT), MICRO, "power", "pkg", "max", LIMIT },
  { ROW (FAN_RPM), 1, "fan", "*", "input" },
  { ROW (FAN), 1, "pwm", "*", NULL, PWM },
  { ROW (CLOCK_HZ), 1, "freq", "sclk", "input" },
  { ROW (MEMORY_CLOCK_HZ), 1, "freq", "mclk", "input" },
};

struct _GpuHwmon
{
  char *folder;
  char *files[G_N_ELEMENTS (sensors)];
  guint energy_sensor;
  gint64 energy, energy_time; /* the time is 0 before the first sample */
};

/* Returns the channel's name, such as "temp2", or NULL. The label "*" is any first channel. */
static char *
find_channel (const char *folder, GPtrArray *names, const char *type, const char *label)
{
  g_autofree char *first = g_strconcat (type, "1", NULL);
  char buffer[GPU_SYSFS_MAX];

  if (g_strcmp0 (label, "*") == 0)
    return g_steal_pointer (&first);

  for (guint i = 0; i < names->len; i++)
    {
      const char *name = names->pdata[i];
      g_autofree char *channel = g_strndup (name, strcspn (name, "_"));

      if (!g_str_has_prefix (name, type) || !g_str_has_suffix (name, "_label"))
        continue;
      if (label == NULL && g_str_equal (channel, first))
        return NULL;
      if (label != NULL && g_strcmp0 (gpu_sysfs_read (folder, name, buffer), label) == 0)
        return g_steal_pointer (&channel);
    }
  return label == NULL ? g_steal_pointer (&first) : NULL;
}

GpuHwmon *
gpu_hwmon_new (const char *device_folder)
{
  g_autofree char *parent = g_build_filename (device_folder, "hwmon", NULL);
  g_autoptr (GPtrArray) children = gpu_sysfs_list (parent, "hwmon");
  g_autoptr (GPtrArray) names = NULL;
  GpuHwmon *self = g_new0 (GpuHwmon, 1);

  /* i915 adds one for each tile, named i915_gt0 and so on. */
  for (guint i = 0; i < children->len && self->folder == NULL; i++)
    {
      g_autofree char *folder = g_build_filename (parent, children->pdata[i], NULL);
      char buffer[GPU_SYSFS_MAX];

      if (strstr (gpu_sysfs_read (folder, "name", buffer) ?: "", "_gt") == NULL)
        self->folder = g_steal_pointer (&folder);
    }
  if (self->folder == NULL)
    return self;

  names = gpu_sysfs_list (self->folder, "");
  for (guint i = 0; i < G_N_ELEMENTS (sensors); i++)
    {
      g_autofree char *channel =
          find_channel (self->folder, names, sensors[i].type, sensors[i].label);
      g_autofree char *file = g_strjoin ("_", channel ?: "", sensors[i].item, NULL);

      if (g_ptr_array_find_with_equal_func (names, file, g_str_equal, NULL))
        self->files[i] = g_steal_pointer (&file);
    }
  return self;
}

void
gpu_hwmon_free (GpuHwmon *self)
{
  for (guint i = 0; i < G_N_ELEMENTS (sensors); i++)
    g_free (self->files[i]);
  g_free (self->folder);
  g_free (self);
}

static void
set_power_from_energy (GpuHwmon *self, guint sensor, gint64 energy, GpuRecord *record)
{
  gint64 now = g_get_monotonic_time ();

  /* Microjoules a microsecond are watts. A counter that went down was reset. */
  if (self->energy_time != 0 && self->energy_sensor == sensor && energy >= self->energy
      && now > self->energy_time)
    gpu_record_set_double (record, ROW (POWER),
                           (double) (energy - self->energy) / (double) (now - self->energy_time));

  self->energy_sensor = sensor;
  self->energy = energy;
  self->energy_time = now;
}

gboolean
gpu_hwmon_read (GpuHwmon *self, GpuReading *reading)
{
  GpuRecord *record = reading->record;
  guint answered = G_MAXUINT;

  for (guint i = 0; i < G_N_ELEMENTS (sensors); i++)
    {
      guint row = sensors[i].row;
      GpuKind kind = record->table->rows[row].kind;
      gint64 value;

      if (row == answered || self->files[i] == NULL
          || !gpu_sysfs_read_int (self->folder, self->files[i], &value)
          || (value < 0 && !g_str_equal (sensors[i].type, "temp"))
          || (value == 0 && sensors[i].meaning == LIMIT)
          || (value > G_MAXUINT && kind == GPU_KIND_UINT))
        continue;

      answered = row;
      if (sensors[i].meaning == ENERGY)
        set_power_from_energy (self, i, value, record);
      else if (sensors[i].meaning == PWM)
        gpu_record_set_double (record, row, (double) value * 100 / 255);
      else if (kind == GPU_KIND_DOUBLE)
        gpu_record_set_double (record, row, (double) value / sensors[i].scale);
      else
        gpu_record_set_uint (record, row, value);
    }
  return answered != G_MAXUINT;
}
