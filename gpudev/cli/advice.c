/* The commands that give answers: check, pick and topology. */

#include "cli.h"

#define CLI_FAULT 3

static void
print_finding (gpointer finding)
{
  g_autofree char *card = cli_format (finding, "card");
  g_autofree char *severity = gpu_attributes_query_text (finding, "severity", NULL);
  g_autofree char *code = gpu_attributes_query_text (finding, "code", NULL);
  g_autofree char *message = cli_format (finding, "message");

  cli_print ("%s: ", card);
  cli_print_styled (gpu_finding_get_severity (finding) == GPU_SEVERITY_FAULT ? CLI_RED : CLI_YELLOW,
                    "%s: %s", severity, code);
  cli_print ("\n  %s\n", message);
}

/* A card that could not be read has no finding, and that is no proof of its health. */
static void
print_unread (const GPtrArray *monitors)
{
  for (guint i = 0; i < monitors->len; i++)
    {
      GpuMonitor *monitor = monitors->pdata[i];
      GpuMonitorState state = gpu_monitor_get_state (monitor);
      GpuProblem *problem = gpu_monitor_get_problem (monitor);
      GpuCard *card = gpu_monitor_get_card (monitor);
      g_autoptr (GPtrArray) findings = gpu_monitor_list_findings (monitor);
      g_autofree char *id = cli_format (card, "id");
      g_autofree char *why = problem != NULL ? cli_format (problem, "message") : NULL;

      if (state != GPU_MONITOR_STATE_ACTIVE && findings->len == 0
          && gpu_card_get_kind (card) != GPU_CARD_KIND_DISPLAY_ONLY)
        cli_print_styled (CLI_DIM, "%s was not checked: %s\n", id,
                          why
                              ?: (state == GPU_MONITOR_STATE_SUSPENDED ? "it is asleep."
                                                                       : "it has no readings."));
    }
}

int
cli_check (const CliOptions *options, char **words)
{
  g_autoptr (GPtrArray) findings = g_ptr_array_new_with_free_func (g_object_unref);
  g_autoptr (GPtrArray) monitors = NULL;
  guint active = 0;
  int status = CLI_OK;

  monitors = cli_sample_cards (options, GPU_READINGS_BASIC | GPU_READINGS_HEALTH);
  for (guint i = 0; i < monitors->len; i++)
    {
      g_ptr_array_extend_and_steal (findings, gpu_monitor_list_findings (monitors->pdata[i]));
      active += gpu_monitor_get_state (monitors->pdata[i]) == GPU_MONITOR_STATE_ACTIVE;
    }

  for (guint i = 0; i < findings->len; i++)
    if (gpu_finding_get_severity (findings->pdata[i]) == GPU_SEVERITY_FAULT)
      status = CLI_FAULT;

  if (options->json)
    {
      cli_print_json_list ("findings", findings);
      return status;
    }

  for (guint i = 0; i < findings->len; i++)
    print_finding (findings->pdata[i]);
  if (findings->len == 0 && active == 0)
    cli_print ("There is no card that can be checked.\n");
  else if (findings->len == 0)
    cli_print ("Nothing was found wrong with %u card%s.\n", active, active == 1 ? "" : "s");
  print_unread (monitors);
  return status;
}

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
