/* Gives cards their names. libpci would parse all of pci.ids for that, which takes longer than the
 * rest of "gpudev cards"; one search of the mapped file does not. */

#include "gpu-pci-private.h"

#include <string.h>

#include "util/gpu-sysfs-private.h"
#include "util/gpu-text-private.h"

#define ROW(name) GPU_CARD_ROW_##name

static char *
rest_of_line (const char *at, const char *end)
{
  return gpu_text_from_bytes (at, ((const char *) memchr (at, '\n', end - at) ?: end) - at);
}

void
gpu_card_search_ids (const char *text, gsize length, guint vendor_id, guint device_id,
                     char **vendor, char **name)
{
  const char *end = text + length;
  char vendor_key[16], device_key[16];
  gsize vendor_size = g_snprintf (vendor_key, sizeof vendor_key, "\n%04x  ", vendor_id);
  gsize device_size = g_snprintf (device_key, sizeof device_key, "\t%04x  ", device_id);
  const char *at = memmem (text, length, vendor_key, vendor_size);

  *vendor = *name = NULL;
  if (at == NULL)
    return;

  /* The vendor's devices follow, indented, with comments among them. */
  *vendor = rest_of_line (at += vendor_size, end);
  while ((at = memchr (at, '\n', end - at)) != NULL && ++at < end && !g_ascii_isxdigit (*at))
    if ((gsize) (end - at) >= device_size && memcmp (at, device_key, device_size) == 0)
      {
        *name = rest_of_line (at + device_size, end);
        return;
      }
}

static void
read_pci_ids (GpuRecord *record)
{
  g_autoptr (GMappedFile) file = g_mapped_file_new ("/usr/share/hwdata/pci.ids", FALSE, NULL)
                                     ?: g_mapped_file_new ("/usr/share/misc/pci.ids", FALSE, NULL);
  char *vendor, *name;

  if (file == NULL || g_mapped_file_get_length (file) == 0)
    return;

  gpu_card_search_ids (g_mapped_file_get_contents (file), g_mapped_file_get_length (file),
                       gpu_record_get_uint (record, ROW (VENDOR_ID)),
                       gpu_record_get_uint (record, ROW (DEVICE_ID)), &vendor, &name);
  gpu_record_take (record, ROW (VENDOR), vendor);
  gpu_record_take (record, ROW (NAME), name);
}

static char *
read_nvidia_model (const char *address)
{
  g_autofree char *folder = g_strconcat ("/proc/driver/nvidia/gpus/", address, NULL);
  char buffer[GPU_SYSFS_MAX];
  const char *text = gpu_sysfs_read (folder, "information", buffer);
  g_autofree char *model = NULL;

  if (text != NULL && g_str_has_prefix (text, "Model:"))
    model = rest_of_line (text + strlen ("Model:"), text + strlen (text));
  return g_strcmp0 (model, "Unknown") != 0 ? g_steal_pointer (&model) : NULL;
}

void
gpu_card_read_names (GpuRecord *record, const char *folder)
{
  const char *address = gpu_record_get_pointer (record, ROW (PCI_ADDRESS));
  char buffer[GPU_SYSFS_MAX];

  /* The device tree's name, such as "arm,mali-bifrost". */
  if (address == NULL)
    {
      gpu_record_take (
          record, ROW (NAME),
          gpu_sysfs_uevent_value (gpu_sysfs_read (folder, "uevent", buffer), "OF_COMPATIBLE_0"));
      return;
    }

  read_pci_ids (record);
  if (gpu_record_get_uint (record, ROW (VENDOR_ID)) != GPU_VENDOR_NVIDIA)
    return;

  if (!gpu_record_has (record, ROW (VENDOR)))
    gpu_record_take (record, ROW (VENDOR), g_strdup (GPU_VENDOR_NVIDIA_NAME));

  /* The driver wakes the card to fill this file in. */
  if (!gpu_record_has (record, ROW (NAME))
      && gpu_record_get_uint (record, ROW (POWER_STATE)) != GPU_POWER_STATE_SUSPENDED)
    gpu_record_take (record, ROW (NAME), read_nvidia_model (address));
}
