/* gpudev fields. */

#include "cli.h"

static void
print_attributes (GType type, const char *title)
{
  g_autoptr (GpuAttributes) blank = g_object_new (type, NULL);
  g_autoptr (GPtrArray) infos = gpu_attributes_list (blank);

  cli_print_styled (CLI_BOLD, "%s", title);
  cli_print ("\n");
  for (guint i = 0; i < infos->len; i++)
    {
      const char *unit = gpu_attribute_info_get_unit (infos->pdata[i]);

      cli_print ("  %s", gpu_attribute_info_get_name (infos->pdata[i]));
      if (unit != NULL)
        cli_print (" (%s)", unit);
      cli_print ("\n");
      cli_print_paragraph ("      ", CLI_PLAIN, "",
                           gpu_attribute_info_get_description (infos->pdata[i]));
    }
}

int
cli_fields (const CliOptions *options, char **words)
{
  print_attributes (GPU_TYPE_MONITOR, "Readings");
  cli_print ("\n");
  print_attributes (GPU_TYPE_CARD, "Facts of a card");
  cli_print ("\nA device's attributes are fields too. “gpudev show KEY” lists them.\n");
  return CLI_OK;
}
