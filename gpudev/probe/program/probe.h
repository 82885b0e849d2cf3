#pragma once

#include <sys/types.h>

#include "probe/pipe/gpu-codec-private.h"

/* One driver, and the process that reads it. */
typedef struct
{
  GpuApi api;
  char *source;       /* what problems are blamed on: an ICD file, or a library */
  char *library;      /* the ICD to load or, for CUDA, the caller's libcudart; may be NULL */
  GpuRecord *problem; /* why there is nothing to run */

  pid_t pid;
  int records; /* the pipes from the process; -1 when closed */
  int output;
  GByteArray *in;
  GByteArray *printed;
  gboolean done;
} Worker;

/* Appends a Worker for each driver of the APIs, in a fixed order. */
void probe_find_drivers (GArray *workers, GpuApi apis, const char *runtime);

/* Forks. Returns FALSE, with errno set, where that fails. */
gboolean probe_worker_start (Worker *worker);

void probe_supervise (GArray *workers, int timeout_ms);
