#pragma once

#include "sources/gpu-source-private.h"

#define GPU_WORK_BIT(work) (1u << GPU_WORK_##work)

/* More than any card has. */
#define GPU_DRM_MAX_BYTES ((gint64) 1 << 48)

/* One card, while the source has it open. */
typedef struct
{
  const GpuFoundCard *card;
  gboolean integrated;
  int node_fd; /* its render node, once an ioctl has needed it; else -1 */
  guint walk_serial;
  GpuWants wants; /* of this tick */

  /* What is known of the way in which its driver reports clients. The first two are sets of bits.
   */
  guint counted;                /* work that is all in the clients' counters */
  guint never_counted;          /* work that can pass them by */
  gboolean omits_idle_engines;  /* so that a client without counters has done nothing */
  gboolean has_one_video_queue; /* which is named for encoding, and decodes too */

  double hotspot_limit; /* of amdgpu, in degrees; NaN until it is known */

  /* The uncorrected memory errors at the last tick that could count them. */
  gboolean knows_uncorrected;
  guint64 uncorrected;
} GpuDrm;

/* What sets one driver apart. Each function is optional. */
typedef struct
{
  const char *name;
  guint counted;
  void (*open) (GpuDrm *drm);
  void (*read) (GpuDrm *drm, GpuReading *reading);      /* what is wanted, but memory */
  void (*read_memory) (GpuDrm *drm, GpuRecord *record); /* used and total, of both sorts */

  /* The time that the chip was off tells whether it works for processes that can't be seen. */
  void (*read_time_off) (GpuDrm *drm, GpuReading *reading);

  void (*read_facts) (const GpuDrm *drm, GpuRecord *facts);
} GpuDrmDriver;

extern const GpuDrmDriver gpu_drm_amdgpu, gpu_drm_radeon, gpu_drm_nouveau;
extern const GpuDrmDriver gpu_drm_i915, gpu_drm_xe, gpu_drm_ivpu;
extern const GpuDrmDriver gpu_drm_panfrost, gpu_drm_panthor, gpu_drm_adreno, gpu_drm_msm,
    gpu_drm_v3d;
extern const GpuDrmDriver gpu_drm_gk20a, gpu_drm_nvgpu, gpu_drm_mali;

/* Each sets the row from a file in the card's folder. A number is in percent, megahertz or bytes,
 * as the row's unit says, and is left out if it is absurd or not wanted. */
void gpu_drm_read_number (const GpuDrm *self, const char *file, GpuRecord *record, guint row);
void gpu_drm_read_text (const GpuDrm *self, const char *file, GpuRecord *record, guint row);

/* Adds a counter from a file whose unit is so many nanoseconds. */
void gpu_drm_read_counter (const GpuDrm *self, const char *file, gint64 unit, GpuCounterKind kind,
                           GpuReading *reading);

/* Asks the card's render node. Returns FALSE if that can't be opened, or refuses. */
gboolean gpu_drm_ioctl (GpuDrm *self, unsigned long request, gpointer argument);

/* Adds the processes that hold the card's nodes, and their counters. */
void gpu_drm_read_clients (GpuDrm *drm, GpuReading *reading);

/* Of the processes that share one client, the one whose work it is. @pids is not empty. */
guint gpu_drm_choose_owner (const GArray *pids);

/* Whether a container or a batch job was not given the card. This opens no node. */
gboolean gpu_drm_is_withheld (const GpuFoundCard *card);
