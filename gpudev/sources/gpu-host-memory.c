#include "gpu-host-memory-private.h"

#include "sources/pci/gpu-nodes-private.h"
#include "util/gpu-sysfs-private.h"

#define ROW(name) GPU_MONITOR_ROW_##name

static gboolean
shares_host_memory (const GpuFoundCard *card)
{
  const char *driver = gpu_found_card_get_driver (card);

  return gpu_nodes_is_jetson_driver (driver)
         || (g_str_equal (driver, "nvidia")
             && gpu_found_card_find_kind (card) == GPU_CARD_KIND_INTEGRATED);
}

static void
read_size (const char *key, GpuRecord *record, guint row)
{
  g_autofree char *text = gpu_sysfs_read_value ("/proc", "meminfo", key);
  char *end = NULL;
  guint64 kibibytes = text != NULL ? g_ascii_strtoull (text, &end, 10) : 0;

  if (end != text && g_str_equal (end, " kB") && kibibytes <= G_MAXINT64 / 1024)
    gpu_record_set_uint (record, row, kibibytes * 1024);
}

void
gpu_host_memory_fill_in (const GpuFoundCard *card, GpuReading *reading)
{
  if (gpu_reading_get_state (reading) != GPU_MONITOR_STATE_ACTIVE
      || !gpu_wants_rows (&reading->wants, ROW (MEMORY_FREE), ROW (MEMORY_TOTAL))
      || gpu_record_has (reading->record, ROW (MEMORY_TOTAL)) || !shares_host_memory (card))
    return;

  read_size ("MemTotal:", reading->record, ROW (MEMORY_TOTAL));
  read_size ("MemAvailable:", reading->record, ROW (MEMORY_FREE));
}
