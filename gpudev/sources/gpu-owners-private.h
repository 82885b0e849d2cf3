#pragma once

#include "gpu-reading-private.h"

/* Whose each process is: its user, command line and control group. A process is looked up when it
 * first appears, when its name changes, and now and then, since it may change user or group. */
typedef struct _GpuOwners GpuOwners;

GpuOwners *gpu_owners_new (void);
void gpu_owners_free (GpuOwners *self);

void gpu_owners_fill_in (GpuOwners *self, GpuReading *reading);
