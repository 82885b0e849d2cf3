#pragma once

#include <math.h>

#include "gpu-tables-private.h"

typedef enum
{
  GPU_CELL_MISSING,
  GPU_CELL_PRESENT,
  GPU_CELL_REFUSED,     /* the driver returned the cell's code */
  GPU_CELL_UNSUPPORTED, /* the driver does not offer it for this card */
  GPU_CELL_FORBIDDEN,   /* the driver does not give it to this user */
  GPU_CELL_MALFORMED,   /* the driver's answer did not fit the type */
  GPU_CELL_REFERENCE,   /* the value is the id of an object that is not looked up yet */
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
 * through gpu_record_update(). Any thread may then get its numbers and the pointers that never
 * change, and takes the other pointers through gpu_record_hold(). */
typedef struct
{
  const GpuTable *table;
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
/* For a row that holds any sort of number from 0 up. NaN leaves it alone. */
void gpu_record_set_number (GpuRecord *self, guint row, double value);
/* Takes valid UTF-8, a GStrv, a GVariant or an object reference. NULL is missing, and so is
 * an array with a number that is not finite. */
void gpu_record_take (GpuRecord *self, guint row, gpointer value);
void gpu_record_set_missing (GpuRecord *self, guint row, GpuCellState state, int code);
/* Copies a value, or the reason that it is missing, between two rows that are stored alike. */
void gpu_record_copy_cell (GpuRecord *self, guint row, const GpuRecord *from, guint from_row);

/* A record names another by its id, so that it can cross a pipe or a file. */
void gpu_record_set_reference (GpuRecord *self, guint row, const char *id);
/* Replaces each id with the object that @objects has for it. FALSE if there is none for some id. */
gboolean gpu_record_resolve (GpuRecord *self, GHashTable *objects);

/* A cell as it was at one moment, whatever another thread does to its record. */
typedef struct
{
  const GpuRow *row;
  GpuCell cell;
} GpuHeldCell;

GpuHeldCell gpu_record_hold (const GpuRecord *self, guint row);
/* Holds the cells that have a value and can change, or else can't, all at one moment, in @held
 * (n_rows long). Returns their number. */
guint gpu_record_hold_present (const GpuRecord *self, gboolean changing, GpuHeldCell *held);
void gpu_held_cell_clear (GpuHeldCell *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GpuHeldCell, gpu_held_cell_clear)

/* The text of a row that has few different values, as a string that lasts for good. */
const char *gpu_record_get_interned (const GpuRecord *self, guint row);

/* Whether a row of words has this one. A missing row has none. */
gboolean gpu_record_has_word (const GpuRecord *self, guint row, const char *word);

GpuRecord *gpu_record_copy (const GpuRecord *self);
gboolean gpu_record_cell_equal (const GpuRecord *a, const GpuRecord *b, guint row);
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
  return (GpuValue) { .u = __atomic_load_n (&self->cells[row].value.u, __ATOMIC_ACQUIRE) };
}

/* A missing value reads as 0, NaN or NULL. */

static inline guint64
gpu_record_get_uint (const GpuRecord *self, guint row)
{
  return gpu_record_has (self, row) ? gpu_record_get (self, row).u : 0;
}

/* An enumeration's first member is its default. */
static inline guint64
gpu_record_get_enum (const GpuRecord *self, guint row)
{
  return gpu_record_has (self, row) ? gpu_record_get (self, row).u
                                    : self->table->rows[row].values[0].value;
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
