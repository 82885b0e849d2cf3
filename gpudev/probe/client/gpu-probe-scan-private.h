#pragma once

#include "record/gpu-record-private.h"
#include "util/gpu-job-private.h"

typedef enum
{
  GPU_SCAN_RUNNING,
  GPU_SCAN_COMPLETE, /* each driver has answered or failed */
  GPU_SCAN_CUT_OFF,  /* the probe itself failed, so drivers that said nothing may have devices */
} GpuScanStatus;

/* What a scan does with its answers. */
typedef struct
{
  /* Is lent all the records of one driver, and returns whether the scan should go on. Drivers are
   * numbered in a fixed order, and answer in any. */
  gboolean (*add_batch) (gpointer data, guint driver, const GPtrArray *records);

  /* These are optional. The first follows the last batch, and may set the job's error. */
  void (*end) (gpointer data, GpuScanStatus status, GError **error);
  GDestroyNotify free;
} GpuScanFuncs;

/* The library's side of one scan. Failures arrive as problems. Freeing the job ends any worker that
 * is still busy. */
GpuJob *gpu_probe_scan_start (GpuApi apis, const GpuScanFuncs *funcs, gpointer data);
