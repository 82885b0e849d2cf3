#pragma once

#include <gpudev/gpu-version.h>

G_BEGIN_DECLS

/**
 * GpuError:
 * @GPU_ERROR_UNKNOWN_ATTRIBUTE: The object has no attribute of that name
 * @GPU_ERROR_MISSING: The value is not known
 * @GPU_ERROR_DRIVER: The driver failed; the message holds its own code
 * @GPU_ERROR_NOT_FOUND: There is no such device
 * @GPU_ERROR_NO_HANDLE: The device has no native handle in this process
 * @GPU_ERROR_INVALID_SNAPSHOT: The file is not a snapshot that this version can read
 *
 * The codes of the `GPU_ERROR` domain.
 */
typedef enum
{
  GPU_ERROR_UNKNOWN_ATTRIBUTE,
  GPU_ERROR_MISSING,
  GPU_ERROR_DRIVER,
  GPU_ERROR_NOT_FOUND,
  GPU_ERROR_NO_HANDLE,
  GPU_ERROR_INVALID_SNAPSHOT,
} GpuError;

#define GPU_ERROR (gpu_error_quark ())

GPU_PUBLIC GQuark gpu_error_quark (void);

G_END_DECLS
