/* gpudev topology. */

#include "cli.h"

static const struct
{
  const char *sign, *meaning;
} distances[] = {
  [GPU_DISTANCE_SAME_CARD] = { "X", "the card itself" },
  [GPU_DISTANCE_SAME_SWITCH] = { "PIX", "through at most one PCI Express switch" },
  [GPU_DISTANCE_SWITCHES] = { "PXB", "through several switches, and no host bridge" },
  [GPU_DISTANCE_HOST_BRIDGE] = { "PHB", "through a host bridge" },
  [GPU_DISTANCE_NUMA_NODE] = { "NODE", "between the host bridges of one NUMA node" },
  [GPU_DISTANCE_SYSTEM] = { "SYS", "between NUMA nodes" },
  [GPU_DISTANCE_UNKNOWN] = { "?", "not known" },
};

static const char *
get_link_sign (GpuCard *card)
{
  return gpu_card_get_vendor_id (card) == 0x1002 ? "XG" : "NV";
}

static void
print_legend (guint distances_shown, const char *link_sign)
{
  CliTable *table = cli_table_new (NULL, 2);

  if (link_sign != NULL)
    {
      cli_table_take (table, g_strconcat (link_sign, "#", NULL));
      cli_table_take (table, g_strdup ("over # direct links, NVLink or XGMI"));
    }
  for (guint i = 0; i < G_N_ELEMENTS (distances); i++)
    if (distances_shown & (1U << i))
      {
        cli_table_take (table, g_strdup (distances[i].sign));
        cli_table_take (table, g_strdup (distances[i].meaning));
      }
  cli_print ("\n");
  cli_table_print (table, "");
}

static void
print_matrix (const GPtrArray *cards)
{
  g_autoptr (GString) headings = g_string_new ("#\tCARD");
  const char *link_sign = NULL;
  guint distances_shown = 0;
  CliTable *table;

  for (guint i = 0; i < cards->len; i++)
    g_string_append_printf (headings, "\t%u", i);
  table = cli_table_new (g_string_append (headings, "\tNUMA\tCPUS")->str, 0);

  for (guint a = 0; a < cards->len; a++)
    {
      cli_table_take (table, g_strdup_printf ("%u", a));
      cli_table_add_attributes (table, cards->pdata[a], "id");
      for (guint b = 0; b < cards->len; b++)
        {
          guint links = gpu_card_count_direct_links (cards->pdata[a], cards->pdata[b]);
          GpuDistance distance = gpu_card_get_distance (cards->pdata[a], cards->pdata[b]);

          if (links > 0)
            link_sign = get_link_sign (cards->pdata[a]);
          else
            distances_shown |= 1U << distance;
          cli_table_take (table, links > 0 ? g_strdup_printf ("%s%u", link_sign, links)
                                           : g_strdup (distances[distance].sign));
        }
      cli_table_add_attributes (table, cards->pdata[a], "numa-node local-cpus");
    }
  cli_table_print (table, "");
  print_legend (distances_shown, link_sign);
}

static json_object *
describe_pair (GpuCard *a, GpuCard *b)
{
  g_autoptr (GEnumClass) nicks = g_type_class_ref (GPU_TYPE_DISTANCE);
  const char *distance = g_enum_get_value (nicks, (int) gpu_card_get_distance (a, b))->value_nick;
  json_object *pair = json_object_new_object ();

  json_object_object_add (pair, "a", json_object_new_string (gpu_card_get_id (a)));
  json_object_object_add (pair, "b", json_object_new_string (gpu_card_get_id (b)));
  json_object_object_add (pair, "distance", json_object_new_string (distance));
  json_object_object_add (pair, "direct-links",
                          json_object_new_uint64 (gpu_card_count_direct_links (a, b)));
  return pair;
}

static void
print_pairs (const GPtrArray *cards)
{
  json_object *pairs = json_object_new_array ();

  for (guint a = 0; a < cards->len; a++)
    for (guint b = a + 1; b < cards->len; b++)
      json_object_array_add (pairs, describe_pair (cards->pdata[a], cards->pdata[b]));
  cli_print_json_member ("pairs", pairs);
}

int
cli_topology (const CliOptions *options, char **words)
{
  GpuCardList *list = gpu_registry_get_cards (options->registry);
  g_autoptr (GPtrArray) cards = NULL;

  gpu_card_list_scan (list);
  cards = gpu_card_list_list_cards (list);
  for (guint i = cards->len; i-- > 0;)
    if (gpu_card_get_kind (cards->pdata[i]) == GPU_CARD_KIND_DISPLAY_ONLY)
      g_ptr_array_remove_index (cards, i);

  if (options->json)
    print_pairs (cards);
  else if (cards->len == 0)
    cli_print ("There are no cards.\n");
  else
    print_matrix (cards);
  return CLI_OK;
}
