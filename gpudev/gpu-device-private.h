#pragma once

#include "gpu-instance-private.h"

struct _GpuDevice
{
  GpuInstance parent_instance;
};

struct _GpuDeviceClass
{
  GObjectClass parent_class;

  /* Reads a device that is bound to a handle again, in this process. */
  GpuRecord *(*read_bound) (GpuDevice *self, GError **error);
};

/* Fails, naming the driver, where the last scan saw one of this API crash or hang. */
gboolean gpu_registry_check_loadable (GpuApi api, GError **error);

void gpu_device_update (GpuDevice *self, const GpuRecord *fresh);
