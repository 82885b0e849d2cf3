#pragma once

#include "probe/pipe/gpu-pipe-private.h"
#include "record/gpu-problem-record-private.h"

/* A probe that this process has started. It leaves no child and no descriptor. */
typedef struct _GpuProbe GpuProbe;

/* The probe keeps each deadline. This much later, the library gives up on the probe itself. */
#define GPU_PROBE_GRACE (3 * G_TIME_SPAN_SECOND)

typedef enum
{
  GPU_PROBE_SILENT, /* it has not greeted, or has not answered in time */
  GPU_PROBE_GREETED,
  GPU_PROBE_FOREIGN, /* it is another program, or another version */
  GPU_PROBE_ENDED,
} GpuProbeState;

/* How long a driver may take to start, in microseconds. @problem, which may be NULL, is set where
 * GPUDEV_TIMEOUT makes no sense. Problems here have the given APIs. */
gint64 gpu_probe_get_timeout (GpuApi apis, GpuRecord **problem);

GpuProbe *gpu_probe_start (const char *const *arguments, GpuApi apis, GpuRecord **problem);

/* Starts the monitors' probe outside Flatpak's sandbox, and waits for its greeting. NULL where
 * there is no sandbox, no permission or no greeting in time. */
GpuProbe *gpu_probe_start_on_host (void);
gboolean gpu_probe_is_on_host (const GpuProbe *self);

/* Tells the probe to leave, unless it is the probe of the process that this one was forked from. */
void gpu_probe_free (GpuProbe *self);

/* The pipe is the probe's own, and has frames once the probe has greeted. */
GpuPipe *gpu_probe_get_pipe (GpuProbe *self);
gboolean gpu_probe_is_inherited (const GpuProbe *self);

/* Looks for the greeting, without waiting. Safe from any thread. */
GpuProbeState gpu_probe_check_greeting (GpuProbe *self);

/* A number that grows while the probe starts, and while it times a slow read. Safe from any thread.
 */
guint gpu_probe_count_signs (GpuProbe *self);

/* For a probe that does not answer. */
void gpu_probe_kill (GpuProbe *self);

/* The problem with a probe that has failed in this state. */
GpuRecord *gpu_probe_explain (GpuProbeState state, GpuApi apis);
GpuRecord *gpu_probe_explain_damage (GpuApi apis);
GpuRecord *gpu_probe_explain_errno (int code, GpuApi apis);
