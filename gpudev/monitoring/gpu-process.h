#pragma once

#include <gpudev/gpu-version.h>

G_BEGIN_DECLS

#define GPU_TYPE_PROCESS (gpu_process_get_type ())

GPU_PUBLIC
G_DECLARE_FINAL_TYPE (GpuProcess, gpu_process, GPU, PROCESS, GObject)

GPU_PUBLIC gboolean gpu_process_check_signal (GpuProcess *self, GError **error);
GPU_PUBLIC gboolean gpu_process_send_signal (GpuProcess *self, int signal_number, GError **error);

G_END_DECLS
