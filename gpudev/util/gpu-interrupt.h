#pragma once

#include <gpudev/gpu-version.h>

G_BEGIN_DECLS

/**
 * GpuInterruptFunc:
 * @user_data: (closure): the data that was pushed with the function
 *
 * Decides whether a blocking call should stop waiting. See [func@Gpu.interrupt_push].
 *
 * Returns: `TRUE` to end the call
 *
 * Since: 0.2
 */
typedef gboolean (*GpuInterruptFunc) (gpointer user_data);

GPU_PUBLIC void gpu_interrupt_push (GpuInterruptFunc func, gpointer user_data,
                                    GDestroyNotify destroy);
GPU_PUBLIC void gpu_interrupt_pop (void);

G_END_DECLS
