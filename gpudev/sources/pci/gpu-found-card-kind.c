/* Tells what sort of hardware a card is, from sysfs and its driver's name for it. */

#include "gpu-found-card-private.h"

#include <string.h>

#include "gpu-nodes-private.h"
#include "util/gpu-sysfs-private.h"

#define ROW(name) GPU_CARD_ROW_##name

/* The PCI models whose kind follows from their numbers. The first line that fits counts. */
static const struct
{
  guint16 vendor, first, last;
  GpuCardKind kind;
} models[] = {
  { 0x1013, 0x00b8, 0x00b8, GPU_CARD_KIND_VIRTUAL }, /* QEMU's Cirrus */
  { 0x1234, 0, 0xffff, GPU_CARD_KIND_VIRTUAL },      /* QEMU's standard VGA */
  { 0x1414, 0, 0xffff, GPU_CARD_KIND_VIRTUAL },      /* Hyper-V and WSL */
  { 0x15ad, 0, 0xffff, GPU_CARD_KIND_VIRTUAL },      /* VMware */
  { 0x1ab8, 0, 0xffff, GPU_CARD_KIND_VIRTUAL },      /* Parallels */
  { 0x1af4, 0, 0xffff, GPU_CARD_KIND_VIRTUAL },      /* virtio */
  { 0x1b36, 0, 0xffff, GPU_CARD_KIND_VIRTUAL },      /* QXL */
  { 0x1d0f, 0x1111, 0x1111, GPU_CARD_KIND_VIRTUAL }, /* Amazon's VGA */
  { 0x80ee, 0, 0xffff, GPU_CARD_KIND_VIRTUAL },      /* VirtualBox */

  /* The SR-IOV functions of AMD's cards have numbers of their own, which a guest sees too. */
  { GPU_VENDOR_AMD, 0x686c, 0x686c, GPU_CARD_KIND_VIRTUAL }, /* MI25 and V340 */
  { GPU_VENDOR_AMD, 0x73ae, 0x73ae, GPU_CARD_KIND_VIRTUAL }, /* V620 */
  { GPU_VENDOR_AMD, 0x7461, 0x7461, GPU_CARD_KIND_VIRTUAL }, /* V710 */
  { GPU_VENDOR_AMD, 0x74b5, 0x74bd, GPU_CARD_KIND_VIRTUAL }, /* MI300 series */
  { GPU_VENDOR_AMD, 0x75b0, 0x75b3, GPU_CARD_KIND_VIRTUAL }, /* MI350 series */

  { 0x102b, 0, 0xffff, GPU_CARD_KIND_DISPLAY_ONLY },              /* Matrox */
  { 0x126f, 0, 0xffff, GPU_CARD_KIND_DISPLAY_ONLY },              /* Silicon Motion */
  { 0x18ca, 0, 0xffff, GPU_CARD_KIND_DISPLAY_ONLY },              /* XGI */
  { 0x19e5, 0x1711, 0x1711, GPU_CARD_KIND_DISPLAY_ONLY },         /* Huawei's iBMC */
  { 0x1a03, 0, 0xffff, GPU_CARD_KIND_DISPLAY_ONLY },              /* ASPEED */
  { GPU_VENDOR_AMD, 0x515e, 0x515e, GPU_CARD_KIND_DISPLAY_ONLY }, /* ES1000 */

  { GPU_VENDOR_AMD, 0x74a0, 0x74a0, GPU_CARD_KIND_INTEGRATED },    /* MI300A, which has no vddnb */
  { GPU_VENDOR_NVIDIA, 0x2b00, 0x2b00, GPU_CARD_KIND_INTEGRATED }, /* Jetson Thor */
  { GPU_VENDOR_NVIDIA, 0x2e12, 0x2e12, GPU_CARD_KIND_INTEGRATED }, /* GB10 */
  { GPU_VENDOR_NVIDIA, 0, 0xffff, GPU_CARD_KIND_DISCRETE },

  /* A virtual machine may have one of these on its root bus, where integrated ones are. */
  { GPU_VENDOR_INTEL, 0x0b69, 0x0b6e, GPU_CARD_KIND_DISCRETE }, /* Ponte Vecchio */
  { GPU_VENDOR_INTEL, 0x0bd0, 0x0bdb, GPU_CARD_KIND_DISCRETE },
  { GPU_VENDOR_INTEL, 0x4905, 0x4909, GPU_CARD_KIND_DISCRETE }, /* DG1 */
  { GPU_VENDOR_INTEL, 0x5690, 0x56c2, GPU_CARD_KIND_DISCRETE }, /* Alchemist */
  { GPU_VENDOR_INTEL, 0xe200, 0xe22f, GPU_CARD_KIND_DISCRETE }, /* Battlemage */
};

/* Drivers off PCI whose nodes would mislead. Those of these display controllers include a render
 * node, for sharing buffers or for a video engine; "drm" is Tegra's. */
static const struct
{
  const char *driver;
  GpuCardKind kind;
} platform_drivers[] = {
  { "drm", GPU_CARD_KIND_DISPLAY_ONLY },         { "exynos-drm", GPU_CARD_KIND_DISPLAY_ONLY },
  { "omapdrm", GPU_CARD_KIND_DISPLAY_ONLY },     { "tegra-drm", GPU_CARD_KIND_DISPLAY_ONLY },
  { "nv_platform", GPU_CARD_KIND_DISPLAY_ONLY }, { "RKNPU", GPU_CARD_KIND_NPU },
  { "hyperv_drm", GPU_CARD_KIND_VIRTUAL },       { "virtio_gpu", GPU_CARD_KIND_VIRTUAL },
};

