/* Finds the cards in sysfs. */

#include "gpu-card-sysfs-private.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/gpu-sysfs-private.h"
#include "util/gpu-text-private.h"

#define ROW(name) GPU_CARD_ROW_##name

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

/* Each kind of node: its class, which is also a folder of its device; and where it is in /dev. */
static const struct
{
  const char *class, *prefix, *dev;
  guint row;
} node_kinds[] = {
  { "drm", "card", "/dev/dri/", ROW (PRIMARY_NODE) },
  { "drm", "renderD", "/dev/dri/", ROW (RENDER_NODE) },
  { "accel", "accel", "/dev/accel/", ROW (RENDER_NODE) },
};

static gboolean
is_connector (const char *node)
{
  return strchr (node, '-') != NULL;
}

static void
read_nodes (GpuRecord *record, const char *folder)
{
  for (guint kind = 0; kind < G_N_ELEMENTS (node_kinds); kind++)
    {
      g_autofree char *parent = g_build_filename (folder, node_kinds[kind].class, NULL);
      g_autoptr (GPtrArray) nodes = gpu_sysfs_list (parent, node_kinds[kind].prefix);

      for (guint i = 0; i < nodes->len && !gpu_record_has (record, node_kinds[kind].row); i++)
        {
          g_autofree char *file = g_strconcat (node_kinds[kind].dev, nodes->pdata[i], NULL);

          if (!is_connector (nodes->pdata[i]))
            gpu_record_take (record, node_kinds[kind].row, g_utf8_make_valid (file, -1));
        }
    }
}

/* In some kernels, virtio's nodes belong to a child of the PCI device. */
static void
read_virtio_nodes (GpuRecord *record, const char *folder)
{
  g_autoptr (GPtrArray) children = gpu_sysfs_list (folder, "virtio");

  for (guint i = 0; i < children->len; i++)
    {
      g_autofree char *child = g_build_filename (folder, children->pdata[i], NULL);

      read_nodes (record, child);
    }
}

static gboolean
has_node (const GpuRecord *record)
{
  return gpu_record_has (record, ROW (PRIMARY_NODE)) || gpu_record_has (record, ROW (RENDER_NODE));
}

/* These drive the firmware's frame buffer, or nothing at all, or are parts of a card on PCI. */
static gboolean
is_no_hardware (const char *name)
{
  static const char *const stems[] = {
    "simple-framebuffer", "efi-framebuffer", "vesa-framebuffer", "vgem", "vkms", "evdi", NULL
  };
  g_autofree char *stem = g_strndup (name, strcspn (name, "."));

  return g_strv_contains (stems, stem) || g_str_has_prefix (stem, "amdgpu_xcp");
}

static gboolean
identify_pci (GpuRecord *record, const char *uevent, const char *name)
{
  char *address = gpu_text_normalize_pci_address (name);
  GpuPciDevice pci;

  gpu_record_take (record, ROW (PCI_ADDRESS), address);
  if (address == NULL || !gpu_sysfs_parse_pci_gpu (uevent, &pci))
    return FALSE;

  gpu_record_take (record, ROW (ID), g_strconcat ("pci:", address, NULL));
  gpu_record_set_uint (record, ROW (VENDOR_ID), pci.vendor_id);
  gpu_record_set_uint (record, ROW (DEVICE_ID), pci.device_id);
  return TRUE;
}

static gboolean
identify_other (GpuRecord *record, const char *name)
{
  g_autofree char *id = g_strconcat ("drm:", name, NULL);

  gpu_record_take (record, ROW (ID), g_utf8_make_valid (id, -1));
  return has_node (record) && !is_no_hardware (name);
}

