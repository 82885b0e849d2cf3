/* Reads a card's sensors, as the kernel's hwmon/sysfs-interface.rst has them. */

#include "gpu-hwmon-private.h"

#include <string.h>

#include "sources/pci/gpu-nodes-private.h"
#include "util/gpu-sysfs-private.h"

#define ROW(name) GPU_MONITOR_ROW_##name

constexpr int MILLI = 1000;
constexpr int MICRO = 1000000;

typedef enum
{
  CELSIUS,
  WATTS,
  VOLTS,
  HERTZ,
  RPM,
  PWM,
  JOULES,
  ENERGY, /* a counter, whose rate is the reading */
} Quantity;

/* What a sensor can give, in the file's unit. One that is dead or absent gives 0, or all ones in
 * some width: 511 °C, 65535 rpm. */
static const struct
{
  gint64 lowest, highest;
  gboolean may_be_zero;
  double scale;
} quantities[] = {
  [CELSIUS] = { -100 * MILLI, 200 * MILLI, FALSE, MILLI },
  [WATTS] = { 0, (gint64) 5000 * MICRO, FALSE, MICRO },
  [VOLTS] = { 0, 20 * MILLI, FALSE, MILLI },
  [HERTZ] = { 0, (gint64) 30000 * MICRO, TRUE, 1 },
  [RPM] = { 0, 40000, TRUE, 1 },
  [PWM] = { 0, 255, TRUE, 2.55 },
  [JOULES] = { 0, G_MAXINT64, FALSE, MICRO },
  [ENERGY] = { 0, G_MAXINT64, FALSE, 1 },
};

/* Channel numbers differ between drivers, so a sensor is found by its label. For one row, the
 * first line that has an answer other than 0 counts. */
static const struct
{
  guint row;
  Quantity quantity;
  const char *type, *label, *item;
} sensors[] = {
  { ROW (TEMPERATURE), CELSIUS, "temp", "edge", "input" },
  { ROW (TEMPERATURE), CELSIUS, "temp", "pkg", "input" },
  { ROW (TEMPERATURE), CELSIUS, "temp", NULL, "input" },
  { ROW (TEMPERATURE), CELSIUS, "temp", "junction", "input" },
  { ROW (HOTSPOT_TEMPERATURE), CELSIUS, "temp", "junction", "input" },
  { ROW (MEMORY_TEMPERATURE), CELSIUS, "temp", "mem", "input" },
  { ROW (MEMORY_TEMPERATURE), CELSIUS, "temp", "vram", "input" },
  { ROW (POWER), WATTS, "power", "1", "average" },
  { ROW (POWER), WATTS, "power", "1", "input" },
  { ROW (POWER), ENERGY, "energy", "card", "input" },
  { ROW (POWER), ENERGY, "energy", "pkg", "input" },
  { ROW (POWER), ENERGY, "energy", NULL, "input" },
  { ROW (ENERGY), JOULES, "energy", "card", "input" },
  { ROW (ENERGY), JOULES, "energy", "pkg", "input" },
  { ROW (ENERGY), JOULES, "energy", NULL, "input" },
  { ROW (POWER_LIMIT), WATTS, "power", "1", "max" },
  { ROW (POWER_LIMIT), WATTS, "power", "1", "cap" },
  { ROW (POWER_LIMIT), WATTS, "power", "pkg", "max" },
  { ROW (POWER_LIMIT), WATTS, "power", "pkg", "cap" },
  { ROW (VOLTAGE), VOLTS, "in", "0", "input" },
  { ROW (VOLTAGE), VOLTS, "in", "pkg", "input" },
  { ROW (FAN_RPM), RPM, "fan", "1", "input" },
  { ROW (FAN_RPM), RPM, "fan", "2", "input" },
  { ROW (FAN_RPM), RPM, "fan", "3", "input" },
  { ROW (FAN), PWM, "pwm", "1", NULL },
  { ROW (CLOCK_HZ), HERTZ, "freq", "sclk", "input" },
  { ROW (CLOCK_HZ), HERTZ, "freq", NULL, "input" },
  { ROW (MEMORY_CLOCK_HZ), HERTZ, "freq", "mclk", "input" },
};

typedef struct
{
  const GpuFoundCard *card;
  char *folder; /* NULL until the sensors are found */
  char *files[G_N_ELEMENTS (sensors)];
} Hwmon;

char *
gpu_hwmon_find_channel (const char *folder, GPtrArray *names, const char *type, const char *label)
{
  g_autofree char *first = g_strconcat (type, "1", NULL);

  if (label != NULL && g_ascii_isdigit (*label))
    return g_strconcat (type, label, NULL);

  for (guint i = 0; i < names->len; i++)
    {
      const char *name = names->pdata[i];
      g_autofree char *channel = g_strndup (name, strcspn (name, "_"));

      if (!g_str_has_prefix (name, type) || !g_str_has_suffix (name, "_label"))
        continue;
      if (label == NULL && g_str_equal (channel, first))
        return NULL;
      if (label != NULL && gpu_sysfs_holds (folder, name, label))
        return g_steal_pointer (&channel);
    }
  return label == NULL ? g_steal_pointer (&first) : NULL;
}

