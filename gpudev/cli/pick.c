/* gpudev pick. */

#include "cli.h"

/* Standard output stays empty, since a script takes that for the devices. */
static int
explain_failure (GpuRegistry *registry, const GError *error)
{
  g_auto (GStrv) lines = g_strsplit (error->message, "\n", -1);

  if (error->domain == G_IO_ERROR && error->code == G_IO_ERROR_INVALID_ARGUMENT)
    return cli_fail (CLI_USAGE, "%s", error->message);

  for (GStrv line = lines; *line != NULL; line++)
    cli_fail (CLI_FAILED, "%s", *line);
  cli_explain_problems (registry, GPU_API_CUDA);
  return CLI_FAILED;
}

int
cli_pick (const CliOptions *options, char **words)
{
  g_autoptr (GError) error = NULL;
  GpuRegistry *registry = options->registry;
  g_autoptr (GPtrArray) devices = NULL;

  gpu_registry_scan (registry, GPU_API_CUDA);
  devices = gpu_registry_pick (registry, options->count ?: 1, (const char *const *) words, &error);
  if (devices == NULL)
    return explain_failure (registry, error);

  if (options->json)
    cli_print_json_list ("devices", devices);
  else
    for (guint i = 0; i < devices->len; i++)
      {
        g_autofree char *id = gpu_attributes_query_text (devices->pdata[i], "visible-id", NULL);

        cli_print ("%s%c", id, i + 1 < devices->len ? ',' : '\n');
      }
  return CLI_OK;
}