GpuFoundCard *
gpu_found_card_new (const char *folder)
{
  g_autoptr (GpuRecord) record = gpu_record_new (&gpu_card_table);
  g_autofree char *name = g_path_get_basename (folder);
  char buffer[GPU_SYSFS_MAX];
  const char *uevent = gpu_sysfs_read (folder, "uevent", buffer);
  g_autofree char *driver = gpu_sysfs_uevent_value (uevent, "DRIVER");
  GpuFoundCard *self;
  GpuPowerState state;

  read_nodes (record, folder);
  if (g_strcmp0 (driver, "virtio-pci") == 0)
    read_virtio_nodes (record, folder);

  if (g_str_has_prefix (folder, GPU_SYSFS_PCI "/") ? !identify_pci (record, uevent, name)
                                                   : !identify_other (record, name))
    return NULL;

  gpu_record_take (record, ROW (KERNEL_DRIVER), g_steal_pointer (&driver));
  if (gpu_card_read_power_state (folder, &state))
    gpu_record_set_uint (record, ROW (POWER_STATE), state);

  self = g_new (GpuFoundCard, 1);
  *self = (GpuFoundCard){ g_steal_pointer (&record), g_strdup (folder) };
  return self;
}

void
gpu_found_card_free (GpuFoundCard *self)
{
  gpu_record_free (self->record);
  g_free (self->folder);
  g_free (self);
}

char *
gpu_found_card_identify (const GpuRecord *record)
{
  return g_strdup_printf ("%s %x:%x", (const char *) gpu_record_get_pointer (record, ROW (ID)),
                          (guint) gpu_record_get_uint (record, ROW (VENDOR_ID)),
                          (guint) gpu_record_get_uint (record, ROW (DEVICE_ID)));
}

/* The folder of the card that a node belongs to, or NULL. */
static char *
find_owner (const char *class, const char *node)
{
  g_autofree char *link = g_strdup_printf ("/sys/class/%s/%s/device", class, node);
  g_autofree char *path = realpath (link, NULL);
  g_autofree char *name = path != NULL ? g_path_get_basename (path) : NULL;
  g_autofree char *address = NULL;
  char buffer[GPU_SYSFS_MAX];

  if (path == NULL)
    return NULL;

  address = gpu_sysfs_uevent_value (gpu_sysfs_read (path, "uevent", buffer), "PCI_SLOT_NAME")
                ?: gpu_text_normalize_pci_address (name);
  if (address == NULL && g_str_has_prefix (name, "virtio"))
    address = gpu_sysfs_uevent_value (gpu_sysfs_read (path, "../uevent", buffer), "PCI_SLOT_NAME");
  return address != NULL ? g_strconcat (GPU_SYSFS_PCI "/", address, NULL) : g_steal_pointer (&path);
}

/* Takes the folder. */
static void
add_card (GPtrArray *cards, GHashTable *seen, char *folder)
{
  GpuFoundCard *found;

  if (folder == NULL || !g_hash_table_add (seen, folder))
    return;

  found = gpu_found_card_new (folder);
  if (found != NULL)
    g_ptr_array_add (cards, found);
}

GPtrArray *
gpu_found_card_list_all (void)
{
  GPtrArray *cards = g_ptr_array_new_with_free_func ((GDestroyNotify) gpu_found_card_free);
  g_autoptr (GHashTable) seen = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GArray) gpus = gpu_sysfs_list_pci_gpus ();

  for (guint i = 0; i < gpus->len; i++)
    add_card (cards, seen,
              g_strconcat (GPU_SYSFS_PCI "/", g_array_index (gpus, GpuPciDevice, i).address, NULL));

  for (guint kind = 0; kind < G_N_ELEMENTS (node_kinds); kind++)
    {
      g_autofree char *folder = g_strconcat ("/sys/class/", node_kinds[kind].class, NULL);
      g_autoptr (GPtrArray) nodes = gpu_sysfs_list (folder, node_kinds[kind].prefix);

      for (guint i = 0; i < nodes->len; i++)
        if (!is_connector (nodes->pdata[i]))
          add_card (cards, seen, find_owner (node_kinds[kind].class, nodes->pdata[i]));
    }
  return cards;
}
