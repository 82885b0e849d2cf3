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

static const char *
find_group (gpointer object, const char *name)
{
  g_autoptr (GPtrArray) infos = gpu_attributes_list (object);
  g_autofree char *dashed = g_strdelimit (g_strdup (name), "_", '-');

  for (guint i = 0; i < infos->len; i++)
    if (g_str_equal (gpu_attribute_info_get_name (infos->pdata[i]), dashed))
      return gpu_attribute_info_get_group (infos->pdata[i]);
  return NULL;
}

gboolean
cli_knows (gpointer object, const char *name)
{
  g_autoptr (GError) error = NULL;

  g_free (gpu_attributes_query_json (object, name, &error));
  return !g_error_matches (error, GPU_ERROR, GPU_ERROR_UNKNOWN_ATTRIBUTE);
}

GpuReadings
cli_readings_for (GpuCard *card, const char *name)
{
  g_autoptr (GpuMonitor) monitor = gpu_monitor_new (card);
  const char *group = find_group (monitor, name);

  if (group == NULL || g_str_equal (name, "id") || g_str_equal (name, "name"))
    return 0;

  for (guint i = 0; i < G_N_ELEMENTS (groups); i++)
    if (g_str_equal (groups[i].group, group))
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
      GpuReadings own = cli_readings_for (gpu_monitor_get_card (monitor), *names);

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
  return g_strcmp0 (find_group (card, name), "From the driver") == 0;
}
