#include "gpu-nodes-private.h"

#include <stdlib.h>
#include <string.h>

#include "util/gpu-proc-private.h"
#include "util/gpu-sysfs-private.h"
#include "util/gpu-text-private.h"

#define ROW(name) GPU_CARD_ROW_##name

#define PLATFORM_DRIVERS "/sys/bus/platform/drivers"

/* Qualcomm's, NVIDIA's for Jetson under its two names, and Arm's own for Mali. */
static const char *const nodeless_drivers[] = { "adreno", "gk20a", "nvgpu", "mali", NULL };

/* These own the nodes through which an Adreno is used. */
static const char *const msm_drivers[] = { "msm", "msm_dpu", "msm_mdp", "mdp4", NULL };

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

/* The folder of the card that a node belongs to, or NULL. */
static char *
find_owner (const char *class, const char *node)
{
  g_autofree char *link = g_strdup_printf ("/sys/class/%s/%s/device", class, node);
  g_autofree char *path = realpath (link, NULL);
  g_autofree char *name = path != NULL ? g_path_get_basename (path) : NULL;
  g_autofree char *address = NULL;

  if (path == NULL)
    return NULL;

  address = gpu_sysfs_read_value (path, "uevent", "PCI_SLOT_NAME=")
                ?: gpu_text_normalize_pci_address (name);
  if (address == NULL && g_str_has_prefix (name, "virtio"))
    address = gpu_sysfs_read_value (path, "../uevent", "PCI_SLOT_NAME=");
  return address != NULL ? g_strconcat (GPU_SYSFS_PCI "/", address, NULL) : g_steal_pointer (&path);
}

void
gpu_nodes_find_owners (GPtrArray *folders)
{
  for (guint kind = 0; kind < G_N_ELEMENTS (node_kinds); kind++)
    {
      g_autofree char *folder = g_strconcat ("/sys/class/", node_kinds[kind].class, NULL);
      g_autoptr (GPtrArray) nodes = gpu_sysfs_list (folder, node_kinds[kind].prefix);

      for (guint i = 0; i < nodes->len; i++)
        {
          char *owner = is_connector (nodes->pdata[i])
                            ? NULL
                            : find_owner (node_kinds[kind].class, nodes->pdata[i]);

          if (owner != NULL)
            g_ptr_array_add (folders, owner);
        }
    }
}

static gboolean
has_one_of_drivers (const char *folder, const char *const *drivers)
{
  g_autofree char *driver = gpu_sysfs_read_value (folder, "uevent", "DRIVER=");

  return driver != NULL && g_strv_contains (drivers, driver);
}

/* Adds each device that is at parent/ENTRY/link, if it has one of the drivers. */
static void
add_linked_devices (GPtrArray *folders, const char *parent, const char *link,
                    const char *const *drivers)
{
  g_autoptr (GPtrArray) entries = gpu_sysfs_list (parent, "");

  for (guint i = 0; i < entries->len; i++)
    {
      g_autofree char *path = g_build_filename (parent, entries->pdata[i], link, NULL);
      char *folder = has_one_of_drivers (path, drivers) ? realpath (path, NULL) : NULL;

      if (folder != NULL)
        g_ptr_array_add (folders, folder);
    }
}

void
gpu_nodes_find_nodeless (GPtrArray *folders)
{
  for (guint i = 0; nodeless_drivers[i] != NULL; i++)
    {
      g_autofree char *bound = g_build_filename (PLATFORM_DRIVERS, nodeless_drivers[i], NULL);

      add_linked_devices (folders, bound, NULL, nodeless_drivers);
    }

  /* A sandbox may show the classes, and not the buses. */
  add_linked_devices (folders, "/sys/class/devfreq", "device", nodeless_drivers);
}

gboolean
gpu_nodes_is_nodeless_driver (const char *driver)
{
  return g_strv_contains (nodeless_drivers, driver);
}

gboolean
gpu_nodes_is_jetson_driver (const char *driver)
{
  return g_str_equal (driver, "gk20a") || g_str_equal (driver, "nvgpu");
}

gboolean
gpu_nodes_are_lent_by (const char *driver)
{
  g_autoptr (GPtrArray) gpus = NULL;

  if (!g_strv_contains (msm_drivers, driver))
    return FALSE;

  gpus = g_ptr_array_new_with_free_func (g_free);
  gpu_nodes_find_nodeless (gpus);
  for (guint i = 0; i < gpus->len; i++)
    if (has_one_of_drivers (gpus->pdata[i], (const char *[]){ "adreno", NULL }))
      return TRUE;
  return FALSE;
}

static void
read_msm_nodes (GpuRecord *record)
{
  g_autoptr (GPtrArray) owners = g_ptr_array_new_with_free_func (g_free);

  gpu_nodes_find_owners (owners);
  for (guint i = 0; i < owners->len; i++)
    if (has_one_of_drivers (owners->pdata[i], msm_drivers))
      read_nodes (record, owners->pdata[i]);
}

void
gpu_nodes_read (GpuRecord *record, const char *folder, const char *driver)
{
  read_nodes (record, folder);
  if (g_str_equal (driver, "virtio-pci"))
    read_virtio_nodes (record, folder);
  else if (g_str_equal (driver, "adreno") && !gpu_nodes_exist (record))
    read_msm_nodes (record);
}

gboolean
gpu_nodes_exist (const GpuRecord *record)
{
  return gpu_record_has (record, ROW (PRIMARY_NODE)) || gpu_record_has (record, ROW (RENDER_NODE));
}

gboolean
gpu_nodes_include_accel (const GpuRecord *record)
{
  return g_str_has_prefix (gpu_record_get_pointer (record, ROW (RENDER_NODE)) ?: "", "/dev/accel/");
}

gboolean
gpu_nodes_include (const GpuRecord *record, dev_t device)
{
  const char *primary = gpu_record_get_pointer (record, ROW (PRIMARY_NODE));
  const char *render = gpu_record_get_pointer (record, ROW (RENDER_NODE));

  return (primary != NULL && gpu_proc_guess_device (primary) == device)
         || (render != NULL && gpu_proc_guess_device (render) == device);
}
