/* What NVIDIA's kernel module tells of a card in /proc, with no library. */

#include "gpu-nvml-private.h"

#include <sys/sysmacros.h>
#include <unistd.h>

#include "util/gpu-proc-private.h"
#include "util/gpu-sysfs-private.h"

static char *
read_value (const GpuFoundCard *card, const char *file, const char *start)
{
  const char *address = gpu_record_get_pointer (card->record, GPU_CARD_ROW_PCI_ADDRESS);
  g_autofree char *folder = g_strconcat ("/proc/driver/nvidia/gpus/", address, NULL);

  return gpu_sysfs_read_value (folder, file, start);
}

/* NULL where the module does not tell which is the card's. */
static char *
dup_node_path (const GpuFoundCard *card)
{
  guint number = minor (gpu_nvidia_find_node (card));

  return number != GPU_NVIDIA_CONTROL_MINOR ? g_strdup_printf ("/dev/nvidia%u", number) : NULL;
}

void
gpu_nvidia_read_facts (GpuFoundCard *card)
{
  g_autofree char *model = NULL;

  /* The module wakes the card to fill this file in. */
  if (gpu_found_card_is_suspended (card))
    return;

  if (!gpu_record_has (card->record, GPU_CARD_ROW_COMPUTE_NODE))
    gpu_record_take (card->record, GPU_CARD_ROW_COMPUTE_NODE, dup_node_path (card));
  if (!gpu_record_has (card->record, GPU_CARD_ROW_NAME))
    model = read_value (card, "information", "Model:");

  /* It has these words for a model that is newer than it is. */
  if (model != NULL && *model != '\0' && !g_str_equal (model, "Unknown")
      && !g_str_has_suffix (model, "Graphics Device"))
    gpu_record_take (card->record, GPU_CARD_ROW_NAME, g_steal_pointer (&model));
}

gboolean
gpu_nvidia_forbids_sleep (const GpuFoundCard *card)
{
  g_autofree char *status = read_value (card, "power", "Runtime D3 status:");
  gint64 number;

  if (status != NULL)
    return !g_str_has_prefix (status, "Enabled");

  /* Where that file can't be seen, only a card that has slept, or has the kernel's timer, can. */
  return !gpu_sysfs_read_bounded (card->folder, "power/runtime_suspended_time", 1, G_MAXINT64,
                                  &number)
         && !gpu_sysfs_read_int (card->folder, "power/autosuspend_delay_ms", &number);
}

dev_t
gpu_nvidia_find_node (const GpuFoundCard *card)
{
  g_autofree char *text = read_value (card, "information", "Device Minor:");
  guint64 minor;

  /* Whoever opens a card opens the control node too. */
  if (text == NULL
      || !g_ascii_string_to_unsigned (text, 10, 0, GPU_NVIDIA_CONTROL_MINOR, &minor, NULL))
    minor = GPU_NVIDIA_CONTROL_MINOR;
  return makedev (GPU_MAJOR_NVIDIA, minor);
}

gboolean
gpu_nvidia_is_given (const GpuFoundCard *card)
{
  g_autofree char *node = dup_node_path (card);

  return node != NULL && access (node, R_OK | W_OK) == 0;
}
