/* What the bus tells of any card. */

#include "gpu-found-card-private.h"

#include "util/gpu-sysfs-private.h"

#define ROW(name) GPU_CARD_ROW_##name

/* A board that names no maker has 0 for both. */
static void
read_subsystem (GpuFoundCard *card)
{
  gint64 number;

  if (!gpu_sysfs_read_bounded (card->folder, "subsystem_vendor", 1, 0xfffe, &number))
    return;

  gpu_record_set_uint (card->record, ROW (SUBSYSTEM_VENDOR_ID), number);
  if (gpu_sysfs_read_bounded (card->folder, "subsystem_device", 0, 0xffff, &number))
    gpu_record_set_uint (card->record, ROW (SUBSYSTEM_DEVICE_ID), number);
}

/* A mouse's battery has the scope "Device". */
static gboolean
has_battery (void)
{
  static const char supplies[] = "/sys/class/power_supply";
  g_autoptr (GPtrArray) names = gpu_sysfs_list (supplies, "");

  for (guint i = 0; i < names->len; i++)
    {
      g_autofree char *folder = g_build_filename (supplies, names->pdata[i], NULL);

      if (gpu_sysfs_holds (folder, "type", "Battery")
          && !gpu_sysfs_holds (folder, "scope", "Device"))
        return TRUE;
    }
  return FALSE;
}

void
gpu_found_card_read_facts (GpuFoundCard *card)
{
  GpuCardKind kind = gpu_found_card_find_kind (card);
  gboolean in_use;
  gint64 number;

  if (kind != GPU_CARD_KIND_UNKNOWN)
    gpu_record_set_uint (card->record, ROW (KIND), kind);
  if (kind == GPU_CARD_KIND_DISCRETE || !gpu_record_has (card->record, ROW (KERNEL_DRIVER)))
    gpu_record_set_uint (card->record, ROW (HOST_HAS_BATTERY), has_battery ());
  gpu_found_card_read_names (card);
  if (gpu_found_card_read_display (card, &in_use))
    gpu_record_set_uint (card->record, ROW (DRIVES_DISPLAY), in_use);
  if (!gpu_record_has (card->record, ROW (PCI_ADDRESS)))
    return;

  if (gpu_sysfs_read_bounded (card->folder, "boot_vga", 0, 1, &number))
    gpu_record_set_uint (card->record, ROW (BOOT_VGA), number);
  read_subsystem (card);
  gpu_found_card_read_place (card);
  if (!gpu_found_card_is_suspended (card))
    gpu_found_card_read_link (card);
}
