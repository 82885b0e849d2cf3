/* gpudev show. */

#include "cli.h"

#include <string.h>

static void
print_heading (const char *heading)
{
  cli_print ("\n  ");
  cli_print_styled (CLI_BOLD, "%s", heading);
  cli_print ("\n");
}

/* With a heading, all attributes go under that, and not under their groups. */
static void
show_attributes (GpuAttributes *object, const char *heading)
{
  g_autoptr (GPtrArray) infos = gpu_attributes_list (object);
  const char *shown = NULL;
  CliTable *table = NULL;

  for (guint i = 0; i < infos->len; i++)
    {
      const char *name = gpu_attribute_info_get_name (infos->pdata[i]);
      const char *group = heading ?: gpu_attribute_info_get_group (infos->pdata[i]);

      if (!gpu_attributes_has (object, name) || g_str_equal (name, "processes"))
        continue;

      if (g_strcmp0 (group, shown) != 0)
        {
          if (table != NULL)
            cli_table_print (table, "    ");
          shown = group;
          print_heading (group);
          table = cli_table_new (NULL, 2);
        }
      cli_table_take (table, g_strdup (name));
      cli_table_take (table, cli_format (object, name));
    }

  if (table != NULL)
    cli_table_print (table, "    ");
}

static void
show_device (GpuRegistry *registry, GpuDevice *device)
{
  g_autofree char *key = gpu_registry_dup_key (registry, device);
  g_autofree char *name = cli_format (device, "name");

  cli_print_styled (CLI_BOLD, "%s  %s", key, name);
  cli_print ("\n");
  show_attributes (GPU_ATTRIBUTES (device), NULL);

  if (GPU_IS_CL_DEVICE (device) && gpu_cl_device_get_platform (GPU_CL_DEVICE (device)) != NULL)
    show_attributes (GPU_ATTRIBUTES (gpu_cl_device_get_platform (GPU_CL_DEVICE (device))),
                     "Platform");
  if (gpu_device_get_card (device) != NULL)
    show_attributes (GPU_ATTRIBUTES (gpu_device_get_card (device)), "Card");
}

/* Finding a card's devices starts every API, which takes several times as long as all the rest. */
static const GPtrArray *
get_known_devices (CliSubject *subject, const CliOptions *options)
{
  return options->from != NULL || !subject->names_card ? cli_subject_get_devices (subject) : NULL;
}

static void
show_card (CliSubject *subject, const GPtrArray *devices)
{
  g_autofree char *id = cli_format (subject->card, "id");
  g_autofree char *name = cli_format (subject->card, "name");
  CliTable *table = cli_table_new (NULL, 2);

  cli_print_styled (CLI_BOLD, "%s  %s", id, name);
  cli_print ("\n");
  show_attributes (GPU_ATTRIBUTES (subject->card), NULL);

  if (devices != NULL && devices->len > 0)
    print_heading ("Devices");
  for (guint i = 0; devices != NULL && i < devices->len; i++)
    {
      cli_table_take (table, gpu_registry_dup_key (subject->registry, devices->pdata[i]));
      cli_table_add_attributes (table, devices->pdata[i], "name");
    }
  cli_table_print (table, "    ");
}

static void
print_card_json (CliSubject *subject, const GPtrArray *devices, GpuMonitor *monitor)
{
  g_autofree char *card = gpu_attributes_to_json (GPU_ATTRIBUTES (subject->card));
  g_autofree char *reading = gpu_attributes_to_json (GPU_ATTRIBUTES (monitor));

  cli_json_drop_commands (reading);
  cli_print ("%.*s,\"reading\":%s", (int) strlen (card) - 1, card, reading);
  if (devices != NULL)
    {
      cli_print (",\"devices\":[");
      for (guint i = 0; i < devices->len; i++)
        {
          g_autofree char *key = gpu_registry_dup_key (subject->registry, devices->pdata[i]);

          cli_print ("%s\"%s\"", i > 0 ? "," : "", key);
        }
      cli_print ("]");
    }
  cli_print ("}\n");
}

static GpuMonitor *
read_card (CliSubject *subject)
{
  g_autoptr (GPtrArray) monitors = g_ptr_array_new ();
  GpuMonitor *monitor = gpu_monitor_new (subject->card);

  gpu_monitor_set_readings (monitor, GPU_READINGS_BASIC | GPU_READINGS_PROCESSES
                                         | GPU_READINGS_ENERGY | GPU_READINGS_HEALTH);
  g_ptr_array_add (monitors, monitor);
  cli_read (monitors, gpu_registry_get_cards (subject->registry), NULL);
  return monitor;
}

static void
show_subject (CliSubject *subject, const CliOptions *options)
{
  GpuDevice *device = cli_subject_get_device (subject);
  g_autoptr (GpuMonitor) monitor = NULL;

  if (device != NULL && options->json)
    {
      g_autofree char *text = gpu_device_to_json (device);

      cli_print ("%s\n", text);
      return;
    }

  if (subject->card != NULL)
    monitor = read_card (subject);

  if (device != NULL)
    show_device (subject->registry, device);
  else if (options->json)
    print_card_json (subject, get_known_devices (subject, options), monitor);
  else
    show_card (subject, get_known_devices (subject, options));

  if (monitor != NULL && !options->json)
    show_attributes (GPU_ATTRIBUTES (monitor), "Reading");
  if (!options->json && get_known_devices (subject, options) == NULL)
    cli_print_styled (CLI_DIM, "\nTo start its compute APIs and list its devices, run “gpudev”.\n");
}

static void
show_all (GpuRegistry *registry)
{
  g_autoptr (GPtrArray) devices = NULL;

  gpu_registry_scan (registry, GPU_API_ALL);
  devices = gpu_registry_list_devices (registry, GPU_API_ALL, GPU_DEVICE_TYPE_ALL);
  for (guint i = 0; i < devices->len; i++)
    {
      cli_print ("%s", i > 0 ? "\n" : "");
      show_device (registry, devices->pdata[i]);
    }
  cli_print_device_problems (registry);
}

int
cli_show (const CliOptions *options, char **words)
{
  g_autoptr (GpuRegistry) registry = NULL;
  g_auto (CliSubject) subject = { 0 };

  if (words[0] == NULL && options->json)
    return cli_list (options, words);

  registry = cli_open_registry (options->from);
  if (registry == NULL || (words[0] != NULL && !cli_subject_find (&subject, registry, words[0])))
    return CLI_FAILED;

  if (words[0] != NULL)
    show_subject (&subject, options);
  else
    show_all (registry);
  return CLI_OK;
}
