#pragma once

#include <gpudev/monitoring/gpu-monitor.h>

G_BEGIN_DECLS

#define GPU_TYPE_HISTORY (gpu_history_get_type ())

GPU_PUBLIC
G_DECLARE_FINAL_TYPE (GpuHistory, gpu_history, GPU, HISTORY, GObject)

GPU_PUBLIC GpuHistory *gpu_history_new (GpuMonitor *monitor, const char *const *names,
                                        double duration);
GPU_PUBLIC double gpu_history_get_now (GpuHistory *self);
GPU_PUBLIC double gpu_history_get_last_value (GpuHistory *self, const char *name);
GPU_PUBLIC double gpu_history_get_last_time (GpuHistory *self, const char *name);
GPU_PUBLIC GpuThrottleReasons gpu_history_get_last_throttling (GpuHistory *self);
GPU_PUBLIC double gpu_history_get_last_throttling_time (GpuHistory *self);
GPU_PUBLIC GPtrArray *gpu_history_list_events (GpuHistory *self);
GPU_PUBLIC double *gpu_history_list_event_times (GpuHistory *self, gsize *n_times);

GPU_PUBLIC double *gpu_history_list_times (GpuHistory *self, gsize *n_times);
GPU_PUBLIC double *gpu_history_list_values (GpuHistory *self, const char *name, gsize *n_values);
GPU_PUBLIC double *gpu_history_list_highs (GpuHistory *self, const char *name, double start,
                                           double end, guint columns, gsize *n_values);
GPU_PUBLIC double *gpu_history_list_lows (GpuHistory *self, const char *name, double start,
                                          double end, guint columns, gsize *n_values);
GPU_PUBLIC guint *gpu_history_list_throttling (GpuHistory *self, double start, double end,
                                               guint columns, gsize *n_values);
GPU_PUBLIC double gpu_history_sum_throttled_time (GpuHistory *self, double start, double end);

GPU_PUBLIC char *gpu_history_format (GpuHistory *self, const char *name, double value);
GPU_PUBLIC char *gpu_history_to_csv (GpuHistory *self, const char *const *fields, gboolean heading);

G_END_DECLS
