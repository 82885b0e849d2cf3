#include "gpu-record-private.h"

#include <string.h>

typedef struct
{
  GpuKind kind;
  GpuValue value;
} Retired;

G_LOCK_DEFINE_STATIC (update);

static void
free_value (GpuKind kind, GpuValue value)
{
  if (kind < GPU_KIND_STRING || value.p == NULL)
    return;

  if (kind == GPU_KIND_STRING)
    g_free (value.p);
  else if (kind == GPU_KIND_STRV)
    g_strfreev (value.p);
  else if (kind == GPU_KIND_VARIANT)
    g_variant_unref (value.p);
  else
    g_object_unref (value.p);
}

static GpuValue
copy_value (GpuKind kind, GpuValue value)
{
  if (kind == GPU_KIND_STRING)
    value.p = g_strdup (value.p);
  else if (kind == GPU_KIND_STRV)
    value.p = g_strdupv (value.p);
  else if (kind == GPU_KIND_VARIANT)
    g_variant_ref (value.p);
  else if (kind == GPU_KIND_OBJECT)
    g_object_ref (value.p);
  return value;
}

static gboolean
values_equal (GpuKind kind, GpuValue a, GpuValue b)
{
  if (kind == GPU_KIND_STRING)
    return strcmp (a.p, b.p) == 0;
  if (kind == GPU_KIND_STRV)
    return g_strv_equal (a.p, b.p);
  if (kind == GPU_KIND_VARIANT)
    return g_variant_equal (a.p, b.p);
  return a.u == b.u;
}

static void
free_retired (gpointer data)
{
  Retired *retired = data;

  free_value (retired->kind, retired->value);
  g_free (retired);
}

GpuRecord *
gpu_record_new (const GpuTable *table)
{
  GpuRecord *self = g_malloc0 (sizeof *self + table->n_rows * sizeof (GpuCell));

  self->table = table;
  return self;
}

void
gpu_record_free (GpuRecord *self)
{
  if (self == NULL)
    return;

  for (guint i = 0; i < self->table->n_rows; i++)
    free_value (self->table->rows[i].kind, self->cells[i].value);
  g_slist_free_full (self->retired, free_retired);
  g_free (self);
}

static void
set_cell (GpuRecord *self, guint row, GpuCell cell)
{
  free_value (self->table->rows[row].kind, self->cells[row].value);
  self->cells[row] = cell;
}

void
gpu_record_set_missing (GpuRecord *self, guint row, GpuCellState state, int code)
{
  set_cell (self, row, (GpuCell){ .state = state, .code = code });
}

void
gpu_record_set_uint (GpuRecord *self, guint row, guint64 value)
{
  if (self->table->rows[row].kind == GPU_KIND_BOOLEAN)
    value = value != 0;
  set_cell (self, row, (GpuCell){ .value.u = value, .state = GPU_CELL_PRESENT });
}

void
gpu_record_set_int (GpuRecord *self, guint row, gint64 value)
{
  gpu_record_set_uint (self, row, (guint64) value);
}

void
gpu_record_set_double (GpuRecord *self, guint row, double value)
{
  /* Adding 0 turns -0 into 0, which is what JSON would make of it. */
  if (isfinite (value))
    set_cell (self, row, (GpuCell){ .value.d = value + 0.0, .state = GPU_CELL_PRESENT });
  else
    gpu_record_set_missing (self, row, GPU_CELL_MISSING, 0);
}

void
gpu_record_take (GpuRecord *self, guint row, gpointer value)
{
  GpuCell cell = { .state = value != NULL ? GPU_CELL_PRESENT : GPU_CELL_MISSING };

  if (value != NULL && self->table->rows[row].kind == GPU_KIND_VARIANT)
    g_variant_take_ref (value);
  cell.value.p = value;
  set_cell (self, row, cell);
}

void
gpu_record_copy_cell (GpuRecord *self, guint row, const GpuRecord *from, guint from_row)
{
  GpuCell cell = from->cells[from_row];

  if (cell.state == GPU_CELL_PRESENT)
    cell.value = copy_value (self->table->rows[row].kind, cell.value);
  else
    cell.value.u = 0;
  set_cell (self, row, cell);
}

GpuRecord *
gpu_record_copy (const GpuRecord *self)
{
  GpuRecord *copy = gpu_record_new (self->table);

  G_LOCK (update);
  for (guint i = 0; i < self->table->n_rows; i++)
    gpu_record_copy_cell (copy, i, self, i);
  G_UNLOCK (update);

  return copy;
}

static gboolean
cell_equal (const GpuRecord *a, const GpuRecord *b, guint row)
{
  if (!gpu_record_has (a, row) || !gpu_record_has (b, row))
    return gpu_record_has (a, row) == gpu_record_has (b, row);
  return values_equal (a->table->rows[row].kind, gpu_record_get (a, row), gpu_record_get (b, row));
}

gboolean
gpu_record_equal (const GpuRecord *a, const GpuRecord *b)
{
  for (guint i = 0; i < a->table->n_rows; i++)
    if (!cell_equal (a, b, i))
      return FALSE;
  return TRUE;
}

/* Readers take no lock, so the old pointer stays alive. A value that comes back is reused,
 * which bounds the list by the number of distinct values. */
static GpuValue
exchange_pointer (GpuRecord *self, GpuKind kind, GpuValue old, GpuValue fresh)
{
  if (old.p == NULL)
    return copy_value (kind, fresh);
  if (values_equal (kind, old, fresh))
    return old;

  for (GSList *link = self->retired; link != NULL; link = link->next)
    {
      Retired *retired = link->data;

      if (retired->kind == kind && values_equal (kind, retired->value, fresh))
        {
          GpuValue reused = retired->value;

          retired->value = old;
          return reused;
        }
    }

  self->retired =
      g_slist_prepend (self->retired, g_memdup2 (&(Retired){ kind, old }, sizeof (Retired)));
  return copy_value (kind, fresh);
}

guint
gpu_record_update (GpuRecord *self, const GpuRecord *fresh, guint *changed)
{
  guint n_changed = 0;

  G_LOCK (update);
  for (guint i = 0; i < self->table->n_rows; i++)
    {
      GpuKind kind = self->table->rows[i].kind;
      GpuCell *cell = &self->cells[i];
      GpuValue value = fresh->cells[i].value;

      if (!self->table->rows[i].changes)
        continue;

      if (!cell_equal (self, fresh, i))
        changed[n_changed++] = i;

      if (gpu_record_has (fresh, i))
        {
          if (kind >= GPU_KIND_STRING)
            value = exchange_pointer (self, kind, cell->value, value);
          __atomic_store_n (&cell->value.u, value.u, __ATOMIC_RELEASE);
        }
      g_atomic_int_set (&cell->code, fresh->cells[i].code);
      g_atomic_int_set (&cell->state, fresh->cells[i].state);
    }
  G_UNLOCK (update);

  return n_changed;
}
