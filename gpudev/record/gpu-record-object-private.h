#pragma once

#include "gpu-record-private.h"

/* An object whose properties are a record's rows. Its class calls gpu_record_class_install(), and
 * each instance starts with an empty record, so that g_object_new() gives an inert object. */
typedef struct
{
  GObject parent_instance;
  GpuRecord *record;
} GpuRecordObject;

/* A row's property id is its index plus one. A class's other properties start here. */
#define GPU_FIRST_OTHER_PROPERTY 1000

/* Installs a property for each of the table's own rows, and sets get_property and finalize.
 * A class that replaces either of the two chains up to the function below. */
void gpu_record_class_install (GObjectClass *object_class, const GpuTable *table);
void gpu_record_object_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec);
void gpu_record_object_finalize (GObject *object);

/* Both take the record. The first is for an object that nobody else can see yet. The second makes
 * one of the class that the record's table names. */
void gpu_record_object_take (gpointer object, GpuRecord *record);
gpointer gpu_record_object_new (GpuRecord *record);

/* Brings in the rows marked "changes" and notifies those that differed, in the calling thread. */
void gpu_record_object_update (gpointer object, const GpuRecord *fresh);
/* The second half of that, for the rows that gpu_record_update() has listed. */
void gpu_record_object_notify (gpointer object, const guint *rows, guint n_rows);

GParamSpec *gpu_table_get_pspec (const GpuTable *table, guint row);

/* Sets a value of the property's type. A missing cell gives the type's zero, or NaN. */
void gpu_held_cell_to_value (const GpuHeldCell *held, GValue *value);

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
