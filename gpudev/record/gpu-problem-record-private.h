#pragma once

#include "gpu-record-private.h"

/* With an API, the problem hides that API's devices. With 0, it hides only readings. */
GpuRecord *gpu_problem_record_new (GpuApi api, const char *source, GpuProblemCode code,
                                   const char *format, ...) G_GNUC_PRINTF (4, 5);

/* For a library that dlopen() has just refused. That makes it "not-installed", unless this process
 * can open no file at all. */
GpuRecord *gpu_problem_record_new_unloadable (GpuApi api, const char *source, const char *remedy);

/* Marks the problem as gpudev's own trouble, and returns it. */
GpuRecord *gpu_problem_record_own (GpuRecord *problem);
