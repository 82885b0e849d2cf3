/* gpudev get. */

#include "cli.h"

/* All or nothing, so that a script never takes one value for another. */
static int
print_values (const CliOptions *options, GpuLookup *lookup, char **names)
{
  g_autoptr (GString) lines = g_string_new (NULL);
  g_autoptr (json_object) json = json_object_new_object ();

  for (; *names != NULL; names++)
    {
      g_autoptr (GError) error = NULL;
      GpuAttributes *owner = gpu_lookup_find (lookup, *names, &error);
      g_autofree char *value = NULL;

      if (owner == NULL)
        return cli_fail (CLI_FAILED, "%s", error->message);

      value = options->json || g_str_equal (*names, "processes")
                  ? gpu_attributes_query_json (owner, *names, NULL)
                  : gpu_attributes_query_text (owner, *names, NULL);
      if (options->json)
        json_object_object_add (json, *names, cli_json_take (g_steal_pointer (&value)));
      else
        g_string_append_printf (lines, "%s\n", value);
    }

  if (options->json)
    cli_print_json (g_steal_pointer (&json));
  else
    cli_print ("%s", lines->str);
  return CLI_OK;
}

int
cli_get (const CliOptions *options, char **words)
{
  g_autoptr (GpuLookup) lookup = cli_open_lookup (options, words[0], words + 1);

  if (lookup == NULL)
    return CLI_FAILED;

  gpu_lookup_sample (lookup);
  return print_values (options, lookup, words + 1);
}
