#pragma once

#include "record/gpu-record-private.h"

/* NAME OP VALUE, on a row of a device or of its card's reading. */
typedef struct _GpuRequirement GpuRequirement;

/* Fails with G_IO_ERROR_INVALID_ARGUMENT. */
GpuRequirement *gpu_requirement_parse (const char *text, const GpuTable *device_table,
                                       GError **error);
void gpu_requirement_free (GpuRequirement *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GpuRequirement, gpu_requirement_free)

/* Returns NULL if it is met, and else why it is not, as one line that is safe in a terminal. */
char *gpu_requirement_check (const GpuRequirement *self, const GpuRecord *device,
                             const GpuRecord *reading);
