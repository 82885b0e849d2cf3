/* How a program is sent to one card of several. */

#include <string.h>

#include "gpu-card-private.h"
#include "util/gpu-sysfs-private.h"

/* The manifests of the Vulkan drivers that work on each kernel driver. Some programs, such as DXVK,
 * take a discrete GPU whichever comes first, so the others' drivers must be out of their sight. */
static const struct
{
  const char *driver, *patterns;
} vulkan_drivers[] = {
  { "amdgpu", "*radeon*,amd_*" }, { "i915", "*intel*" }, { "nouveau", "*nouveau*" },
  { "nvidia", "*nvidia*" },       { "xe", "*intel*" },
};

/* The uevent file of the device that owns the render node, which for an Adreno is not the card.
 * NULL for a card of a snapshot, whose node may be another card's here. */
static const char *
read_uevent (GpuCard *self, char buffer[GPU_SYSFS_MAX])
{
  g_autoptr (GpuRecord) target = gpu_card_make_target (self);
  g_autofree char *node = g_path_get_basename (gpu_card_get_render_node (self));
  g_autofree char *folder = g_build_filename ("/sys/class/drm", node, "device", NULL);

  return target != NULL ? gpu_sysfs_read (folder, "uevent", buffer) : NULL;
}

/* AMD's Instincts have a render node, and from the MI100 on no engine that draws. The MI100 and
 * MI200 still have the class of a display controller. */
static gboolean
only_computes (GpuCard *self, const char *uevent)
{
  guint model = gpu_card_get_vendor_id (self) == GPU_VENDOR_AMD ? gpu_card_get_device_id (self) : 0;
  GpuPciDevice pci;

  return (model >= 0x7388 && model <= 0x7390) || (model >= 0x7408 && model <= 0x7410)
         || (gpu_sysfs_parse_pci (uevent, &pci) && pci.base_class == GPU_PCI_CLASS_ACCELERATOR);
}

/* Mesa goes by the device tree's node, such as /axi/v3d@2000000, or else by the module's alias. The
 * kernel's name for the device has the address translated, so it is the last resort. */
static char *
make_platform_tag (const char *kernels_name, const char *uevent)
{
  g_autofree char *path = gpu_sysfs_find_value (uevent, "OF_FULLNAME=");
  g_autofree char *alias = gpu_sysfs_find_value (uevent, "MODALIAS=");
  g_autofree char *node = path != NULL ? g_path_get_basename (path) : NULL;
  g_auto (GStrv) parts = g_strsplit (node ?: "", "@", 2);

  if (g_strv_length (parts) == 2)
    return g_strconcat (parts[1], "_", parts[0], NULL);
  if (node != NULL)
    return g_steal_pointer (&node);
  if (alias != NULL && strchr (alias, ':') != NULL)
    return g_strdup (strrchr (alias, ':') + 1);
  return g_strdelimit (g_strdup (kernels_name), ":.", '_');
}

/* Returns NULL for a card that Mesa can't draw on. */
static char *
make_mesa_variable (GpuCard *self)
{
  const char *place = strchr (gpu_card_get_id (self), ':') + 1;
  GpuCardKind kind = gpu_card_get_kind (self);
  g_autofree char *tag = NULL;
  char buffer[GPU_SYSFS_MAX];
  const char *uevent;

  if (!g_str_has_prefix (gpu_card_get_render_node (self) ?: "", "/dev/dri/")
      || kind == GPU_CARD_KIND_NPU || kind == GPU_CARD_KIND_DISPLAY_ONLY)
    return NULL;

  uevent = read_uevent (self, buffer);
  if (only_computes (self, uevent))
    return NULL;
  if (gpu_card_get_pci_address (self) != NULL)
    {
      tag = g_strdelimit (g_strdup (place), ":.", '_');
      return g_strconcat ("DRI_PRIME=pci-", tag, NULL);
    }

  tag = make_platform_tag (place, uevent);
  return g_strconcat ("DRI_PRIME=platform-", tag, NULL);
}

