/* What has to be read before an attribute has its value. */

#include "cli.h"

static const struct
{
  const char *group;
  GpuReadings readings;
} groups[] = {
  /* Some drivers' loads come from their clients' counters alone. */
  { "Load", GPU_READINGS_BASIC | GPU_READINGS_PROCESSES },
  { "Processes", GPU_READINGS_PROCESSES },
  { "Energy", GPU_READINGS_ENERGY },
  { "Traffic", GPU_READINGS_TRAFFIC },
  { "Profile", GPU_READINGS_PROFILE },
  { "Health", GPU_READINGS_HEALTH },
};

gboolean
cli_knows (gpointer object, const char *name)
{
  return gpu_attributes_find_info (object, name) != NULL;
}

GpuReadings
cli_readings_for (GpuMonitor *monitor, const char *name)
{
  const GpuAttributeInfo *info = gpu_attributes_find_info (GPU_ATTRIBUTES (monitor), name);

  if (info == NULL || g_str_equal (name, "id") || g_str_equal (name, "name"))
    return 0;

  for (guint i = 0; i < G_N_ELEMENTS (groups); i++)
    if (g_str_equal (groups[i].group, gpu_attribute_info_get_group (info)))
      return groups[i].readings;
  return GPU_READINGS_BASIC;
}

void
cli_choose_readings (GpuMonitor *monitor, char **names)
{
  g_autoptr (GPtrArray) fields = g_ptr_array_new ();
  GpuReadings readings = 0;

  for (; *names != NULL; names++)
    {
      GpuReadings own = cli_readings_for (monitor, *names);

      if (own != 0)
        g_ptr_array_add (fields, *names);
      readings |= own;
    }

  if (readings == 0)
    g_ptr_array_add (fields, "state");
  g_ptr_array_add (fields, NULL);
  gpu_monitor_set_readings (monitor, readings ?: GPU_READINGS_BASIC);
  gpu_monitor_set_fields (monitor, (const char *const *) fields->pdata);
}

gboolean
cli_needs_card_scan (GpuCard *card, const char *name)
{
  const GpuAttributeInfo *info = gpu_attributes_find_info (GPU_ATTRIBUTES (card), name);

  return info != NULL && g_str_equal (gpu_attribute_info_get_group (info), "From the driver");
}
