#pragma once

#include <math.h>

#include "gpu-tables-private.h"

typedef enum
{
  GPU_CELL_MISSING,
  GPU_CELL_PRESENT,
  GPU_CELL_REFUSED,   /* the driver returned the cell's code */
  GPU_CELL_MALFORMED, /* the driver's answer did not fit the type */
} GpuCellState;

typedef union
{
  guint64 u;
  gint64 i;
  double d;
  gpointer p;
} GpuValue;

typedef struct
{
  GpuValue value;
  gint32 state;
  gint32 code;
} GpuCell;

/* The values of one table. One thread fills a record. Once an object holds it, it changes only
 * through gpu_record_update(), and any thread may read it without a lock. */
typedef struct
{
  const GpuTable *table;
  GSList *retired; /* replaced pointers, which a getter may have lent out */
  GpuCell cells[];
} GpuRecord;

GpuRecord *gpu_record_new (const GpuTable *table);
void gpu_record_free (GpuRecord *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GpuRecord, gpu_record_free)

/* For booleans, enumerations and flags too. */
void gpu_record_set_uint (GpuRecord *self, guint row, guint64 value);
void gpu_record_set_int (GpuRecord *self, guint row, gint64 value);
/* A number that is not finite is missing. */
void gpu_record_set_double (GpuRecord *self, guint row, double value);
/* Takes valid UTF-8, a GStrv, a GVariant or an object reference. NULL is missing. */
void gpu_record_take (GpuRecord *self, guint row, gpointer value);
void gpu_record_set_missing (GpuRecord *self, guint row, GpuCellState state, int code);
/* Copies a value, or the reason that it is missing, between two rows that are stored alike. */
void gpu_record_copy_cell (GpuRecord *self, guint row, const GpuRecord *from, guint from_row);

GpuRecord *gpu_record_copy (const GpuRecord *self);
gboolean gpu_record_equal (const GpuRecord *a, const GpuRecord *b);

/* Brings in the rows marked "changes", and lists in @changed (n_rows long) those that differed.
 * Returns their number. */
guint gpu_record_update (GpuRecord *self, const GpuRecord *fresh, guint *changed);

static inline gboolean
gpu_record_has (const GpuRecord *self, guint row)
{
  return __atomic_load_n (&self->cells[row].state, __ATOMIC_ACQUIRE) == GPU_CELL_PRESENT;
}

static inline GpuValue
gpu_record_get (const GpuRecord *self, guint row)
{
  return (GpuValue){ .u = __atomic_load_n (&self->cells[row].value.u, __ATOMIC_ACQUIRE) };
}

/* A missing value reads as 0, NaN or NULL. */

static inline guint64
gpu_record_get_uint (const GpuRecord *self, guint row)
{
  return gpu_record_has (self, row) ? gpu_record_get (self, row).u : 0;
}

static inline gint64
gpu_record_get_int (const GpuRecord *self, guint row)
{
  return gpu_record_has (self, row) ? gpu_record_get (self, row).i : 0;
}

static inline double
gpu_record_get_double (const GpuRecord *self, guint row)
{
  return gpu_record_has (self, row) ? gpu_record_get (self, row).d : NAN;
}

static inline gpointer
gpu_record_get_pointer (const GpuRecord *self, guint row)
{
  return gpu_record_has (self, row) ? gpu_record_get (self, row).p : NULL;
}
