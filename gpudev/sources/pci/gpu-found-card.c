/* Finds the cards in sysfs. */

#include "gpu-found-card-private.h"

#include <string.h>

#include "gpu-nodes-private.h"
#include "util/gpu-sysfs-private.h"
#include "util/gpu-text-private.h"

#define ROW(name) GPU_CARD_ROW_##name

gboolean
gpu_pci_read_power_state (const char *folder, GpuPowerState *state)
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

/* A device that is being removed has no uevent file any more, and is skipped. */
static gboolean
identify_pci (GpuRecord *record, const char *uevent, const char *name)
{
  char *address = gpu_text_normalize_pci_address (name);
  GpuPciDevice pci;

  gpu_record_take (record, ROW (PCI_ADDRESS), address);
  if (address == NULL || !gpu_sysfs_parse_pci (uevent, &pci))
    return FALSE;

  gpu_record_take (record, ROW (ID), g_strconcat ("pci:", address, NULL));
  gpu_record_set_uint (record, ROW (VENDOR_ID), pci.vendor_id);
  gpu_record_set_uint (record, ROW (DEVICE_ID), pci.device_id);
  return gpu_sysfs_is_pci_gpu (&pci) || gpu_nodes_exist (record);
}

static gboolean
identify_other (GpuRecord *record, const char *driver, const char *name)
{
  gboolean has_node = gpu_nodes_exist (record);
  g_autofree char *id = g_strconcat (has_node ? "drm:" : "platform:", name, NULL);

  gpu_record_take (record, ROW (ID), g_utf8_make_valid (id, -1));
  if (!has_node)
    return gpu_nodes_is_nodeless_driver (driver) && !g_str_equal (driver, "adreno");
  return !is_no_hardware (name) && !gpu_nodes_are_lent_by (driver);
}

GpuFoundCard *
gpu_found_card_new (const char *folder)
{
  g_autoptr (GpuFoundCard) self = g_new (GpuFoundCard, 1);
  g_autofree char *name = g_path_get_basename (folder);
  char buffer[GPU_SYSFS_MAX];
  const char *uevent = gpu_sysfs_read (folder, "uevent", buffer);
  GpuPowerState state;
  gboolean is_card;

  *self = (GpuFoundCard){ gpu_record_new (&gpu_card_table), g_strdup (folder) };
  gpu_record_take (self->record, ROW (KERNEL_DRIVER), gpu_sysfs_find_value (uevent, "DRIVER="));
  gpu_nodes_read (self->record, folder, gpu_found_card_get_driver (self));

  if (g_str_has_prefix (folder, GPU_SYSFS_PCI "/"))
    is_card = identify_pci (self->record, uevent, name);
  else
    is_card = identify_other (self->record, gpu_found_card_get_driver (self), name);
  if (!is_card)
    return NULL;

  if (gpu_pci_read_power_state (folder, &state))
    gpu_record_set_uint (self->record, ROW (POWER_STATE), state);
  return g_steal_pointer (&self);
}

const char *
gpu_found_card_get_driver (const GpuFoundCard *self)
{
  return gpu_record_get_pointer (self->record, ROW (KERNEL_DRIVER)) ?: "";
}

gboolean
gpu_found_card_is_suspended (const GpuFoundCard *self)
{
  return gpu_record_get_uint (self->record, ROW (POWER_STATE)) == GPU_POWER_STATE_SUSPENDED;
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

GPtrArray *
gpu_found_card_list_all (void)
{
  GPtrArray *cards = g_ptr_array_new_with_free_func ((GDestroyNotify) gpu_found_card_free);
  g_autoptr (GPtrArray) folders = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GArray) gpus = gpu_sysfs_list_pci_gpus ();

  for (guint i = 0; i < gpus->len; i++)
    g_ptr_array_add (folders, g_strconcat (GPU_SYSFS_PCI "/",
                                           g_array_index (gpus, GpuPciDevice, i).address, NULL));
  gpu_nodes_find_owners (folders);
  gpu_nodes_find_nodeless (folders);

  for (guint i = 0; i < folders->len; i++)
    {
      GpuFoundCard *found = g_hash_table_add (seen, folders->pdata[i])
                                ? gpu_found_card_new (folders->pdata[i])
                                : NULL;

      if (found != NULL)
        g_ptr_array_add (cards, found);
    }
  return cards;
}