static gboolean
has_only_primary_node (const GpuRecord *record)
{
  return gpu_record_has (record, ROW (PRIMARY_NODE)) && !gpu_record_has (record, ROW (RENDER_NODE));
}

static GpuCardKind
find_platform_kind (const GpuFoundCard *card)
{
  for (guint i = 0; i < G_N_ELEMENTS (platform_drivers); i++)
    if (g_str_equal (platform_drivers[i].driver, gpu_found_card_get_driver (card)))
      return platform_drivers[i].kind;
  return has_only_primary_node (card->record) ? GPU_CARD_KIND_DISPLAY_ONLY
                                              : GPU_CARD_KIND_INTEGRATED;
}

static gboolean
is_on_root_bus (const char *address)
{
  return g_str_has_prefix (address, "0000:00:");
}

static GpuCardKind
find_amds_kind (const GpuFoundCard *card, const char *address, const GpuPciDevice *pci)
{
  const char *driver = gpu_found_card_get_driver (card);
  g_autofree char *own_switch = gpu_found_card_find_own_switch (card);
  g_autofree char *hwmon = gpu_sysfs_find_first (card->folder, "hwmon", "hwmon");

  if (own_switch != NULL || pci->base_class == GPU_PCI_CLASS_ACCELERATOR)
    return GPU_CARD_KIND_DISCRETE;

  /* The old APUs, and the chipsets' GPUs before them, have fixed places. */
  if (g_str_equal (driver, "radeon"))
    return g_str_equal (address, "0000:00:01.0") || g_str_equal (address, "0000:01:05.0")
               ? GPU_CARD_KIND_INTEGRATED
               : GPU_CARD_KIND_DISCRETE;
  if (!g_str_equal (driver, "amdgpu"))
    return GPU_CARD_KIND_UNKNOWN;

  /* amdgpu never suspends an APU, and gives only those the voltage of a northbridge. */
  if (gpu_found_card_is_suspended (card))
    return GPU_CARD_KIND_DISCRETE;
  if (hwmon == NULL)
    return GPU_CARD_KIND_UNKNOWN;
  return gpu_sysfs_holds (hwmon, "in1_label", "vddnb") ? GPU_CARD_KIND_INTEGRATED
                                                       : GPU_CARD_KIND_DISCRETE;
}

/* A guest may have a discrete card on its root bus, though not where the integrated one is. Only
 * discrete cards have sensors. */
static GpuCardKind
find_intels_kind (const GpuFoundCard *card, const char *address, const GpuPciDevice *pci)
{
  if (pci->base_class == GPU_PCI_CLASS_ACCELERATOR)
    return is_on_root_bus (address) ? GPU_CARD_KIND_NPU : GPU_CARD_KIND_UNKNOWN;
  if (!is_on_root_bus (address)
      || (!g_str_has_prefix (address, "0000:00:02.") && gpu_sysfs_exists (card->folder, "hwmon")))
    return GPU_CARD_KIND_DISCRETE;
  return GPU_CARD_KIND_INTEGRATED;
}

/* NVIDIA's vGPU has the numbers of the whole card, but its driver names it after its profile. That
 * ends in the gigabytes and a letter for the use, as in "NVIDIA A10-4Q" or "GRID A100-1-5CME". */
static gboolean
is_named_as_vgpu (const GpuRecord *record)
{
  static const char *const uses[] = { "A", "B", "B4", "C", "CME", "Q", NULL };
  const char *dash = strrchr (gpu_record_get_pointer (record, ROW (NAME)) ?: "", '-');

  return dash != NULL && g_ascii_isdigit (dash[1])
         && g_strv_contains (uses, dash + 1 + strspn (dash + 1, "0123456789"));
}

static GpuCardKind
find_pci_kind (const GpuFoundCard *card, const char *address)
{
  char buffer[GPU_SYSFS_MAX];
  GpuPciDevice pci;

  if (!gpu_sysfs_parse_pci (gpu_sysfs_read (card->folder, "uevent", buffer), &pci))
    return GPU_CARD_KIND_UNKNOWN;
  if (pci.vendor_id == GPU_VENDOR_NVIDIA && is_named_as_vgpu (card->record))
    return GPU_CARD_KIND_VIRTUAL;

  for (guint i = 0; i < G_N_ELEMENTS (models); i++)
    if (models[i].vendor == pci.vendor_id && pci.device_id >= models[i].first
        && pci.device_id <= models[i].last)
      return models[i].kind;

  if (pci.vendor_id == GPU_VENDOR_AMD)
    return find_amds_kind (card, address, &pci);
  if (pci.vendor_id == GPU_VENDOR_INTEL)
    return find_intels_kind (card, address, &pci);
  return has_only_primary_node (card->record) ? GPU_CARD_KIND_DISPLAY_ONLY : GPU_CARD_KIND_UNKNOWN;
}

GpuCardKind
gpu_found_card_find_kind (const GpuFoundCard *self)
{
  const char *address = gpu_record_get_pointer (self->record, ROW (PCI_ADDRESS));

  if (gpu_sysfs_exists (self->folder, "physfn"))
    return GPU_CARD_KIND_VIRTUAL;
  if (gpu_nodes_include_accel (self->record))
    return GPU_CARD_KIND_NPU;
  return address != NULL ? find_pci_kind (self, address) : find_platform_kind (self);
}
