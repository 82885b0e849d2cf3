#pragma once

#include <gpudev/cards/gpu-card.h>
#include <gpudev/gpu-enums.h>

G_BEGIN_DECLS

#define GPU_TYPE_MONITOR (gpu_monitor_get_type ())

GPU_PUBLIC
G_DECLARE_FINAL_TYPE (GpuMonitor, gpu_monitor, GPU, MONITOR, GObject)

GPU_PUBLIC GpuMonitor *gpu_monitor_new (GpuCard *card);
GPU_PUBLIC GpuCard *gpu_monitor_get_card (GpuMonitor *self);
GPU_PUBLIC GPtrArray *gpu_monitor_list_processes (GpuMonitor *self);
GPU_PUBLIC GPtrArray *gpu_monitor_list_findings (GpuMonitor *self);
GPU_PUBLIC GpuVerdict gpu_monitor_get_verdict (GpuMonitor *self);
GPU_PUBLIC GpuThrottleReasons gpu_monitor_get_throttling (GpuMonitor *self);
GPU_PUBLIC char *gpu_monitor_explain_wakefulness (GpuMonitor *self);
GPU_PUBLIC double gpu_monitor_get_interval (GpuMonitor *self);
GPU_PUBLIC void gpu_monitor_set_interval (GpuMonitor *self, double interval);
GPU_PUBLIC GpuReadings gpu_monitor_get_readings (GpuMonitor *self);
GPU_PUBLIC void gpu_monitor_set_readings (GpuMonitor *self, GpuReadings readings);
GPU_PUBLIC const char *const *gpu_monitor_get_fields (GpuMonitor *self);
GPU_PUBLIC void gpu_monitor_set_fields (GpuMonitor *self, const char *const *fields);
GPU_PUBLIC gboolean gpu_monitor_get_allow_sleep (GpuMonitor *self);
GPU_PUBLIC void gpu_monitor_set_allow_sleep (GpuMonitor *self, gboolean allow_sleep);
GPU_PUBLIC gboolean gpu_monitor_get_patient (GpuMonitor *self);
GPU_PUBLIC void gpu_monitor_set_patient (GpuMonitor *self, gboolean patient);
GPU_PUBLIC gboolean gpu_monitor_get_running (GpuMonitor *self);
GPU_PUBLIC void gpu_monitor_sample (GpuMonitor *self);
GPU_PUBLIC gboolean gpu_monitor_sample_all (GpuMonitor **monitors, gsize n_monitors,
                                            GError **error);
GPU_PUBLIC void gpu_monitor_sample_async (GpuMonitor *self, GCancellable *cancellable,
                                          GAsyncReadyCallback callback, gpointer user_data);
GPU_PUBLIC gboolean gpu_monitor_sample_finish (GpuMonitor *self, GAsyncResult *result,
                                               GError **error);
GPU_PUBLIC void gpu_monitor_start (GpuMonitor *self);
GPU_PUBLIC void gpu_monitor_stop (GpuMonitor *self);

G_END_DECLS
