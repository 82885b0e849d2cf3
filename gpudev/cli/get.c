/* gpudev get. */

#include "cli.h"

/* The object that has the attribute, or NULL. The monitor may be NULL. */
static gpointer
find_owner (CliSubject *subject, GpuMonitor *monitor, const char *name)
{
  const GPtrArray *devices;
  GpuDevice *device;

  if (subject->names_card && cli_knows (subject->card, name))
    return subject->card;
  if (subject->device != NULL && cli_knows (subject->device, name))
    return subject->device;
  if (monitor != NULL && cli_readings_for (monitor, name) != 0)
    return monitor;

  device = cli_subject_get_device (subject);
  if (device != NULL && cli_knows (device, name))
    return device;
  if (subject->card != NULL && cli_knows (subject->card, name))
    return subject->card;

  devices = cli_subject_get_devices (subject);
  for (guint i = 0; i < devices->len; i++)
    if (g_str_has_prefix (name, "CL_PLATFORM_") && GPU_IS_CL_DEVICE (devices->pdata[i]))
      return gpu_cl_device_get_platform (devices->pdata[i]);
    else if (cli_knows (devices->pdata[i], name))
      return devices->pdata[i];
  return NULL;
}

static void
offer_names (GpuNearest *nearest, gpointer object)
{
  g_autoptr (GPtrArray) infos = gpu_attributes_list (object);

  for (guint i = 0; i < infos->len; i++)
    {
      gpu_nearest_offer (nearest, gpu_attribute_info_get_name (infos->pdata[i]), NULL);
      gpu_nearest_offer (nearest, gpu_attribute_info_get_constant (infos->pdata[i]), NULL);
    }
}

static int
refuse_name (CliSubject *subject, GpuMonitor *monitor, const char *name)
{
  const GPtrArray *devices = cli_subject_get_devices (subject);
  GpuNearest nearest = { name };

  if (monitor == NULL
      && g_object_class_find_property (g_type_class_ref (GPU_TYPE_MONITOR), name) != NULL)
    return cli_fail (CLI_FAILED, "“%s” is missing: “%s” has no card", name, subject->key);

  for (guint i = 0; i < devices->len; i++)
    offer_names (&nearest, devices->pdata[i]);
  if (monitor != NULL)
    {
      offer_names (&nearest, monitor);
      offer_names (&nearest, subject->card);
    }
  return cli_nearest_fail (&nearest, CLI_FAILED, "attribute");
}

/* All or nothing, so that a script never takes one value for another. */
static int
print_values (const CliOptions *options, const GPtrArray *owners, char **names)
{
  g_autoptr (GString) values = g_string_new (NULL);

  for (guint i = 0; names[i] != NULL; i++)
    {
      gpointer owner = owners->pdata[i];
      g_autoptr (GError) error = NULL;
      g_autofree char *value = options->json || g_str_equal (names[i], "processes")
                                   ? gpu_attributes_query_json (owner, names[i], &error)
                                   : gpu_attributes_query_text (owner, names[i], &error);

      if (value == NULL)
        return cli_fail (CLI_FAILED, "%s", error->message);
      if (g_str_equal (names[i], "processes") && !options->commands)
        cli_json_drop_commands (value);

      /* A name that was found is letters, digits, dashes and underscores. */
      if (options->json)
        g_string_append_printf (values, "%s\"%s\":%s", i > 0 ? "," : "", names[i], value);
      else
        g_string_append_printf (values, "%s\n", value);
    }

  cli_print (options->json ? "{%s}\n" : "%s", values->str);
  return CLI_OK;
}

int
cli_get (const CliOptions *options, char **words)
{
  g_autoptr (GpuRegistry) registry = cli_open_registry (options->from);
  g_autoptr (GPtrArray) owners = g_ptr_array_new ();
  g_autoptr (GpuMonitor) monitor = NULL;
  g_auto (CliSubject) subject = { 0 };
  g_autoptr (GPtrArray) monitors = g_ptr_array_new ();
  gboolean scan = FALSE;

  if (registry == NULL || !cli_subject_find (&subject, registry, words[0]))
    return CLI_FAILED;
  if (subject.card != NULL)
    monitor = gpu_monitor_new (subject.card);

  for (char **name = words + 1; *name != NULL; name++)
    {
      gpointer owner = find_owner (&subject, monitor, *name);

      if (owner == NULL)
        return refuse_name (&subject, monitor, *name);
      scan |= owner == subject.card && cli_needs_card_scan (owner, *name);
      g_ptr_array_add (owners, owner);
    }

  if (g_ptr_array_find (owners, monitor, NULL))
    {
      cli_choose_readings (monitor, words + 1);
      g_ptr_array_add (monitors, monitor);
    }
  cli_read (monitors, scan ? gpu_registry_get_cards (registry) : NULL, NULL);
  return print_values (options, owners, words + 1);
}
