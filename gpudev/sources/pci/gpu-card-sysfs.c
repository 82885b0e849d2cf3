/* Finds the cards in sysfs. */

#include "gpu-card-private.h"

#include <stdlib.h>
#include <string.h>

#include "util/gpu-sysfs-private.h"
#include "util/gpu-text-private.h"

#define ROW(name) GPU_CARD_ROW_##name

static void
free_found (gpointer data)
{
  GpuFoundCard *found = data;

  gpu_record_free (found->record);
  g_free (found->folder);
  g_free (found);
}

gboolean
gpu_card_read_power_state (const char *folder, GpuPowerState *state)
{
  char buffer[GPU_SYSFS_MAX];
  const char *text = gpu_sysfs_read (folder, "power/runtime_status", buffer);
  gboolean asleep;

  if (text != NULL)
    asleep = g_str_has_prefix (text, "suspend") || g_str_equal (text, "resuming");
  else if ((text = gpu_sysfs_read (folder, "power_state", buffer)) != NULL && text[0] == 'D')
    asleep = text[1] != '0';
  else
    return FALSE;

  *state = asleep ? GPU_POWER_STATE_SUSPENDED : GPU_POWER_STATE_ACTIVE;
  return TRUE;
}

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
read_pci (GpuRecord *record, const char *folder, const char *uevent)
{
  GpuPciDevice pci;
  gint64 number;

  if (gpu_sysfs_parse_pci_gpu (uevent, &pci))
    {
      gpu_record_set_uint (record, ROW (VENDOR_ID), pci.vendor_id);
      gpu_record_set_uint (record, ROW (DEVICE_ID), pci.device_id);
    }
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

static GpuFoundCard *
add_card (GPtrArray *cards, const char *folder, const char *bus, const char *name)
{
  GpuFoundCard *found = g_new0 (GpuFoundCard, 1);
  g_autofree char *id = g_strconcat (bus, ":", name, NULL);
  char buffer[GPU_SYSFS_MAX];
  const char *uevent = gpu_sysfs_read (folder, "uevent", buffer);
  GpuRecord *record = gpu_record_new (&gpu_card_table);
  GpuPowerState state;

  gpu_record_take (record, ROW (ID), g_utf8_make_valid (id, -1));
  gpu_record_take (record, ROW (KERNEL_DRIVER), gpu_sysfs_uevent_value (uevent, "DRIVER"));
  if (gpu_card_read_power_state (folder, &state))
    gpu_record_set_uint (record, ROW (POWER_STATE), state);

  if (g_str_equal (bus, "pci"))
    {
      gpu_record_take (record, ROW (PCI_ADDRESS), gpu_text_normalize_pci_address (name));
      read_pci (record, folder, uevent);
    }

  found->record = record;
  found->folder = g_strdup (folder);
  g_ptr_array_add (cards, found);
  return found;
}

/* Whether the device is a card that is listed or, as virtio's is, a child of one. */
static GpuFoundCard *
find_owner (GPtrArray *cards, const char *path, const char *address)
{
  g_autofree char *parent_path = g_path_get_dirname (path);
  g_autofree char *parent = g_path_get_basename (parent_path);

  for (guint i = 0; i < cards->len; i++)
    {
      GpuFoundCard *found = cards->pdata[i];
      const char *own = gpu_record_get_pointer (found->record, ROW (PCI_ADDRESS));

      if (own != NULL ? g_str_equal (own, address ?: parent) : g_str_equal (found->folder, path))
        return found;
    }
  return NULL;
}

static void
add_node (GPtrArray *cards, const char *class, const char *node, guint row)
{
  /* These drive the firmware's frame buffer, or nothing at all. */
  static const char *const not_gpus[] = {
    "simple-framebuffer", "efi-framebuffer", "vesa-framebuffer", "vgem", "vkms", "evdi", NULL
  };
  g_autofree char *link = g_strdup_printf ("/sys/class/%s/%s/device", class, node);
  g_autofree char *path = realpath (link, NULL);
  char buffer[GPU_SYSFS_MAX];
  const char *uevent = gpu_sysfs_read (path, "uevent", buffer);
  g_autofree char *address = gpu_sysfs_uevent_value (uevent, "PCI_SLOT_NAME");
  g_autofree char *name = path != NULL ? g_path_get_basename (path) : NULL;
  g_autofree char *stem = name != NULL ? g_strndup (name, strcspn (name, ".")) : NULL;
  g_autofree char *file = NULL;
  GpuFoundCard *found;
  GpuPciDevice pci;

  if (stem == NULL || g_strv_contains (not_gpus, stem) || g_str_has_prefix (stem, "amdgpu_xcp"))
    return;

  found = find_owner (cards, path, address);
  if (found == NULL && address == NULL)
    found = add_card (cards, path, "drm", name);
  else if (found == NULL && gpu_sysfs_parse_pci_gpu (uevent, &pci))
    found = add_card (cards, path, "pci", address);

  file = g_strconcat (g_str_equal (class, "drm") ? "/dev/dri/" : "/dev/accel/", node, NULL);
  if (found != NULL && !gpu_record_has (found->record, row))
    gpu_record_take (found->record, row, g_utf8_make_valid (file, -1));
}

static void
add_nodes (GPtrArray *cards, const char *class, const char *prefix, guint row)
{
  g_autofree char *folder = g_strconcat ("/sys/class/", class, NULL);
  g_autoptr (GPtrArray) nodes = gpu_sysfs_list (folder, prefix);

  /* A name with a dash is a connector's. */
  for (guint i = 0; i < nodes->len; i++)
    if (strchr (nodes->pdata[i], '-') == NULL)
      add_node (cards, class, nodes->pdata[i], row);
}

GPtrArray *
gpu_card_find_all (void)
{
  GPtrArray *cards = g_ptr_array_new_with_free_func (free_found);
  g_autoptr (GArray) gpus = gpu_sysfs_list_pci_gpus ();

  for (guint i = 0; i < gpus->len; i++)
    {
      const char *address = g_array_index (gpus, GpuPciDevice, i).address;
      g_autofree char *folder = g_strconcat (GPU_SYSFS_PCI "/", address, NULL);

      add_card (cards, folder, "pci", address);
    }

  add_nodes (cards, "drm", "card", ROW (PRIMARY_NODE));
  add_nodes (cards, "drm", "renderD", ROW (RENDER_NODE));
  add_nodes (cards, "accel", "accel", ROW (RENDER_NODE));
  return cards;
}
