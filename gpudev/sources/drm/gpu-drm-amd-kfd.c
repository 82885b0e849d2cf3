/* The topology of AMD's compute driver, which has a node for each processor and each GPU or
 * partition of one; see kfd_topology.c and kfd_crat.c. */

#include "gpu-drm-amd-private.h"

#include <string.h>

#include "util/gpu-sysfs-private.h"
#include "util/gpu-text-private.h"

#define NODES "/sys/class/kfd/kfd/topology/nodes"

constexpr int TYPE_XGMI = 11;
constexpr int WEIGHT_OF_A_HOP = 15;

/* A ratio above this is no number of links. */
constexpr int MAX_LINKS_TO_A_PEER = 256;

/* The lines of a node's or a link's file, each a name and a number. */
static char *
read_properties (const char *parent, const char *name)
{
  g_autofree char *folder = g_build_filename (parent, name, NULL);
  char buffer[GPU_SYSFS_MAX];

  return g_strdup (gpu_sysfs_read (folder, "properties", buffer));
}

/* 0 where there is none. */
static guint
get_property (const char *properties, const char *name)
{
  g_autofree char *start = g_strconcat (name, " ", NULL);
  guint64 number;

  return gpu_sysfs_find_number (properties, start, 10, G_MAXUINT, &number) ? number : 0;
}

/* NULL for a processor. A partition has its number in place of the function's. */
static char *
get_address (const char *node)
{
  guint location = get_property (node, "location_id");

  if (get_property (node, "simd_count") == 0)
    return NULL;
  return gpu_text_from_pci_address (get_property (node, "domain"), location >> 8,
                                    location >> 3 & 0x1f, location & 7);
}

/* The driver has one entry for each GPU of the hive, however many links or hops lead there. Its
 * lowest bandwidth is that of one link. */
static guint
count_links (const char *entry)
{
  guint weight = get_property (entry, "weight");
  guint one = get_property (entry, "min_bandwidth"), all = get_property (entry, "max_bandwidth");

  if (get_property (entry, "type") != TYPE_XGMI
      || (weight > WEIGHT_OF_A_HOP && weight % WEIGHT_OF_A_HOP == 0))
    return 0;
  return one > 0 ? MAX (all / one, 1) : 1;
}

/* NULL if they can't be counted. */
static GStrv
list_far_ends (const char *name, const char *address)
{
  g_autofree char *folder = g_build_filename (NODES, name, "io_links", NULL);
  g_autoptr (GPtrArray) entries = gpu_sysfs_list (folder, "");
  g_autoptr (GStrvBuilder) ends = g_strv_builder_new ();

  for (guint i = 0; i < entries->len; i++)
    {
      g_autofree char *entry = read_properties (folder, entries->pdata[i]);
      g_autofree char *peer_name = g_strdup_printf ("%u", get_property (entry, "node_to"));
      g_autofree char *peer = read_properties (NODES, peer_name);
      g_autofree char *end = get_address (peer);

      /* A card's further partitions share the links of its first. */
      if (end == NULL || !g_str_has_suffix (end, strrchr (address, '.')))
        continue;
      if (count_links (entry) > MAX_LINKS_TO_A_PEER)
        return NULL;
      for (guint links = count_links (entry); links > 0; links--)
        g_strv_builder_add (ends, end);
    }
  return g_strv_builder_end (ends);
}

void
gpu_amd_read_topology (const GpuFoundCard *card, GpuRecord *facts)
{
  const char *address = gpu_record_get_pointer (card->record, GPU_CARD_ROW_PCI_ADDRESS);
  g_autoptr (GPtrArray) names = gpu_sysfs_list (NODES, "");

  for (guint i = 0; address != NULL && i < names->len; i++)
    {
      g_autofree char *node = read_properties (NODES, names->pdata[i]);
      g_autofree char *nodes_address = get_address (node);
      guint version = get_property (node, "gfx_target_version");

      if (g_strcmp0 (nodes_address, address) != 0)
        continue;

      /* 90010 is gfx90a. */
      if (version != 0)
        gpu_record_take (
            facts, GPU_CARD_ROW_ARCHITECTURE,
            g_strdup_printf ("gfx%u%x%x", version / 10000, version / 100 % 100, version % 100));
      gpu_record_take (facts, GPU_CARD_ROW_DIRECT_LINKS, list_far_ends (names->pdata[i], address));
      return;
    }
}
