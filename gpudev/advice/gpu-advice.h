#pragma once

#if !defined(GPUDEV_INSIDE) && !defined(GPUDEV_COMPILATION)
#error "Only <gpudev/gpudev.h> can be included directly."
#endif

#include <gpudev/gpu-card.h>

G_BEGIN_DECLS

/* What follows from the facts and readings. */

G_END_DECLS
