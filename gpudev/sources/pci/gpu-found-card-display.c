/* Whether a card shows a picture, and which one draws the desktop. */

#include "gpu-found-card-private.h"

#include <string.h>

#include "util/gpu-sysfs-private.h"

/* Of the connectors whose names start with @type. */
static gboolean
read_connectors (const GpuFoundCard *self, const char *type, gboolean *in_use)
{
  const char *primary = gpu_record_get_pointer (self->record, GPU_CARD_ROW_PRIMARY_NODE);
  g_autofree char *prefix = NULL;
  g_autoptr (GPtrArray) connectors = NULL;

  *in_use = FALSE;
  if (primary == NULL)
    return FALSE;

  /* Not "status", which probes the connector. */
  prefix = g_strconcat (strrchr (primary, '/') + 1, "-", type, NULL);
  connectors = gpu_sysfs_list ("/sys/class/drm", prefix);
  for (guint i = 0; i < connectors->len && !*in_use; i++)
    {
      g_autofree char *file = g_strconcat (connectors->pdata[i], "/enabled", NULL);

      *in_use = gpu_sysfs_holds ("/sys/class/drm", file, "enabled");
    }

  /* Unless it is told to set modes, NVIDIA's driver has displays that the kernel does not list. */
  return connectors->len > 0 || !g_str_equal (gpu_found_card_get_driver (self), "nvidia");
}

gboolean
gpu_found_card_read_display (const GpuFoundCard *self, gboolean *in_use)
{
  return read_connectors (self, "", in_use);
}

static gboolean
drives_panel (const GpuFoundCard *self)
{
  static const char *const types[] = { "eDP-", "LVDS-", "DSI-" };
  gboolean in_use = FALSE;

  for (guint i = 0; i < G_N_ELEMENTS (types) && !in_use; i++)
    read_connectors (self, types[i], &in_use);
  return in_use;
}

/* A built-in panel counts most, then any display, then the firmware's choice. */
static int
weigh (const GpuFoundCard *self)
{
  gboolean drives = gpu_record_get_uint (self->record, GPU_CARD_ROW_DRIVES_DISPLAY);

  return 4 * (drives && drives_panel (self)) + 2 * drives
         + (int) gpu_record_get_uint (self->record, GPU_CARD_ROW_BOOT_VGA);
}

static gboolean
is_on_chip (const GpuFoundCard *self, GpuCardKind kind)
{
  return !gpu_record_has (self->record, GPU_CARD_ROW_PCI_ADDRESS)
         && gpu_record_get_enum (self->record, GPU_CARD_ROW_KIND) == kind;
}

void
gpu_found_card_mark_default (const GPtrArray *cards)
{
  const GpuFoundCard *chosen = NULL;
  int most = 0;

  for (guint i = 0; i < cards->len; i++)
    {
      int weight = weigh (cards->pdata[i]);

      if (weight > most)
        chosen = cards->pdata[i];
      most = MAX (most, weight);
    }

  /* A system-on-chip's display controller shows what its GPU draws. */
  for (guint i = 0; chosen != NULL && i < cards->len; i++)
    if (is_on_chip (chosen, GPU_CARD_KIND_DISPLAY_ONLY)
        && is_on_chip (cards->pdata[i], GPU_CARD_KIND_INTEGRATED))
      chosen = cards->pdata[i];

  for (guint i = 0; i < cards->len; i++)
    gpu_record_set_uint (((GpuFoundCard *) cards->pdata[i])->record, GPU_CARD_ROW_IS_DEFAULT,
                         cards->pdata[i] == chosen);
}
