/* gpudev show. */

#include "instances.h"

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
  if (gpu_device_get_instance (device) != NULL)
    show_attributes (GPU_ATTRIBUTES (gpu_device_get_instance (device)), "Instance");
}

static void
show_findings (GpuMonitor *monitor)
{
  g_autoptr (GPtrArray) findings = gpu_monitor_list_findings (monitor);
  CliTable *table = cli_table_new (NULL, 2);

  if (findings->len > 0)
    print_heading ("Findings");
  for (guint i = 0; i < findings->len; i++)
    {
      cli_table_take (table, cli_describe_finding (findings->pdata[i]));
      cli_table_add_attributes (table, findings->pdata[i], "message");
    }
  cli_table_print (table, "    ");
}

/* The devices are NULL where they have not been looked for. */
static void
show_card (GpuRegistry *registry, GpuCard *card, const GPtrArray *devices)
{
  g_autofree char *id = cli_format (card, "id");
  g_autofree char *name = cli_format (card, "name");
  CliTable *table = cli_table_new (NULL, 2);

  cli_print_styled (CLI_BOLD, "%s  %s", id, name);
  cli_print ("\n");
  show_attributes (GPU_ATTRIBUTES (card), NULL);

  if (devices != NULL && devices->len > 0)
    print_heading ("Devices");
  for (guint i = 0; devices != NULL && i < devices->len; i++)
    {
      cli_table_take (table, gpu_registry_dup_key (registry, devices->pdata[i]));
      cli_table_add_attributes (table, devices->pdata[i], "name");
    }
  cli_table_print (table, "    ");
}

static GPtrArray *
sample_instances (GpuMonitor *monitor)
{
  g_autoptr (GPtrArray) monitors = g_ptr_array_new ();

  g_ptr_array_add (monitors, monitor);
  return cli_sample_instances (monitors);
}

static void
show_instances (GpuMonitor *monitor)
{
  g_autoptr (GPtrArray) instances = sample_instances (monitor);
  CliTable *table;

  if (instances->len == 0)
    return;

  print_heading ("Instances");
  table = cli_table_new ("ID\tNAME\tUSED\tMEMORY\tPROCESSES", 0);
  for (guint i = 0; i < instances->len; i++)
    {
      GListModel *processes = gpu_monitor_get_processes (instances->pdata[i]);
      guint count = g_list_model_get_n_items (processes);

      cli_table_add_attributes (table, instances->pdata[i], "id name memory-used memory-total");
      cli_table_take (table, count > 0 || gpu_monitor_get_processes_complete (instances->pdata[i])
                                 ? g_strdup_printf ("%u", count)
                                 : g_strdup ("-"));
    }
  cli_table_print (table, "    ");
}

static void
add_instances_to_json (json_object *json, GpuMonitor *monitor)
{
  g_autoptr (GPtrArray) instances = sample_instances (monitor);
  g_autoptr (json_object) list = json_object_new_array ();

  for (guint i = 0; i < instances->len; i++)
    {
      gpointer card = gpu_monitor_get_card (instances->pdata[i]);
      json_object *instance = cli_json_take (gpu_attributes_to_json (card));

      json_object_object_add (instance, "reading",
                              cli_json_take (gpu_attributes_to_json (instances->pdata[i])));
      json_object_array_add (list, instance);
    }
  if (instances->len > 0)
    json_object_object_add (json, "instances", g_steal_pointer (&list));
}

static void
print_card_json (GpuRegistry *registry, gpointer card, const GPtrArray *devices, gpointer monitor)
{
  json_object *json = cli_json_take (gpu_attributes_to_json (card));
  g_autoptr (GPtrArray) findings = gpu_monitor_list_findings (monitor);
  g_autoptr (json_object) keys = json_object_new_array ();

  for (guint i = 0; devices != NULL && i < devices->len; i++)
    {
      g_autofree char *key = gpu_registry_dup_key (registry, devices->pdata[i]);

      json_object_array_add (keys, json_object_new_string (key));
    }

  json_object_object_add (json, "reading", cli_json_take (gpu_attributes_to_json (monitor)));
  json_object_object_add (json, "findings", cli_json_from_objects (findings));
  add_instances_to_json (json, monitor);
  if (devices != NULL)
    json_object_object_add (json, "devices", g_steal_pointer (&keys));
  cli_print_json (json);
}

static void
show_lookup (const CliOptions *options, GpuRegistry *registry, GpuLookup *lookup)
{
  GpuDevice *device = gpu_lookup_get_device (lookup);
  GpuMonitor *monitor = gpu_lookup_get_monitor (lookup);
  GpuCard *card = monitor != NULL ? gpu_monitor_get_card (monitor) : NULL;
  g_autoptr (GPtrArray) devices = NULL;

  if (device != NULL && options->json)
    {
      cli_print_json (cli_json_take (gpu_device_to_json (device)));
      return;
    }

  if (card != NULL)
    {
      gpu_monitor_set_readings (monitor, GPU_READINGS_BASIC | GPU_READINGS_PROCESSES
                                             | GPU_READINGS_ENERGY | GPU_READINGS_HEALTH
                                             | GPU_READINGS_FACTS);
      gpu_monitor_sample (monitor);
      cli_scan_peers (options, card);
    }

  /* Finding a card's devices starts every API, which takes several times as long as the rest. */
  if (card != NULL
      && (options->from != NULL || g_list_model_get_n_items (G_LIST_MODEL (registry)) > 0))
    devices = gpu_registry_list_devices_for_card (registry, card);

  if (device != NULL)
    show_device (registry, device);
  else if (options->json)
    print_card_json (registry, card, devices, monitor);
  else
    show_card (registry, card, devices);

  if (card != NULL && !options->json)
    {
      show_attributes (GPU_ATTRIBUTES (monitor), "Reading");
      show_instances (monitor);
      show_findings (monitor);
    }
  if (card != NULL && !options->json && devices == NULL)
    cli_print_styled (CLI_DIM, "\nTo start its compute APIs and list its devices, run “gpudev”.\n");
}

static int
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
  return CLI_OK;
}

int
cli_show (const CliOptions *options, char **words)
{
  g_autoptr (GpuLookup) lookup = NULL;

  if (words[0] == NULL)
    return options->json ? cli_list (options, words) : show_all (options->registry);

  /* Every device has an id, so a key that may name one has its APIs started. */
  lookup = cli_open_lookup (options, words[0], (char *[]){ "id", NULL });
  if (lookup == NULL)
    return CLI_FAILED;

  show_lookup (options, options->registry, lookup);
  return CLI_OK;
}
