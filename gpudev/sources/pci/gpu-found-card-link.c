/* The link between a card and its slot. Intel's cards, and AMD's since Vega, have a PCI Express
 * switch of their own in front of the GPU, and the GPU's link is only the one to that switch. */

#include "gpu-found-card-private.h"

#include <stdlib.h>
#include <string.h>

#include "util/gpu-sysfs-private.h"

#define ROW(name) GPU_CARD_ROW_##name

/* The processors' side of AMD, which also has chipsets with switches in them. */
#define VENDOR_AMD_CPU 0x1022

constexpr int MAX_SPEED = 1000;
constexpr int MAX_WIDTH = 32;

static gboolean
is_makers_bridge (const char *folder, guint maker)
{
  char buffer[GPU_SYSFS_MAX];
  GpuPciDevice bridge;

  if (!gpu_sysfs_parse_pci (gpu_sysfs_read (folder, "uevent", buffer), &bridge)
      || bridge.base_class != GPU_PCI_CLASS_BRIDGE)
    return FALSE;

  /* The switches of Vega 10 and of the MI300 series. */
  if (maker == GPU_VENDOR_AMD && bridge.vendor_id == VENDOR_AMD_CPU)
    return bridge.device_id == 0x1470 || bridge.device_id == 0x1471 || bridge.device_id == 0x1500
           || bridge.device_id == 0x1501;
  return bridge.vendor_id == maker;
}

/* A switch is two bridges: the port that leads to the device, and the one above that. */
static char *
find_switch_above (const char *folder, guint maker)
{
  g_autofree char *downstream = g_path_get_dirname (folder);
  g_autofree char *upstream = g_path_get_dirname (downstream);

  if (!is_makers_bridge (downstream, maker) || !is_makers_bridge (upstream, maker))
    return NULL;
  return g_steal_pointer (&upstream);
}

char *
gpu_found_card_find_own_switch (const GpuFoundCard *card)
{
  guint maker = gpu_record_get_uint (card->record, ROW (VENDOR_ID));
  g_autofree char *real = NULL;
  char *outermost, *further;

  if ((maker != GPU_VENDOR_AMD && maker != GPU_VENDOR_INTEL)
      || (real = realpath (card->folder, NULL)) == NULL)
    return NULL;

  /* Intel makes Thunderbolt docks too, so only the nearest of its switches is the card's. */
  outermost = find_switch_above (real, maker);
  while (maker == GPU_VENDOR_AMD && outermost != NULL
         && (further = find_switch_above (outermost, maker)) != NULL)
    {
      g_free (outermost);
      outermost = further;
    }
  return outermost;
}

static void
read_link (GpuRecord *record, const char *folder, const char *speed_file, guint speed_row,
           const char *width_file, guint width_row)
{
  char buffer[GPU_SYSFS_MAX];
  char *unit;
  double speed = g_ascii_strtod (gpu_sysfs_read (folder, speed_file, buffer) ?: "", &unit);
  gint64 width;

  /* Without a link, the speed is "Unknown" and the width 0 or 255. */
  if (speed > 0 && speed < MAX_SPEED && g_str_has_prefix (unit, " GT/s"))
    gpu_record_set_double (record, speed_row, speed);
  if (gpu_sysfs_read_bounded (folder, width_file, 1, MAX_WIDTH, &width))
    gpu_record_set_uint (record, width_row, width);
}

/* What Intel's GPUs say of the link inside the card, whatever the real one does. */
static gboolean
has_intels_inner_link (const GpuFoundCard *card)
{
  g_autoptr (GpuRecord) link = gpu_record_new (&gpu_card_table);

  if (gpu_record_get_uint (card->record, ROW (VENDOR_ID)) != GPU_VENDOR_INTEL)
    return FALSE;

  read_link (link, card->folder, "current_link_speed", ROW (LINK_SPEED), "current_link_width",
             ROW (LINK_WIDTH));
  return gpu_record_get_double (link, ROW (LINK_SPEED)) == 2.5
         && gpu_record_get_uint (link, ROW (LINK_WIDTH)) == 1;
}

/* amdgpu has this clock from Vega on, as the cards have their switch. */
static gboolean
has_amds_inner_link (const GpuFoundCard *card)
{
  return gpu_sysfs_exists (card->folder, "pp_dpm_socclk")
         && gpu_found_card_find_kind (card) != GPU_CARD_KIND_INTEGRATED;
}

/* The firmware knows the outer link, and marks it among its levels: "1: 16.0GT/s, x16 1143Mhz *".
 * Asking puts off the card's sleep. */
static void
read_amds_level (GpuFoundCard *card)
{
  g_auto (GStrv) lines = NULL;

  if (gpu_sysfs_holds (card->folder, "power/control", "auto"))
    return;

  lines = gpu_sysfs_read_lines (card->folder, "pp_dpm_pcie");
  for (GStrv line = lines; *line != NULL; line++)
    {
      char *unit;
      double speed = g_ascii_strtod ((strchr (*line, ':') ?: ":") + 1, &unit);
      guint64 width = g_str_has_prefix (unit, "GT/s, x")
                          ? g_ascii_strtoull (unit + strlen ("GT/s, x"), NULL, 10)
                          : 0;

      if (strchr (*line, '*') != NULL && speed > 0 && speed < MAX_SPEED && width >= 1
          && width <= MAX_WIDTH)
        {
          gpu_record_set_double (card->record, ROW (LINK_SPEED), speed);
          gpu_record_set_uint (card->record, ROW (LINK_WIDTH), width);
        }
    }
}

/* A card on the root bus has a host bridge above it, which has no such file. */
static void
read_slot (GpuRecord *record, const char *folder)
{
  g_autofree char *real = realpath (folder, NULL);
  g_autofree char *port = real != NULL ? g_path_get_dirname (real) : NULL;
  read_link (record, port, "max_link_speed", ROW (SLOT_LINK_SPEED), "max_link_width",
             ROW (SLOT_LINK_WIDTH));
}

/* Returns the folder that tells of the link, or NULL where none does. */
static char *
read_present_link (GpuFoundCard *card)
{
  char *folder = gpu_found_card_find_own_switch (card);

  /* A virtual machine is given the GPU without its switch. */
  if (folder == NULL && has_intels_inner_link (card))
    return NULL;
  if (folder == NULL && has_amds_inner_link (card))
    {
      read_amds_level (card);
      return NULL;
    }

  folder = folder ?: g_strdup (card->folder);
  read_link (card->record, folder, "current_link_speed", ROW (LINK_SPEED), "current_link_width",
             ROW (LINK_WIDTH));
  return folder;
}

void
gpu_found_card_read_link (GpuFoundCard *card)
{
  g_autofree char *folder = read_present_link (card);

  if (folder == NULL)
    return;

  read_link (card->record, folder, "max_link_speed", ROW (MAX_LINK_SPEED), "max_link_width",
             ROW (MAX_LINK_WIDTH));
  if (gpu_record_has (card->record, ROW (MAX_LINK_WIDTH)))
    read_slot (card->record, folder);
}

void
gpu_found_card_sample_link (const GpuFoundCard *card, GpuRecord *reading)
{
  g_autoptr (GpuRecord) facts = gpu_record_copy (card->record);

  g_free (read_present_link (&(GpuFoundCard){ facts, card->folder }));
  gpu_record_copy_cell (reading, GPU_MONITOR_ROW_LINK_SPEED, facts, ROW (LINK_SPEED));
  gpu_record_copy_cell (reading, GPU_MONITOR_ROW_LINK_WIDTH, facts, ROW (LINK_WIDTH));
}
