/* How two cards are connected, from their rows alone. */

#include "gpu-card-private.h"

#define ROW(name) GPU_CARD_ROW_##name

/* Below the upstream port of a switch lie a downstream port and the card. */
constexpr int STEPS_BELOW_A_SWITCH = 2;

static GStrv
split_path (const GpuRecord *card)
{
  g_auto (GpuHeldCell) path = gpu_record_hold (card, ROW (PCI_PATH));

  return path.cell.state == GPU_CELL_PRESENT ? g_strsplit (path.cell.value.p, "/", -1) : NULL;
}

static GpuDistance
compare_paths (GStrv a, GStrv b)
{
  guint shared = 0;

  while (a[shared] != NULL && g_strcmp0 (a[shared], b[shared]) == 0)
    shared++;

  if (shared == 0)
    return GPU_DISTANCE_NUMA_NODE;
  if (shared == 1)
    return GPU_DISTANCE_HOST_BRIDGE;
  return MAX (g_strv_length (a), g_strv_length (b)) - shared <= STEPS_BELOW_A_SWITCH
             ? GPU_DISTANCE_SAME_SWITCH
             : GPU_DISTANCE_SWITCHES;
}

/**
 * gpu_card_get_distance:
 * @self: a card
 * @other: another card
 *
 * Tells how far apart two cards are on PCI Express, as `nvidia-smi topo -m` does, for any vendor.
 *
 * It follows from [property@Gpu.Card:pci-path] and [property@Gpu.Card:numa-node], and calls no
 * driver. A switch on the card itself counts as any other does. A machine that gives neither card a
 * NUMA node counts as one node.
 *
 * Returns: the distance, which is `unknown` if either card is not on PCI
 *
 * Since: 0.2
 */
GpuDistance
gpu_card_get_distance (GpuCard *self, GpuCard *other)
{
  g_auto (GStrv) path_a = NULL;
  g_auto (GStrv) path_b = NULL;
  const GpuRecord *a, *b;
  GpuDistance distance;

  g_return_val_if_fail (GPU_IS_CARD (self) && GPU_IS_CARD (other), GPU_DISTANCE_UNKNOWN);

  if (gpu_card_get_whole (self) == gpu_card_get_whole (other))
    return GPU_DISTANCE_SAME_CARD;

  a = gpu_record_of (self);
  b = gpu_record_of (other);
  path_a = split_path (a);
  path_b = split_path (b);
  if (path_a == NULL || path_b == NULL)
    return GPU_DISTANCE_UNKNOWN;

  distance = compare_paths (path_a, path_b);
  if (gpu_record_has (a, ROW (NUMA_NODE)) != gpu_record_has (b, ROW (NUMA_NODE)))
    return distance == GPU_DISTANCE_NUMA_NODE ? GPU_DISTANCE_UNKNOWN : distance;

  /* A virtual machine can have cards of several nodes below one host bridge. */
  if (gpu_record_get_int (a, ROW (NUMA_NODE)) != gpu_record_get_int (b, ROW (NUMA_NODE)))
    return GPU_DISTANCE_SYSTEM;
  return distance;
}

static guint
count_links_to (GpuCard *card, const char *far_end)
{
  g_auto (GpuHeldCell) links = gpu_record_hold (gpu_record_of (card), ROW (DIRECT_LINKS));
  guint count = 0;

  if (links.cell.state == GPU_CELL_PRESENT)
    for (GStrv link = links.cell.value.p; *link != NULL; link++)
      count += g_strcmp0 (*link, far_end) == 0;
  return count;
}

/**
 * gpu_card_count_direct_links:
 * @self: a card
 * @other: another card
 *
 * Counts the NVLink or XGMI links that are up between two cards.
 *
 * Through switches, two cards have as many as the one with fewer links to them. It follows from
 * [property@Gpu.Card:direct-links], so call [method@Gpu.CardList.scan] first.
 *
 * Returns: the number of links that are known, which is 0 from a card to itself
 *
 * Since: 0.2
 */
guint
gpu_card_count_direct_links (GpuCard *self, GpuCard *other)
{
  guint there, back, switched_here, switched_there;

  g_return_val_if_fail (GPU_IS_CARD (self) && GPU_IS_CARD (other), 0);

  if (self == other)
    return 0;

  /* Both ends know of a link, unless the driver could not be asked about one of them. */
  there = count_links_to (self, gpu_card_get_pci_address (other));
  back = count_links_to (other, gpu_card_get_pci_address (self));
  switched_here = count_links_to (self, "switch");
  switched_there = count_links_to (other, "switch");
  return MAX (there, back) + MIN (switched_here, switched_there);
}
