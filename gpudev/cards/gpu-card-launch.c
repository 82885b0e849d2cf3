/* How a program is sent to one card of several. */

#include <string.h>

#include "gpu-card-private.h"

/* Mesa names a card as udev's ID_PATH_TAG does: pci-0000_01_00_0, or platform-fde60000_gpu. */
static char *
make_mesa_variable (GpuCard *self)
{
  const char *bus = gpu_card_get_pci_address (self) != NULL ? "pci" : "platform";
  g_autofree char *place = g_strdup (strchr (gpu_card_get_id (self), ':') + 1);

  return g_strdup_printf ("DRI_PRIME=%s-%s", bus, g_strdelimit (place, ":.", '_'));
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
 * Returns: (transfer full) (array zero-terminated=1): strings of the form `NAME=value`; none if
 *   the card can't draw, as with an accelerator or a card that has no driver
 *
 * Since: 0.2
 */
char **
gpu_card_dup_launch_environment (GpuCard *self)
{
  g_autoptr (GStrvBuilder) variables = NULL;

  g_return_val_if_fail (GPU_IS_CARD (self), NULL);

  variables = g_strv_builder_new ();
  if (g_strcmp0 (gpu_card_get_kernel_driver (self), "nvidia") == 0)
    g_strv_builder_add_many (variables, "__NV_PRIME_RENDER_OFFLOAD=1",
                             "__GLX_VENDOR_LIBRARY_NAME=nvidia",
                             "__VK_LAYER_NV_optimus=NVIDIA_only", NULL);
  else if (g_str_has_prefix (gpu_card_get_render_node (self) ?: "", "/dev/dri/"))
    {
      g_autofree char *variable = make_mesa_variable (self);

      g_strv_builder_add (variables, variable);
    }
  return g_strv_builder_end (variables);
}
