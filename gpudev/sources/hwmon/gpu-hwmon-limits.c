/* The limits of a card's power and temperature. */

#include "gpu-hwmon-private.h"

#include "util/gpu-sysfs-private.h"

#define ROW(name) GPU_CARD_ROW_##name

constexpr int MAX_MILLIDEGREES = 200000;
constexpr gint64 MAX_MICROWATTS = (gint64) 5000 * 1000000;

/* NaN for a limit that the firmware does not give, whose file has 0. */
static double
read_value (const char *folder, const char *channel, const char *item)
{
  g_autofree char *file = g_strjoin ("_", channel, item, NULL);
  gboolean is_power = g_str_has_prefix (channel, "power");
  gint64 value;

  if (!gpu_sysfs_read_bounded (folder, file, 1, is_power ? MAX_MICROWATTS : MAX_MILLIDEGREES,
                               &value))
    return NAN;
  return (double) value / (is_power ? 1e6 : 1e3);
}

static void
read_limit (const char *folder, const char *channel, const char *item, GpuRecord *facts, guint row)
{
  double value = gpu_record_has (facts, row) ? NAN : read_value (folder, channel, item);

  if (!isnan (value))
    gpu_record_set_double (facts, row, value);
}

/* These are the limits of the sensor that gives a monitor's temperature, so that they compare. */
static void
read_temperatures (const char *folder, GPtrArray *names, GpuRecord *facts)
{
  static const char *const labels[] = { "edge", "pkg", NULL, "junction" };

  for (guint i = 0; i < G_N_ELEMENTS (labels); i++)
    {
      g_autofree char *channel = gpu_hwmon_find_channel (folder, names, "temp", labels[i]);
      g_autofree char *input = g_strconcat (channel ?: "", "_input", NULL);

      if (channel != NULL && gpu_sysfs_exists (folder, input))
        {
          read_limit (folder, channel, "crit", facts, ROW (SLOWDOWN_TEMPERATURE));
          read_limit (folder, channel, "emergency", facts, ROW (SHUTDOWN_TEMPERATURE));
          return;
        }
    }
}

static void
read_power (const char *folder, GPtrArray *names, GpuRecord *facts)
{
  g_autofree char *package = gpu_hwmon_find_channel (folder, names, "power", "pkg");

  read_limit (folder, "power1", "cap_min", facts, ROW (MIN_POWER_LIMIT));
  read_limit (folder, "power1", "cap_max", facts, ROW (MAX_POWER_LIMIT));
  read_limit (folder, "power1", "cap_default", facts, ROW (DEFAULT_POWER_LIMIT));
  read_limit (folder, "power1", "rated_max", facts, ROW (DEFAULT_POWER_LIMIT));
  if (package != NULL)
    read_limit (folder, package, "rated_max", facts, ROW (DEFAULT_POWER_LIMIT));
}

void
gpu_hwmon_read_limits (const GpuFoundCard *card, GpuRecord *facts)
{
  /* Other drivers mean other things by "crit". */
  static const char *const drivers[] = { "amdgpu", "i915", "xe", NULL };
  g_autofree char *folder = NULL;
  g_autoptr (GPtrArray) names = NULL;

  if (!g_strv_contains (drivers, gpu_found_card_get_driver (card))
      || (folder = gpu_hwmon_find_folder (card)) == NULL)
    return;

  names = gpu_sysfs_list (folder, "");
  read_temperatures (folder, names, facts);
  read_power (folder, names, facts);
}

double
gpu_hwmon_read_hotspot_limit (const GpuFoundCard *card)
{
  g_autofree char *folder = gpu_hwmon_find_folder (card);
  g_autoptr (GPtrArray) names = NULL;
  g_autofree char *channel = NULL;

  if (folder == NULL)
    return NAN;

  names = gpu_sysfs_list (folder, "temp");
  channel = gpu_hwmon_find_channel (folder, names, "temp", "junction");
  return channel != NULL ? read_value (folder, channel, "crit") : NAN;
}
