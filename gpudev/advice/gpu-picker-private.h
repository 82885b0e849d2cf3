#pragma once

#include "backends/gpu-backend-private.h"
#include "devices/gpu-registry-private.h"

/* Decides which devices a job gets. It keeps the drivers open from one reading to the next. */
typedef struct _GpuPicker GpuPicker;

typedef struct
{
  GPtrArray *devices; /* in the registry's order */
  GPtrArray *ids;     /* by which a job is told of them */
  GPtrArray *claims;  /* the names that would hold them */
  char *caveats;      /* a line for each that was not checked; or NULL */
} GpuChoice;

void gpu_choice_clear (GpuChoice *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GpuChoice, gpu_choice_clear)

/* The one whose devices are picked. */
const GpuBackend *gpu_picker_get_backend (void);

/* With @share, a device that has a compute process comes last, and otherwise it is refused. */
GpuPicker *gpu_picker_new (GpuRegistry *registry, guint n, const char *const *requirements,
                           gboolean share, GError **error);
void gpu_picker_free (GpuPicker *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GpuPicker, gpu_picker_free)

/* Takes a reading of each card. Fails if it is interrupted, or if gpudev's own probe does. */
gboolean gpu_picker_read (GpuPicker *self, GError **error);

/* Chooses by the last reading, and the holds as they are now. Too few devices are G_IO_ERROR_BUSY
 * if waiting may bring enough, and else GPU_ERROR_NOT_FOUND. */
gboolean gpu_picker_choose (GpuPicker *self, GpuChoice *choice, GError **error);

/* Has a claim count as held until the next reading, though it has no holder. */
void gpu_picker_avoid (GpuPicker *self, const char *claim);

/* This calls no driver. */
guint gpu_picker_count_unheld (GpuPicker *self);
