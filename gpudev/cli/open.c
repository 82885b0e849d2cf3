/* This machine, or the snapshot that --from names. */

#include "cli.h"

GpuRegistry *
cli_open_registry (const char *snapshot)
{
  g_autoptr (GError) error = NULL;
  GpuRegistry *registry;

  if (snapshot == NULL)
    return g_object_ref (gpu_registry_peek_default ());

  registry = gpu_registry_new_from_snapshot (snapshot, &error);
  if (registry == NULL)
    cli_fail (CLI_FAILED, "%s", error->message);
  return registry;
}

GpuCardList *
cli_open_cards (const CliOptions *options)
{
  g_autoptr (GpuRegistry) registry = cli_open_registry (options->from);

  return registry != NULL ? g_object_ref (gpu_registry_get_cards (registry)) : NULL;
}
