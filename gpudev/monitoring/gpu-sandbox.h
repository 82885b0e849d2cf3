/* What an application in Flatpak's sandbox chooses for all of its monitors. */

#pragma once

#include <gpudev/gpu-version.h>

G_BEGIN_DECLS

GPU_PUBLIC void gpu_set_probe_on_host (gboolean on_host);

G_END_DECLS
