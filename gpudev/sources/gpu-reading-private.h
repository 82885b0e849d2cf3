#pragma once

#include "gpu-card-private.h"

/* One tick's values for one card. Monitors share it, and none changes it. */
typedef struct
{
  gint64 time;
  GpuRecord *record;
  GArray *processes;
  gboolean held; /* something keeps the card awake, however idle it is */
} GpuReading;

typedef struct
{
  guint64 key; /* its start time above its number, which a later process may get too */
  GpuRecord *record;
} GpuProcessReading;

GpuReading *gpu_reading_new (GpuMonitorState state);
void gpu_reading_unref (GpuReading *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GpuReading, gpu_reading_unref)

/* Sets the state, and the one problem object that has this text. Takes the record. */
void gpu_reading_fail (GpuReading *self, GpuMonitorState state, GpuRecord *problem);

/* Returns the new process's record, for the caller to fill further. With @named FALSE, the
 * number may be another namespace's, and /proc is not asked about it. */
GpuRecord *gpu_reading_add_process (GpuReading *self, guint pid, gboolean named);

/* Where readings come from. Opening one touches no hardware; the first read does. */
typedef struct _GpuSource GpuSource;

struct _GpuSource
{
  void (*read) (GpuSource *self, GpuReading *reading);
  void (*close) (GpuSource *self);
};

GpuSource *gpu_nvml_source_new (GpuCard *card);
GpuSource *gpu_drm_source_new (GpuCard *card);
