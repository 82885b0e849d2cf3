/* gpudev with no command: each card once, for people. */

#include "cli.h"

static void
add_device (CliTable *table, GpuRegistry *registry, GpuDevice *device)
{
  g_autofree char *version = gpu_attributes_format (GPU_ATTRIBUTES (device), "api-version");

  cli_table_take (table, gpu_registry_dup_key (registry, device));
  cli_table_take (table,
                  g_strjoin (" ", gpu_api_get_label (gpu_device_get_api (device)), version, NULL));
  cli_table_add_attributes (table, device, "total-memory name");
}

/* Prints the devices of the card, or with NULL all of them, and removes those from the array. */
static void
print_devices (GpuRegistry *registry, GPtrArray *devices, GpuCard *card)
{
  CliTable *table = cli_table_new (NULL, 4);

  for (guint i = 0; i < devices->len;)
    if (card == NULL || gpu_device_get_card (devices->pdata[i]) == card)
      {
        add_device (table, registry, devices->pdata[i]);
        g_ptr_array_remove_index (devices, i);
      }
    else
      i++;
  cli_table_print (table, "  ");
}

static void
print_card (GpuCard *card)
{
  static const char *const facts[] = { "id", "kind", "kernel-driver" };
  g_autofree char *name = cli_format (card, "name");
  const char *gap = "  ";

  cli_print_styled (CLI_BOLD, "%s", name);
  for (guint i = 0; i < G_N_ELEMENTS (facts); i++)
    {
      g_autofree char *text = gpu_attributes_format (GPU_ATTRIBUTES (card), facts[i]);

      if (text != NULL)
        {
          cli_print ("%s%s", gap, text);
          gap = ", ";
        }
    }
  cli_print ("%s\n", gpu_card_get_kernel_driver (card) == NULL ? ", no driver" : "");
}

int
cli_overview (const CliOptions *options, char **words)
{
  GpuRegistry *registry = options->registry;
  g_autoptr (GPtrArray) devices = NULL;
  g_autoptr (GPtrArray) cards = NULL;

  if (options->json)
    return cli_list (options, words);

  gpu_registry_scan (registry, GPU_API_ALL);
  devices = gpu_registry_list_devices (registry, GPU_API_ALL, GPU_DEVICE_TYPE_ALL);
  cards = gpu_card_list_list_cards (gpu_registry_get_cards (registry));

  if (cards->len == 0 && devices->len == 0)
    cli_print ("No GPU was found. “gpudev list” tells which drivers were looked for.\n");

  for (guint i = 0; i < cards->len; i++)
    {
      cli_print ("%s", i > 0 ? "\n" : "");
      print_card (cards->pdata[i]);
      print_devices (registry, devices, cards->pdata[i]);
    }

  if (devices->len > 0)
    {
      cli_print ("%s", cards->len > 0 ? "\n" : "");
      cli_print_styled (CLI_BOLD, "Devices with no card");
      cli_print ("\n");
      print_devices (registry, devices, NULL);
    }

  cli_print_problems (registry, FALSE);
  return CLI_OK;
}
