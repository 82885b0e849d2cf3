/* gpudev cards. */

#include "cli.h"

int
cli_cards (const CliOptions *options, char **words)
{
  g_autoptr (GPtrArray) cards =
      gpu_card_list_list_cards (gpu_registry_get_cards (options->registry));
  CliTable *table;

  if (options->json)
    cli_print_json_list ("cards", cards);
  else if (cards->len == 0)
    cli_print ("%s\n", options->from != NULL ? "The snapshot has no cards." : CLI_NO_CARDS);
  if (options->json || cards->len == 0)
    return CLI_OK;

  table = cli_table_new ("#\tCARD\tNAME\tKIND\tMODEL\tDRIVER\tSTATE\tLINK\tNODE", 0);
  for (guint i = 0; i < cards->len; i++)
    {
      gpointer card = cards->pdata[i];
      g_autofree char *speed = gpu_attributes_format (card, "link-speed");
      g_autofree char *width = gpu_attributes_format (card, "link-width");

      cli_table_take (table, g_strdup_printf ("%u", i));
      cli_table_add_attributes (table, card, "id name kind");
      cli_table_take (table, gpu_attributes_has (card, "vendor-id")
                                 ? g_strdup_printf ("%04x:%04x", gpu_card_get_vendor_id (card),
                                                    gpu_card_get_device_id (card))
                                 : g_strdup ("-"));
      cli_table_add_attributes (table, card, "kernel-driver power-state");
      cli_table_take (table,
                      speed && width ? g_strconcat (speed, " x", width, NULL) : g_strdup ("-"));
      cli_table_add_attributes (
          table, card, gpu_attributes_has (card, "compute-node") ? "compute-node" : "render-node");
    }
  cli_table_print (table, "");
  return CLI_OK;
}
