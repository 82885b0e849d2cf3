/* gpudev list, and the problems and the snapshot that other commands print too. */

#include "cli.h"

#include "util/gpu-snapshot-limits-private.h"

static gboolean
has_none (GpuRegistry *registry, GpuApi apis)
{
  g_autoptr (GPtrArray) devices = gpu_registry_list_devices (registry, apis, GPU_DEVICE_TYPE_ALL);

  return devices->len == 0;
}

static gboolean
may_hide_hardware (GpuProblem *problem)
{
  return gpu_problem_get_hides_hardware (problem)
         || !gpu_attributes_has (GPU_ATTRIBUTES (problem), "hides-hardware");
}

void
cli_explain_problems (GpuRegistry *registry, GpuApi apis)
{
  g_autoptr (GPtrArray) problems = gpu_registry_list_problems (registry);
  gboolean all = has_none (registry, apis);

  for (guint i = 0; i < problems->len; i++)
    if ((gpu_problem_get_api (problems->pdata[i]) & apis)
        && (all || may_hide_hardware (problems->pdata[i])))
      cli_fail (CLI_FAILED, "%s", gpu_problem_get_message (problems->pdata[i]) ?: "-");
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
        g_autofree char *title = g_strconcat (code, ": ", NULL);

        cli_print ("%s", gap);
        cli_print_paragraph ("", CLI_YELLOW, title, message);
        gap = "";
      }
}

void
cli_print_device_problems (GpuRegistry *registry)
{
  g_autoptr (GPtrArray) platforms = gpu_registry_list_platforms (registry);
  gboolean empty = has_none (registry, GPU_API_ALL);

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
print_snapshot (const CliOptions *options, GpuRegistry *registry)
{
  g_autofree char *json = NULL;
  const char *excess;

  gpu_registry_capture (registry, NULL);
  if (options->identify)
    gpu_registry_set_identify (registry, TRUE);
  json = gpu_registry_to_json (registry);
  if ((excess = gpu_snapshot_find_excess (json, strlen (json))) != NULL)
    return cli_fail (CLI_FAILED, "Too large to save: %s", excess);
  cli_print ("%s", json);
  return CLI_OK;
}

int
cli_list (const CliOptions *options, char **words)
{
  GpuRegistry *registry = options->registry;
  g_autoptr (GPtrArray) devices = NULL;

  if (options->json)
    return print_snapshot (options, registry);

  gpu_registry_scan (registry, GPU_API_ALL);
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

  cli_print_device_problems (registry);
  return CLI_OK;
}
