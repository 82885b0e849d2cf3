/* gpudev pick. */

#include "cli.h"

void
cli_print_notes (const char *text)
{
  g_auto (GStrv) lines = g_strsplit (text ?: "", "\n", -1);

  for (GStrv line = lines; *line != NULL; line++)
    cli_fail (CLI_OK, "%s", *line);
}

int
cli_explain_no_pick (GpuRegistry *registry, const GError *error, int too_few, int failed)
{
  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT))
    return cli_fail (CLI_USAGE, "%s", error->message);

  cli_print_notes (error->message);
  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_FAILED))
    return failed;

  cli_explain_problems (registry, GPU_API_CUDA);
  return too_few;
}

int
cli_pick (const CliOptions *options, char **words)
{
  g_autoptr (GError) error = NULL;
  GpuRegistry *registry = options->registry;
  g_autoptr (GPtrArray) devices = NULL;
  g_autofree char *caveats = NULL;

  devices = gpu_registry_pick_full (registry, options->count ?: 1, (const char *const *) words,
                                    &caveats, &error);
  if (devices == NULL)
    return cli_explain_no_pick (registry, error, CLI_FAILED, CLI_FAILED);

  cli_print_notes (caveats);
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
