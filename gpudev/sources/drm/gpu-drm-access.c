/* Whether this process was given a card. A container sees all of the host's in sysfs. */

#include "gpu-drm-private.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sources/pci/gpu-nodes-private.h"
#include "util/gpu-proc-private.h"
#include "util/gpu-sysfs-private.h"

/* A container may give a node another card's name, so its number counts. */
static gboolean
is_node_of (const GpuRecord *card, const char *path)
{
  struct stat status;

  return stat (path, &status) == 0
         && gpu_nodes_include (card, status.st_rdev ?: gpu_proc_guess_device (path));
}

gboolean
gpu_drm_is_withheld (const GpuFoundCard *card)
{
  static const char *const folders[] = { "/dev/dri", "/dev/accel" };
  gboolean seen = FALSE;

  if (!gpu_nodes_exist (card->record))
    return FALSE;

  for (guint i = 0; i < G_N_ELEMENTS (folders); i++)
    {
      g_autoptr (GPtrArray) names = gpu_sysfs_list (folders[i], "");

      for (guint j = 0; j < names->len; j++)
        {
          g_autofree char *path = g_build_filename (folders[i], names->pdata[j], NULL);

          if (!is_node_of (card->record, path))
            continue;

          /* A batch job's cgroup gives EPERM. A user outside the node's group gets EACCES, and may
           * still read the sensors. */
          if (access (path, R_OK) == 0 || errno != EPERM)
            return FALSE;
          seen = TRUE;
        }
    }

  /* A Flatpak application is meant to see the host's sensors, with or without the nodes. */
  return seen || (!gpu_proc_in_first_namespace () && access ("/.flatpak-info", F_OK) != 0);
}