static gboolean
has_twin (GpuCard *self)
{
  g_autoptr (GArray) gpus = gpu_sysfs_list_pci_gpus ();
  guint count = 0;

  for (guint i = 0; i < gpus->len; i++)
    count += g_array_index (gpus, GpuPciDevice, i).vendor_id == gpu_card_get_vendor_id (self)
             && g_array_index (gpus, GpuPciDevice, i).device_id == gpu_card_get_device_id (self);
  return count > 1;
}

static void
add_vulkan_variables (GpuCard *self, gboolean uses_mesa, GStrvBuilder *variables)
{
  g_autofree char *filter = NULL;
  g_autofree char *model = NULL;

  for (guint i = 0; i < G_N_ELEMENTS (vulkan_drivers) && filter == NULL; i++)
    if (g_strcmp0 (gpu_card_get_kernel_driver (self), vulkan_drivers[i].driver) == 0)
      filter = g_strconcat ("VK_LOADER_DRIVERS_SELECT=", vulkan_drivers[i].patterns, NULL);
  if (filter == NULL)
    return;

  g_strv_builder_add (variables, filter);
  if (!uses_mesa || gpu_card_get_pci_address (self) == NULL || has_twin (self))
    return;

  /* Only Mesa's layer can part two cards of one driver. It gets the model, since in Mesa 22.3 it
   * takes any card but the one in DRI_PRIME. */
  model = g_strdup_printf ("MESA_VK_DEVICE_SELECT=%04x:%04x", gpu_card_get_vendor_id (self),
                           gpu_card_get_device_id (self));
  g_strv_builder_add (variables, model);
  g_strv_builder_add (variables, "MESA_VK_DEVICE_SELECT_FORCE_DEFAULT_DEVICE=1");
}

/**
 * gpu_card_dup_launch_environment:
 * @self: a card
 *
 * Gets the variables that make a new program's OpenGL and Vulkan use this card.
 *
 * Add them to the program's environment. Nothing is loaded or woken to find them. NVIDIA's own
 * driver can only be chosen as a whole: of several cards that it drives, it picks one itself.
 *
 * Mesa's drivers get `DRI_PRIME`, with a value such as `pci-0000_03_00_0`. NVIDIA's gets
 * `__NV_PRIME_RENDER_OFFLOAD`, `__GLX_VENDOR_LIBRARY_NAME` and `__VK_LAYER_NV_optimus`.
 *
 * AMD's, Intel's and NVIDIA's cards also get variables that hide other GPUs from Vulkan, since some
 * programs, such as DXVK, prefer a discrete one. `VK_LOADER_DRIVERS_SELECT` hides other makers'.
 * Under Mesa, `MESA_VK_DEVICE_SELECT` and `MESA_VK_DEVICE_SELECT_FORCE_DEFAULT_DEVICE` hide the
 * rest, unless another card is of the same model. Mesa 22.3's Vulkan may take the wrong one of such
 * a pair.
 *
 * Returns: (transfer full) (array zero-terminated=1): strings of the form `NAME=value`; none if
 *   the card can't draw, as with an Instinct, an NPU, or a card with no driver or render node
 *
 * Since: 0.2
 */
char **
gpu_card_dup_launch_environment (GpuCard *self)
{
  g_autoptr (GStrvBuilder) variables = NULL;
  g_autofree char *for_mesa = NULL;

  g_return_val_if_fail (GPU_IS_CARD (self), NULL);

  variables = g_strv_builder_new ();
  if (gpu_card_get_kind (self) == GPU_CARD_KIND_INSTANCE)
    return g_strv_builder_end (variables);

  if (g_strcmp0 (gpu_card_get_kernel_driver (self), "nvidia") == 0)
    {
      g_strv_builder_add (variables, "__NV_PRIME_RENDER_OFFLOAD=1");
      g_strv_builder_add (variables, "__GLX_VENDOR_LIBRARY_NAME=nvidia");
      g_strv_builder_add (variables, "__VK_LAYER_NV_optimus=NVIDIA_only");
    }
  else if ((for_mesa = make_mesa_variable (self)) != NULL)
    g_strv_builder_add (variables, for_mesa);
  else
    return g_strv_builder_end (variables);

  add_vulkan_variables (self, for_mesa != NULL, variables);
  return g_strv_builder_end (variables);
}
