#pragma once

#include "record/gpu-record-private.h"
#include "util/gpu-wait-private.h"

/* The library's side of one scan. Failures arrive as problems. */
typedef struct _GpuProbeScan GpuProbeScan;

typedef enum
{
  GPU_SCAN_BATCH, /* all the records of one driver have come */
  GPU_SCAN_WAITING,
  GPU_SCAN_COMPLETE, /* each driver has answered or failed */
  GPU_SCAN_CUT_OFF,  /* the probe itself failed, so drivers that said nothing may have devices */
} GpuScanStatus;

typedef struct
{
  guint driver; /* Drivers are numbered in a fixed order, and answer in any. */
  GPtrArray *records;
} GpuBatch;

GpuProbeScan *gpu_probe_scan_start (GpuApi apis);

/* Ends any worker that is still busy. */
void gpu_probe_scan_free (GpuProbeScan *self);

/* Fills in @batch, whose records are then the caller's, or adds to @wait, as the status says. */
GpuScanStatus gpu_probe_scan_next (GpuProbeScan *self, GpuBatch *batch, GpuWait *wait);
