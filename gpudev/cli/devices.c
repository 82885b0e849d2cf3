/* gpudev list, gpudev show and gpudev get. */

#include "cli.h"

/* Scans only the API that the key, which may be NULL, can mean. */
static GpuRegistry *
open_registry (const CliOptions *options, const char *key)
{
  g_autoptr (GError) error = NULL;
  GpuRegistry *registry;

  if (options->from != NULL)
    {
      registry = gpu_registry_new_from_snapshot (options->from, &error);
      if (registry == NULL)
        cli_fail (CLI_FAILED, "%s", error->message);
      return registry;
    }

  registry = gpu_registry_peek_default ();
  gpu_registry_scan (registry, key != NULL ? gpu_api_from_key (key) : GPU_API_ALL);
  return g_object_ref (registry);
}

static gboolean
is_empty (GpuRegistry *registry)
{
  return g_list_model_get_n_items (G_LIST_MODEL (registry)) == 0;
}

static gboolean
may_hide_hardware (GpuProblem *problem)
{
  return gpu_problem_get_hides_hardware (problem)
         || !gpu_attributes_has (GPU_ATTRIBUTES (problem), "hides-hardware");
}

static GpuDevice *
find_device (GpuRegistry *registry, const char *key)
{
  g_autoptr (GPtrArray) problems = gpu_registry_list_problems (registry);
  g_autoptr (GError) error = NULL;
  GpuDevice *device = gpu_registry_find (registry, key, &error);

  if (device != NULL)
    return device;

  cli_fail (CLI_FAILED, "%s", error->message);
  for (guint i = 0; i < problems->len; i++)
    if (is_empty (registry) || may_hide_hardware (problems->pdata[i]))
      {
        g_autofree char *message = cli_format (problems->pdata[i], "message");

        cli_fail (CLI_FAILED, "%s", message);
      }
  return NULL;
}

void
cli_print_problems (GpuRegistry *registry, gboolean all)
{
  g_autoptr (GPtrArray) problems = gpu_registry_list_problems (registry);
  const char *gap = "\n";

  for (guint i = 0; i < problems->len; i++)
    if (all || may_hide_hardware (problems->pdata[i]))
      {
        g_autofree char *code = cli_format (problems->pdata[i], "code");
        g_autofree char *message = cli_format (problems->pdata[i], "message");

        cli_print ("%s", gap);
        cli_print_styled (CLI_YELLOW, "%s:", code);
        cli_print (" %s\n", message);
        gap = "";
      }
}

/* With no device at all, every reason is wanted. */
static void
print_problems (GpuRegistry *registry)
{
  g_autoptr (GPtrArray) platforms = gpu_registry_list_platforms (registry);
  gboolean empty = is_empty (registry);

  if (empty)
    cli_print ("No device was found.\n");
  cli_print_problems (registry, empty);

  for (guint i = 0; empty && i < platforms->len; i++)
    {
      g_autofree char *name = cli_format (platforms->pdata[i], "name");

      cli_print ("The OpenCL platform %s has no device here.\n", name);
    }
}

static int
print_snapshot (GpuRegistry *registry)
{
  g_autofree char *json = gpu_registry_to_json (registry);

  cli_print ("%s", json);
  return CLI_OK;
}

int
cli_list (const CliOptions *options, char **words)
{
  g_autoptr (GpuRegistry) registry = open_registry (options, NULL);
  g_autoptr (GPtrArray) devices = NULL;

  if (registry == NULL)
    return CLI_FAILED;
  if (options->json)
    return print_snapshot (registry);

  devices = gpu_registry_list_devices (registry, GPU_API_ALL, GPU_DEVICE_TYPE_ALL);
  if (devices->len > 0)
    {
      CliTable *table = cli_table_new ("DEVICE\tNAME\tTYPE\tMEMORY\tUNITS\tAPI\tDRIVER", 0);

      for (guint i = 0; i < devices->len; i++)
        {
          cli_table_take (table, gpu_registry_dup_key (registry, devices->pdata[i]));
          cli_table_add_attributes (
              table, devices->pdata[i],
              "name device-type total-memory compute-units api-version driver-version");
        }
      cli_table_print (table, "");
    }

  print_problems (registry);
  return CLI_OK;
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

      if (!gpu_attributes_has (object, name))
        continue;

      if (g_strcmp0 (group, shown) != 0)
        {
          if (table != NULL)
            cli_table_print (table, "    ");
          cli_print ("\n  ");
          cli_print_styled (CLI_BOLD, "%s", shown = group);
          cli_print ("\n");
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

int
cli_show (const CliOptions *options, char **words)
{
  g_autoptr (GpuRegistry) registry = open_registry (options, words[0]);
  g_autoptr (GPtrArray) devices = NULL;
  g_autoptr (GpuDevice) device = NULL;

  if (registry == NULL || (words[0] != NULL && (device = find_device (registry, words[0])) == NULL))
    return CLI_FAILED;

  if (device != NULL && options->json)
    {
      g_autofree char *json = gpu_device_to_json (device);

      cli_print ("%s\n", json);
    }
  else if (device != NULL)
    show_device (registry, device);
  else if (options->json)
    print_snapshot (registry);
  else
    {
      devices = gpu_registry_list_devices (registry, GPU_API_ALL, GPU_DEVICE_TYPE_ALL);
      for (guint i = 0; i < devices->len; i++)
        {
          cli_print ("%s", i > 0 ? "\n" : "");
          show_device (registry, devices->pdata[i]);
        }
      print_problems (registry);
    }
  return CLI_OK;
}

int
cli_get (const CliOptions *options, char **words)
{
  g_autoptr (GpuRegistry) registry = open_registry (options, words[0]);
  g_autoptr (GpuDevice) device = registry != NULL ? find_device (registry, words[0]) : NULL;
  g_autoptr (GString) values = g_string_new (NULL);

  if (device == NULL)
    return CLI_FAILED;

  /* All or nothing, so that a script never takes one value for another. */
  for (char **name = words + 1; *name != NULL; name++)
    {
      g_autoptr (GError) error = NULL;
      g_autofree char *value = NULL;
      gpointer object = device;

      if (g_str_has_prefix (*name, "CL_PLATFORM_") && GPU_IS_CL_DEVICE (device))
        object = gpu_cl_device_get_platform (object) ?: object;

      value = options->json ? gpu_attributes_query_json (object, *name, &error)
                            : gpu_attributes_query_text (object, *name, &error);
      if (value == NULL)
        return cli_fail (CLI_FAILED, "%s", error->message);

      /* A name that was found is letters, digits, dashes and underscores. */
      if (options->json)
        g_string_append_printf (values, "%s\"%s\":%s", values->len > 0 ? "," : "", *name, value);
      else
        g_string_append_printf (values, "%s\n", value);
    }

  cli_print (options->json ? "{%s}\n" : "%s", values->str);
  return CLI_OK;
}
