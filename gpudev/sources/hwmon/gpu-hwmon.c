/* Reads a card's sensors, as the kernel's hwmon/sysfs-interface.rst has them. */

#include "sources/gpu-source-private.h"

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

typedef struct
{
  const GpuFoundCard *card;
  char *folder; /* NULL until the sensors are found */
  char *files[G_N_ELEMENTS (sensors)];
} Hwmon;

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

static void
find_sensors (Hwmon *self)
{
  g_autofree char *parent = g_build_filename (self->card->folder, "hwmon", NULL);
  g_autoptr (GPtrArray) children = gpu_sysfs_list (parent, "hwmon");
  g_autoptr (GPtrArray) names = NULL;

  /* i915 adds one for each tile, named i915_gt0 and so on. */
  for (guint i = 0; i < children->len && self->folder == NULL; i++)
    {
      g_autofree char *folder = g_build_filename (parent, children->pdata[i], NULL);
      char buffer[GPU_SYSFS_MAX];

      if (strstr (gpu_sysfs_read (folder, "name", buffer) ?: "", "_gt") == NULL)
        self->folder = g_steal_pointer (&folder);
    }
  if (self->folder == NULL)
    return;

  names = gpu_sysfs_list (self->folder, "");
  for (guint i = 0; i < G_N_ELEMENTS (sensors); i++)
    {
      g_autofree char *channel =
          find_channel (self->folder, names, sensors[i].type, sensors[i].label);
      g_autofree char *file = g_strjoin ("_", channel ?: "", sensors[i].item, NULL);

      if (g_ptr_array_find_with_equal_func (names, file, g_str_equal, NULL))
        self->files[i] = g_steal_pointer (&file);
    }
}

static void
forget_sensors (Hwmon *self)
{
  for (guint i = 0; i < G_N_ELEMENTS (sensors); i++)
    g_clear_pointer (&self->files[i], g_free);
  g_clear_pointer (&self->folder, g_free);
}

/* Returns FALSE if no sensor answered. */
static gboolean
read_sensors (Hwmon *self, GpuReading *reading)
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
        gpu_reading_add_counter (
            reading, (GpuCounter){ .kind = GPU_COUNTER_ENERGY, .channel = i, .value = value });
      else if (sensors[i].meaning == PWM)
        gpu_record_set_double (record, row, (double) value * 100 / 255);
      else if (kind == GPU_KIND_DOUBLE)
        gpu_record_set_double (record, row, (double) value / sensors[i].scale);
      else
        gpu_record_set_uint (record, row, value);
    }
  return answered != G_MAXUINT;
}

static gboolean
serves (const GpuFoundCard *card)
{
  return card->folder != NULL;
}

static gpointer
hwmon_open (const GpuFoundCard *card, GpuReading *reading)
{
  Hwmon *self = g_new0 (Hwmon, 1);

  self->card = card;
  return self;
}

static void
hwmon_read (gpointer state, GpuReading *reading)
{
  Hwmon *self = state;

  /* hwmon comes after the card does, and gets a new number when the driver is bound again. */
  if (self->folder == NULL)
    find_sensors (self);

  if (read_sensors (self, reading))
    gpu_reading_set_state (reading, GPU_MONITOR_STATE_ACTIVE);
  else
    forget_sensors (self);
}

static void
hwmon_close (gpointer state)
{
  forget_sensors (state);
  g_free (state);
}

const GpuSource gpu_hwmon_source = {
  .serves = serves,
  .open = hwmon_open,
  .read = hwmon_read,
  .close = hwmon_close,
};