char *
gpu_hwmon_find_folder (const GpuFoundCard *card)
{
  g_autofree char *parent = g_build_filename (card->folder, "hwmon", NULL);
  g_autoptr (GPtrArray) children = gpu_sysfs_list (parent, "hwmon");

  /* i915 adds one for each tile, named i915_gt0 and so on. */
  for (guint i = 0; i < children->len; i++)
    {
      g_autofree char *folder = g_build_filename (parent, children->pdata[i], NULL);
      char buffer[GPU_SYSFS_MAX];

      if (strstr (gpu_sysfs_read (folder, "name", buffer) ?: "", "_gt") == NULL)
        return g_steal_pointer (&folder);
    }
  return NULL;
}

static void
find_sensors (Hwmon *self)
{
  g_autoptr (GPtrArray) names = NULL;

  self->folder = gpu_hwmon_find_folder (self->card);
  if (self->folder == NULL)
    return;

  names = gpu_sysfs_list (self->folder, "");
  for (guint i = 0; i < G_N_ELEMENTS (sensors); i++)
    {
      g_autofree char *channel =
          gpu_hwmon_find_channel (self->folder, names, sensors[i].type, sensors[i].label);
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

/* Returns FALSE if the sensor gives nothing that it could have measured. */
static gboolean
read_sensor (const Hwmon *self, guint sensor, GpuReading *reading)
{
  Quantity quantity = sensors[sensor].quantity;
  double scale = quantities[quantity].scale;
  gint64 highest = quantities[quantity].highest, value;
  guint row = sensors[sensor].row;

  /* nouveau alone gives a fan's setting in percent. */
  if (quantity == PWM && g_str_equal (gpu_found_card_get_driver (self->card), "nouveau"))
    {
      scale = 1;
      highest = 100;
    }

  if (!gpu_sysfs_read_bounded (self->folder, self->files[sensor], quantities[quantity].lowest,
                               highest, &value)
      || (value == 0 && !quantities[quantity].may_be_zero))
    {
      gpu_source_note_read_error (reading->record, row);
      return FALSE;
    }

  if (quantity == ENERGY)
    gpu_reading_add_counter (
        reading, (GpuCounter){ .kind = GPU_COUNTER_ENERGY, .channel = sensor, .value = value });
  else
    gpu_record_set_number (reading->record, row, round ((double) value * MICRO / scale) / MICRO);
  return TRUE;
}

/* A card that has no node shows by a sensor that it works. Beside a fan's setting, its speed tells
 * whether that is true. */
static gboolean
needs_row (const Hwmon *self, const GpuReading *reading, guint row, gboolean answered)
{
  return gpu_reading_wants (reading, row)
         || (row == ROW (FAN_RPM) && gpu_reading_wants (reading, ROW (FAN)))
         || (!answered && !gpu_nodes_exist (self->card->record));
}

/* Returns FALSE if no sensor answered. */
static gboolean
read_sensors (const Hwmon *self, GpuReading *reading)
{
  GpuRecord *record = reading->record;
  gboolean answered = FALSE;

  for (guint i = 0; i < G_N_ELEMENTS (sensors); i++)
    {
      gboolean settled = gpu_record_get_uint (record, sensors[i].row) != 0;

      if (self->files[i] != NULL && !settled && needs_row (self, reading, sensors[i].row, answered))
        answered |= read_sensor (self, i, reading);
    }

  /* While its firmware drives the fans, xe gives 0 for their setting. */
  if (gpu_record_get_double (record, ROW (FAN)) == 0
      && gpu_record_get_uint (record, ROW (FAN_RPM)) > 0)
    gpu_record_set_missing (record, ROW (FAN), GPU_CELL_MISSING, 0);
  return answered;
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

  if (gpu_nodes_exist (self->card->record)
      && !gpu_wants_rows (&reading->wants, ROW (TEMPERATURE), ROW (ENERGY)))
    return;

  /* hwmon comes after the card does, and gets a new number when the driver is bound again. */
  if (self->folder == NULL)
    find_sensors (self);

  if (read_sensors (self, reading))
    gpu_reading_set_state (reading, GPU_MONITOR_STATE_ACTIVE);
  else
    forget_sensors (self);
}

static void
hwmon_read_driver_facts (gpointer state, GpuRecord *facts)
{
  gpu_hwmon_read_limits (((Hwmon *) state)->card, facts);
}

static void
hwmon_close (gpointer state)
{
  forget_sensors (state);
  g_free (state);
}

const GpuSource gpu_hwmon_source = {
  .open = hwmon_open,
  .read = hwmon_read,
  .close = hwmon_close,
  .read_driver_facts = hwmon_read_driver_facts,
};
