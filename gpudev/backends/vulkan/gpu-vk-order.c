/* Puts the devices of all drivers in the order that the loader gives them, before any layer. Each
 * driver is read alone, so the loader itself never sees them together. See its loader_linux.c. */

#include "gpu-vk-reader-private.h"

#include <string.h>

constexpr int N_KEYS = 7;

static guint
rank_type (guint64 type)
{
  static const guint64 types[] = {
    VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU, VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU,
    VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU,  VK_PHYSICAL_DEVICE_TYPE_OTHER,
    VK_PHYSICAL_DEVICE_TYPE_CPU,
  };
  guint rank = 0;

  while (rank < G_N_ELEMENTS (types) && types[rank] != type)
    rank++;
  return rank;
}

/* The first key that differs decides, and the lower comes first. */
static void
make_keys (const GpuRecord *device, guint64 keys[N_KEYS])
{
  const guint64 made[N_KEYS] = {
    rank_type (gpu_record_get_uint (device, ROW (PHYSICAL_DEVICE_TYPE))),
    !gpu_record_has (device, ROW (PCI_DOMAIN)),
    gpu_record_get_uint (device, ROW (PCI_DOMAIN)),
    gpu_record_get_uint (device, ROW (PCI_BUS)),
    gpu_record_get_uint (device, ROW (PCI_DEVICE)),
    gpu_record_get_uint (device, ROW (PCI_FUNCTION)),
    gpu_record_get_uint (device, GPU_DEVICE_ROW_VENDOR_ID)
        ^ gpu_record_get_uint (device, ROW (DEVICE_ID)),
  };

  memcpy (keys, made, sizeof made);
}

static int
compare_devices (gconstpointer a, gconstpointer b)
{
  guint64 first[N_KEYS], second[N_KEYS];

  make_keys (*(const GpuRecord *const *) a, first);
  make_keys (*(const GpuRecord *const *) b, second);
  for (guint i = 0; i < N_KEYS; i++)
    if (first[i] != second[i])
      return first[i] < second[i] ? -1 : 1;
  return 0;
}

/* The choice is a maker's and a model's number, as in "10de:2330". */
static void
move_to_front (GPtrArray *devices, const char *choice)
{
  char *end;
  guint64 vendor = g_ascii_strtoull (choice, &end, 16);
  guint64 model;

  if (*end != ':' || !g_ascii_isxdigit (end[1]))
    return;

  model = g_ascii_strtoull (end + 1, NULL, 16);
  for (guint i = 0; i < devices->len; i++)
    if (gpu_record_get_uint (devices->pdata[i], GPU_DEVICE_ROW_VENDOR_ID) == vendor
        && gpu_record_get_uint (devices->pdata[i], ROW (DEVICE_ID)) == model)
      {
        g_ptr_array_insert (devices, 0, g_ptr_array_steal_index (devices, i));
        return;
      }
}

void
gpu_vk_sort_devices (GPtrArray *devices)
{
  if (g_ascii_strtoll (g_getenv ("VK_LOADER_DISABLE_SELECT") ?: "", NULL, 10) != 0)
    return;

  g_ptr_array_sort (devices, compare_devices);
  move_to_front (devices, g_getenv ("VK_LOADER_DEVICE_SELECT") ?: "");
}
