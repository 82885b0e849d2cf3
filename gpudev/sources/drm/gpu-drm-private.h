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

/* What sets one driver apart. One with standard fdinfo keys, hwmon or devfreq needs none. Else:
 *
 * 1. Define one in a file of this folder; gpu-drm-soc.c has the smallest. A new file goes in
 *    sources/meson.build.
 * 2. Declare it below, and add it to `drivers` in gpu-drm-source.c.
 * 3. If its GPU has no DRM node, add its name to `nodeless_drivers` in pci/gpu-nodes.c.
 * 4. Add its row to docs/drivers.md.
 *
 * All but the name is optional. The functions run in the probe, on a card that is awake. */
typedef struct
{
  const char *name; /* the kernel driver's, as in the device's uevent */

  /* The GPU_WORK_BIT() of each sort of work that its clients' fdinfo counts in full. With the bit,
   * a card with no client reads 0 %. Without it, the load is missing until one shows counters. */
  guint counted;

  /* Sets what differs from card to card. */
  void (*open) (GpuDrm *drm);

  /* Takes what is wanted, but memory, with gpu_drm_read_number() or gpu_drm_ioctl(). */
  void (*read) (GpuDrm *drm, GpuReading *reading);

  /* Sets used and total, of the card's and the system's memory. Free memory, and an integrated
   * card's sums, follow from them. */
  void (*read_memory) (GpuDrm *drm, GpuRecord *record);

  /* The time that the chip was off tells whether it works for processes that can't be seen. */
  void (*read_time_off) (GpuDrm *drm, GpuReading *reading);

  /* Fills the driver's rows of the card's record. */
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
