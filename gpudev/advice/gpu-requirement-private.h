#pragma once

#include "attributes/gpu-attributes-private.h"

/* NAME OP VALUE, on anything that a lookup finds for a device of the API. */
typedef struct _GpuRequirement GpuRequirement;

/* Fails with G_IO_ERROR_INVALID_ARGUMENT. */
GpuRequirement *gpu_requirement_parse (const char *text, GpuApi api, GError **error);
void gpu_requirement_free (GpuRequirement *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GpuRequirement, gpu_requirement_free)

const char *gpu_requirement_get_name (const GpuRequirement *self);

/* Returns NULL if it is met, and else why it is not, as one line that is safe in a terminal. */
char *gpu_requirement_check (const GpuRequirement *self, GpuRegistry *registry, GpuLookup *lookup);

/* Whether it is about a reading that comes and goes, so that waiting may meet it. */
gboolean gpu_requirement_is_passing (const GpuRequirement *self, GpuLookup *lookup);
