#include "gpu-sandbox.h"

#include "probe/client/gpu-service-private.h"

/**
 * gpu_set_probe_on_host:
 * @on_host: whether monitors are to read from outside Flatpak's sandbox
 *
 * Lets a Flatpak application's monitors see the host's processes, and the loads that are added up
 * from those. It is off by default, and changes nothing outside Flatpak.
 *
 * The application needs `--talk-name=org.freedesktop.Flatpak`. Without that, or if the probe does
 * not start on the host, it runs in the sandbox. A host that hangs blocks the call that starts the
 * probe, for less than a second.
 *
 * Call this before the first reading: a probe that is running stays where it is.
 *
 * Since: 0.3
 */
void
gpu_set_probe_on_host (gboolean on_host)
{
  gpu_service_set_on_host (on_host);
}
