#include "gpu-record-private.h"

#include "util/gpu-lock-private.h"

/* What a kind of pointer needs. The other kinds have nothing here. */
static const struct
{
  GBoxedCopyFunc copy;
  GDestroyNotify free;
  GEqualFunc equal;
} pointers[] = {
  [GPU_KIND_STRING] = { (GBoxedCopyFunc) g_strdup, g_free, g_str_equal },
  [GPU_KIND_STRV] = { (GBoxedCopyFunc) g_strdupv, (GDestroyNotify) g_strfreev,
                      (GEqualFunc) g_strv_equal },
  [GPU_KIND_VARIANT] = { (GBoxedCopyFunc) g_variant_ref, (GDestroyNotify) g_variant_unref,
                         g_variant_equal },
  [GPU_KIND_OBJECT] = { g_object_ref, g_object_unref, g_direct_equal },
};

static GpuKind
stored_kind (const GpuRow *row, const GpuCell *cell)
{
  return cell->state == GPU_CELL_REFERENCE ? GPU_KIND_STRING : row->kind;
}

static void
free_cell (const GpuRow *row, const GpuCell *cell)
{
  GpuKind kind = stored_kind (row, cell);

  if (kind >= GPU_KIND_STRING && cell->value.p != NULL)
    pointers[kind].free (cell->value.p);
}

static GpuCell
copy_cell (const GpuRow *row, GpuCell cell)
{
  GpuKind kind = stored_kind (row, &cell);

  if (cell.state != GPU_CELL_PRESENT && cell.state != GPU_CELL_REFERENCE)
    cell.value.u = 0;
  else if (kind >= GPU_KIND_STRING)
    cell.value.p = pointers[kind].copy (cell.value.p);
  return cell;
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
    free_cell (&self->table->rows[i], &self->cells[i]);
  g_free (self);
}

