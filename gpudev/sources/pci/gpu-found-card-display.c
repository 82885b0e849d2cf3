/* Whether a card shows a picture. */

#include "gpu-found-card-private.h"

#include <string.h>

#include "util/gpu-sysfs-private.h"

gboolean
gpu_found_card_read_display (const GpuFoundCard *self, gboolean *in_use)
{
  const char *primary = gpu_record_get_pointer (self->record, GPU_CARD_ROW_PRIMARY_NODE);
  g_autofree char *prefix = NULL;
  g_autoptr (GPtrArray) connectors = NULL;

  *in_use = FALSE;
  if (primary == NULL)
    return FALSE;

  /* Not "status", which probes the connector. */
  prefix = g_strconcat (strrchr (primary, '/') + 1, "-", NULL);
  connectors = gpu_sysfs_list ("/sys/class/drm", prefix);
  for (guint i = 0; i < connectors->len && !*in_use; i++)
    {
      g_autofree char *file = g_strconcat (connectors->pdata[i], "/enabled", NULL);

      *in_use = gpu_sysfs_holds ("/sys/class/drm", file, "enabled");
    }

  /* Unless it is told to set modes, NVIDIA's driver has displays that the kernel does not list. */
  return connectors->len > 0 || !g_str_equal (gpu_found_card_get_driver (self), "nvidia");
}
