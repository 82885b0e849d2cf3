#pragma once

#include "gpu-attributes-private.h"

/* The names must be known to gpu_attribute_info_find_row() for the device's API. */
GpuLookup *gpu_lookup_new_for_device (GpuDevice *device, const char *const *names);