static void
set_cell (GpuRecord *self, guint row, GpuCell cell)
{
  free_cell (&self->table->rows[row], &self->cells[row]);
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

/* JSON has no other numbers. It has no -0 either, so a reader stores that as 0. */
static gboolean
holds_plain_numbers (GVariant *array)
{
  const double *numbers;
  gsize count;

  if (!g_variant_is_of_type (array, G_VARIANT_TYPE ("ad")))
    return TRUE;

  numbers = g_variant_get_fixed_array (array, &count, sizeof (double));
  for (gsize i = 0; i < count; i++)
    if (!isfinite (numbers[i]) || (numbers[i] == 0 && signbit (numbers[i])))
      return FALSE;
  return TRUE;
}

void
gpu_record_take (GpuRecord *self, guint row, gpointer value)
{
  GpuCell cell = { .state = value != NULL ? GPU_CELL_PRESENT : GPU_CELL_MISSING };
  gboolean is_variant = value != NULL && self->table->rows[row].kind == GPU_KIND_VARIANT;

  if (is_variant)
    g_variant_take_ref (value);
  cell.value.p = value;
  set_cell (self, row, cell);

  if (is_variant && !holds_plain_numbers (value))
    gpu_record_set_missing (self, row, GPU_CELL_MALFORMED, 0);
}

void
gpu_record_copy_cell (GpuRecord *self, guint row, const GpuRecord *from, guint from_row)
{
  set_cell (self, row, copy_cell (&self->table->rows[row], from->cells[from_row]));
}

void
gpu_record_set_reference (GpuRecord *self, guint row, const char *id)
{
  set_cell (self, row, (GpuCell){ .value.p = g_strdup (id), .state = GPU_CELL_REFERENCE });
}

gboolean
gpu_record_resolve (GpuRecord *self, GHashTable *objects)
{
  for (guint i = 0; i < self->table->n_rows; i++)
    if (self->cells[i].state == GPU_CELL_REFERENCE)
      {
        gpointer object = g_hash_table_lookup (objects, self->cells[i].value.p);

        if (object == NULL)
          return FALSE;
        gpu_record_take (self, i, g_object_ref (object));
      }
  return TRUE;
}

GpuHeldCell
gpu_record_hold (const GpuRecord *self, guint row)
{
  GpuHeldCell held = { &self->table->rows[row] };

  if (!held.row->changes)
    return (GpuHeldCell){ held.row, self->cells[row] };

  gpu_lock ();
  held.cell = copy_cell (held.row, self->cells[row]);
  gpu_unlock ();
  return held;
}

guint
gpu_record_hold_present (const GpuRecord *self, gboolean changing, GpuHeldCell *held)
{
  guint n_held = 0;

  gpu_lock ();
  for (guint i = 0; i < self->table->n_rows; i++)
    {
      const GpuRow *row = &self->table->rows[i];
      GpuCell cell = self->cells[i];

      if (cell.state == GPU_CELL_PRESENT && !row->changes == !changing)
        held[n_held++] = (GpuHeldCell){ row, row->changes ? copy_cell (row, cell) : cell };
    }
  gpu_unlock ();

  return n_held;
}

void
gpu_held_cell_clear (GpuHeldCell *self)
{
  if (self->row != NULL && self->row->changes)
    free_cell (self->row, &self->cell);
}

const char *
gpu_record_get_interned (const GpuRecord *self, guint row)
{
  g_auto (GpuHeldCell) held = gpu_record_hold (self, row);

  return g_intern_string (held.cell.value.p);
}

gboolean
gpu_record_has_word (const GpuRecord *self, guint row, const char *word)
{
  g_auto (GpuHeldCell) held = gpu_record_hold (self, row);

  return held.cell.state == GPU_CELL_PRESENT && g_strv_contains (held.cell.value.p, word);
}

GpuRecord *
gpu_record_copy (const GpuRecord *self)
{
  GpuRecord *copy = gpu_record_new (self->table);

  gpu_lock ();
  for (guint i = 0; i < self->table->n_rows; i++)
    gpu_record_copy_cell (copy, i, self, i);
  gpu_unlock ();

  return copy;
}

gboolean
gpu_record_cell_equal (const GpuRecord *a, const GpuRecord *b, guint row)
{
  GpuKind kind = a->table->rows[row].kind;

  if (!gpu_record_has (a, row) || !gpu_record_has (b, row))
    return gpu_record_has (a, row) == gpu_record_has (b, row);
  if (kind >= GPU_KIND_STRING)
    return pointers[kind].equal (gpu_record_get (a, row).p, gpu_record_get (b, row).p);
  return gpu_record_get (a, row).u == gpu_record_get (b, row).u;
}

gboolean
gpu_record_equal (const GpuRecord *a, const GpuRecord *b)
{
  for (guint i = 0; i < a->table->n_rows; i++)
    if (!gpu_record_cell_equal (a, b, i))
      return FALSE;
  return TRUE;
}

guint
gpu_record_update (GpuRecord *self, const GpuRecord *fresh, guint *changed)
{
  GpuCell *replaced = g_newa (GpuCell, self->table->n_rows);
  guint n_changed = 0;

  gpu_lock ();
  for (guint i = 0; i < self->table->n_rows; i++)
    {
      const GpuRow *row = &self->table->rows[i];
      GpuCell *cell = &self->cells[i];

      if (!row->changes)
        continue;

      if (!gpu_record_cell_equal (self, fresh, i))
        {
          GpuValue value = copy_cell (row, fresh->cells[i]).value;

          replaced[n_changed] = *cell;
          changed[n_changed++] = i;

          /* A number stays, for a thread that has just seen that it is present. */
          if (gpu_record_has (fresh, i) || row->kind >= GPU_KIND_STRING)
            __atomic_store_n (&cell->value.u, value.u, __ATOMIC_RELEASE);
        }
      cell->code = fresh->cells[i].code;
      g_atomic_int_set (&cell->state, fresh->cells[i].state);
    }
  gpu_unlock ();

  for (guint i = 0; i < n_changed; i++)
    free_cell (&self->table->rows[changed[i]], &replaced[i]);
  return n_changed;
}

void
gpu_record_set_number (GpuRecord *self, guint row, double value)
{
  if (self->table->rows[row].kind == GPU_KIND_DOUBLE && !isnan (value))
    gpu_record_set_double (self, row, value);
  else if (!isnan (value))
    gpu_record_set_uint (self, row, (guint64) round (value));
}
