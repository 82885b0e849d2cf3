/* Where a card is in the machine. None of these files wakes it. */

#include "gpu-found-card-private.h"

#include <stdlib.h>
#include <string.h>

#include "util/gpu-sysfs-private.h"
#include "util/gpu-text-private.h"

#define ROW(name) GPU_CARD_ROW_##name

/* A host bridge is named like "pci0000:00". A board's controller above it may be "pcie@1000". */
static const char *
find_host_bridge (const char *path)
{
  for (const char *at = path; (at = strstr (at, "/pci")) != NULL; at++)
    {
      const char *domain = at + strlen ("/pci");
      gsize digits = strspn (domain, "0123456789abcdef");

      if (digits >= 4 && domain[digits] == ':')
        return at + 1;
    }
  return NULL;
}

static void
read_path (GpuFoundCard *card)
{
  g_autofree char *folder = gpu_found_card_find_own_switch (card) ?: realpath (card->folder, NULL);
  const char *path = find_host_bridge (folder ?: "");

  if (path != NULL)
    gpu_record_take (card->record, ROW (PCI_PATH), g_utf8_make_valid (path, -1));
}

static void
read_parent (GpuFoundCard *card)
{
  g_autofree char *link = g_build_filename (card->folder, "physfn", NULL);
  g_autofree char *target = g_file_read_link (link, NULL);
  g_autofree char *name = g_path_get_basename (target ?: "");
  g_autofree char *address = gpu_text_normalize_pci_address (name);

  if (address != NULL)
    gpu_record_take (card->record, ROW (PARENT_CARD), g_strconcat ("pci:", address, NULL));
}

void
gpu_found_card_read_place (GpuFoundCard *card)
{
  char buffer[GPU_SYSFS_MAX];
  const char *cpus = gpu_sysfs_read (card->folder, "local_cpulist", buffer);
  gint64 node;

  if (cpus != NULL && cpus[strspn (cpus, "0123456789,-")] == '\0')
    gpu_record_take (card->record, ROW (LOCAL_CPUS), g_strdup (cpus));
  if (gpu_sysfs_read_bounded (card->folder, "numa_node", 0, G_MAXINT, &node))
    gpu_record_set_int (card->record, ROW (NUMA_NODE), node);
  read_path (card);
  read_parent (card);
}
