#pragma once

#include <gpudev/gpudev.h>

#include "gpu-record-private.h"

/* The instance struct of every type that implements GpuAttributes starts with this. Such a type
 * - implements the interface with gpu_record_object_iface_init(),
 * - calls gpu_record_class_install() in class_init,
 * - starts with an empty record, so that g_object_new() gives an inert object. */
typedef struct
{
  GObject parent_instance;
  GpuRecord *record;
} GpuRecordObject;

/* A row's property id is its index plus one. A class's other properties start here. */
#define GPU_FIRST_OTHER_PROPERTY 1000

struct _GpuAttributesInterface
{
  GTypeInterface parent_iface;
  gboolean has_record;

  /* Optional: runs after an update, changed or not, and before anything is notified. */
  void (*updated) (gpointer object);
};

void gpu_record_object_iface_init (GpuAttributesInterface *iface);

/* Installs a property for each of the table's own rows, and sets get_property and finalize.
 * A class that replaces either of the two chains up to the function below. */
void gpu_record_class_install (GObjectClass *object_class, const GpuTable *table);
void gpu_record_object_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec);
void gpu_record_object_finalize (GObject *object);

/* Both take the record. The first is for an object that nobody else can see yet. */
void gpu_record_object_take (gpointer object, GpuRecord *record);
gpointer gpu_record_object_new (GType type, GpuRecord *record);

/* Brings in the rows marked "changes" and notifies those that differed, in the calling thread. */
void gpu_record_object_update (gpointer object, const GpuRecord *fresh);

GParamSpec *gpu_table_get_pspec (const GpuTable *table, guint row);

static inline GpuRecord *
gpu_record_of (gconstpointer object)
{
  return ((const GpuRecordObject *) object)->record;
}

/* Whether the object is of the very class that installed the table. It makes no call, which
 * would cost a typed getter more than all the rest. */
static inline gboolean
gpu_record_object_is (gconstpointer object, const GpuTable *table)
{
  return object != NULL && G_TYPE_FROM_INSTANCE (object) == *table->type;
}

/* Defines a final type that is a record and needs nothing else. */
#define GPU_DEFINE_RECORD_TYPE(Name, name)                                       \
  G_DEFINE_FINAL_TYPE_WITH_CODE (                                                \
      Name, name, G_TYPE_OBJECT,                                                 \
      G_IMPLEMENT_INTERFACE (GPU_TYPE_ATTRIBUTES, gpu_record_object_iface_init)) \
  static void name##_class_init (Name##Class *klass)                             \
  {                                                                              \
    gpu_record_class_install (G_OBJECT_CLASS (klass), &name##_table);            \
  }                                                                              \
  static void name##_init (Name *self)                                           \
  {                                                                              \
    gpu_record_object_take (self, gpu_record_new (&name##_table));               \
  }
