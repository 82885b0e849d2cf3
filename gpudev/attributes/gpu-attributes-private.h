#pragma once

#include <gpudev/gpudev.h>

#include "record/gpu-record-object-private.h"
#include "util/gpu-final-private.h"

/* Each type that implements the interface is a GpuRecordObject, and says so through
 * gpu_attributes_init_for_record(). */
struct _GpuAttributesInterface
{
  GTypeInterface parent_iface;
  gboolean has_record;
};

void gpu_attributes_init_for_record (GpuAttributesInterface *iface);
gboolean gpu_attributes_has_record (GpuAttributes *self);

/* Returns -1 for no such attribute. The error then suggests a name. */
int gpu_attributes_find_row (GpuAttributes *self, const char *name, GError **error);
/* Returns whether the attribute has a value. Clear @held either way. */
gboolean gpu_attributes_hold_value (GpuAttributes *self, const char *name, GpuHeldCell *held,
                                    GError **error);
/* What gpu_attributes_format_label() gives for a cell that has a value. */
char *gpu_attributes_format_held_label (const GpuHeldCell *held);

#define GPU_IMPLEMENT_ATTRIBUTES \
  G_IMPLEMENT_INTERFACE (GPU_TYPE_ATTRIBUTES, gpu_attributes_init_for_record)

/* Defines a final type that is a record and needs nothing else. */
#define GPU_DEFINE_RECORD_TYPE(Name, name)                                \
  G_DEFINE_TYPE_EXTENDED (Name, name, G_TYPE_OBJECT, GPU_TYPE_FLAG_FINAL, \
                          GPU_IMPLEMENT_ATTRIBUTES)                       \
  static void name##_class_init (Name##Class *klass)                      \
  {                                                                       \
    gpu_record_class_install (G_OBJECT_CLASS (klass), &name##_table);     \
  }                                                                       \
  static void name##_init (Name *self)                                    \
  {                                                                       \
    gpu_record_object_take (self, gpu_record_new (&name##_table));        \
  }
