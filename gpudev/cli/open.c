/* This machine, or the snapshot that --from names. */

#include "cli.h"

GpuRegistry *
cli_open_registry (const CliOptions *options)
{
  g_autoptr (GError) error = NULL;
  GpuRegistry *registry;

  if (options->from == NULL)
    return g_object_ref (gpu_registry_peek_default ());

  registry = gpu_registry_new_from_snapshot (options->from, &error);
  if (registry == NULL)
    cli_fail (CLI_FAILED, "%s", error->message);
  return registry;
}

GpuCardList *
cli_open_cards (const CliOptions *options)
{
  g_autoptr (GpuRegistry) registry = cli_open_registry (options);

  return registry != NULL ? g_object_ref (gpu_registry_get_cards (registry)) : NULL;
}
