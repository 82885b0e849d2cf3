/* What the bus tells of any card. */

#include "gpu-pci-private.h"

#include "sources/gpu-source-private.h"
#include "util/gpu-sysfs-private.h"

#define ROW(name) GPU_CARD_ROW_##name

static void
read_link (GpuRecord *record, const char *folder, const char *speed_file, guint speed_row,
           const char *width_file, guint width_row)
{
  char buffer[GPU_SYSFS_MAX];
  double speed = g_ascii_strtod (gpu_sysfs_read (folder, speed_file, buffer) ?: "", NULL);
  gint64 width;

  /* Without a link, the speed is "Unknown" and the width 0 or 255. */
  if (speed > 0)
    gpu_record_set_double (record, speed_row, speed);
  if (gpu_sysfs_read_int (folder, width_file, &width) && width > 0 && width <= 32)
    gpu_record_set_uint (record, width_row, width);
}

static void
read_facts (GpuFoundCard *card)
{
  GpuRecord *record = card->record;
  const char *folder = card->folder;
  gint64 number;

  gpu_card_read_names (record, folder);
  if (!gpu_record_has (record, ROW (PCI_ADDRESS)))
    return;

  if (gpu_sysfs_read_int (folder, "boot_vga", &number))
    gpu_record_set_uint (record, ROW (BOOT_VGA), number);
  if (gpu_sysfs_read_int (folder, "numa_node", &number) && number >= 0 && number <= G_MAXINT)
    gpu_record_set_int (record, ROW (NUMA_NODE), number);

  /* These are read from the card's registers, for which the kernel wakes it. */
  if (gpu_record_get_uint (record, ROW (POWER_STATE)) == GPU_POWER_STATE_SUSPENDED)
    return;
  read_link (record, folder, "current_link_speed", ROW (LINK_SPEED), "current_link_width",
             ROW (LINK_WIDTH));
  read_link (record, folder, "max_link_speed", ROW (MAX_LINK_SPEED), "max_link_width",
             ROW (MAX_LINK_WIDTH));
}

static gboolean
serves (const GpuFoundCard *card)
{
  return card->folder != NULL;
}

const GpuSource gpu_pci_source = {
  .serves = serves,
  .read_facts = read_facts,
};
