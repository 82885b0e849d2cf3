#pragma once

#include "gpu-cl-reader-private.h"
#include "devices/gpu-device-private.h"

/* Reads a handle's record with its platform, and with its id if it is a root device. */
GpuRecord *gpu_cl_device_read_handle (cl_device_id handle, GError **error);

/* Returns the instance of a sub-device that is in use, or NULL. */
GpuClDevice *gpu_cl_sub_device_lookup (cl_device_id handle);

/* Returns the one instance for a sub-device. With @adopt, the caller's native reference passes
 * to this function, on failure too. */
GpuClDevice *gpu_cl_sub_device_obtain (cl_device_id handle, GpuClDevice *parent, gboolean adopt,
                                       GError **error);

/* For finalize: takes the sub-device out of the map, then releases its handle. */
void gpu_cl_sub_device_release (GpuClDevice *self);
