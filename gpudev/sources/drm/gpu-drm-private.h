#pragma once

#include "sources/gpu-reading-private.h"

/* A card's sensors in hwmon. */
typedef struct _GpuHwmon GpuHwmon;

GpuHwmon *gpu_hwmon_new (const char *device_folder);
void gpu_hwmon_free (GpuHwmon *self);
/* Returns FALSE if no sensor answered. */
gboolean gpu_hwmon_read (GpuHwmon *self, GpuReading *reading);

/* A card's clients in fdinfo, with their counters from the last tick. */
typedef struct _GpuDrmClients GpuDrmClients;

GpuDrmClients *gpu_drm_clients_new (void);
void gpu_drm_clients_free (GpuDrmClients *self);
/* Adds the processes, and the loads that the reading does not have yet. */
void gpu_drm_clients_read (GpuDrmClients *self, GpuCard *card, GpuReading *reading);

/* amdgpu's total, used and free memory. */
void gpu_drm_read_memory (const char *device_folder, GpuRecord *record);
