#include "gpu-record-object-private.h"

static GParamSpec *
new_pspec (const GpuRow *row)
{
  const GParamFlags flags = G_PARAM_READABLE | G_PARAM_STATIC_STRINGS;
  const char *name = row->name;
  const char *blurb = row->description;

  switch ((GpuKind) row->kind)
    {
    case GPU_KIND_BOOLEAN:
      return g_param_spec_boolean (name, NULL, blurb, FALSE, flags);
    case GPU_KIND_INT:
      return g_param_spec_int (name, NULL, blurb, G_MININT, G_MAXINT, 0, flags);
    case GPU_KIND_UINT:
      return g_param_spec_uint (name, NULL, blurb, 0, G_MAXUINT, 0, flags);
    case GPU_KIND_UINT64:
      return g_param_spec_uint64 (name, NULL, blurb, 0, G_MAXUINT64, 0, flags);
    case GPU_KIND_DOUBLE:
      return g_param_spec_double (name, NULL, blurb, -G_MAXDOUBLE, G_MAXDOUBLE, 0, flags);
    case GPU_KIND_ENUM:
      return g_param_spec_enum (name, NULL, blurb, gpu_gtypes[row->gtype](),
                                (int) row->values[0].value, flags);
    case GPU_KIND_FLAGS:
      return g_param_spec_flags (name, NULL, blurb, gpu_gtypes[row->gtype](), 0, flags);
    case GPU_KIND_STRING:
      return g_param_spec_string (name, NULL, blurb, NULL, flags);
    case GPU_KIND_STRV:
      return g_param_spec_boxed (name, NULL, blurb, G_TYPE_STRV, flags);
    case GPU_KIND_VARIANT:
      return g_param_spec_variant (name, NULL, blurb, G_VARIANT_TYPE (row->signature), NULL, flags);
    case GPU_KIND_OBJECT:
    default:
      return g_param_spec_object (name, NULL, blurb, gpu_gtypes[row->gtype](), flags);
    }
}

void
gpu_record_class_install (GObjectClass *object_class, const GpuTable *table)
{
  *table->type = G_OBJECT_CLASS_TYPE (object_class);
  object_class->get_property = gpu_record_object_get_property;
  object_class->finalize = gpu_record_object_finalize;

  /* One at a time: ids stay row indices in a subclass, and g_object_get() skips a search by
   * address that only names from inside this library could win. */
  for (guint i = table->parent != NULL ? table->parent->n_rows : 0; i < table->n_rows; i++)
    {
      table->pspecs[i] = new_pspec (&table->rows[i]);
      g_object_class_install_property (object_class, i + 1, table->pspecs[i]);
    }
}

GParamSpec *
gpu_table_get_pspec (const GpuTable *table, guint row)
{
  return table->pspecs[row] != NULL ? table->pspecs[row] : table->parent->pspecs[row];
}

void
gpu_held_cell_to_value (const GpuHeldCell *held, GValue *value)
{
  gboolean present = held->cell.state == GPU_CELL_PRESENT;
  GpuValue stored = held->cell.value;

  switch ((GpuKind) held->row->kind)
    {
    case GPU_KIND_BOOLEAN:
      g_value_set_boolean (value, stored.u != 0);
      break;
    case GPU_KIND_INT:
      g_value_set_int (value, (int) stored.i);
      break;
    case GPU_KIND_UINT:
      g_value_set_uint (value, stored.u);
      break;
    case GPU_KIND_UINT64:
      g_value_set_uint64 (value, stored.u);
      break;
    case GPU_KIND_DOUBLE:
      g_value_set_double (value, present ? stored.d : NAN);
      break;
    case GPU_KIND_ENUM:
      g_value_set_enum (value, (int) (present ? stored.u : held->row->values[0].value));
      break;
    case GPU_KIND_FLAGS:
      g_value_set_flags (value, stored.u);
      break;
    case GPU_KIND_STRING:
      g_value_set_string (value, stored.p);
      break;
    case GPU_KIND_STRV:
      g_value_set_boxed (value, stored.p);
      break;
    case GPU_KIND_VARIANT:
      g_value_set_variant (value, stored.p);
      break;
    case GPU_KIND_OBJECT:
    default:
      g_value_set_object (value, stored.p);
      break;
    }
}

void
gpu_record_object_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  g_auto (GpuHeldCell) held = gpu_record_hold (gpu_record_of (object), id - 1);

  gpu_held_cell_to_value (&held, value);
}

void
gpu_record_object_finalize (GObject *object)
{
  gpu_record_free (gpu_record_of (object));
  G_OBJECT_CLASS (g_type_class_peek_static (G_TYPE_OBJECT))->finalize (object);
}

void
gpu_record_object_take (gpointer object, GpuRecord *record)
{
  gpu_record_free (gpu_record_of (object));
  ((GpuRecordObject *) object)->record = record;
}

gpointer
gpu_record_object_new (GpuRecord *record)
{
  gpointer self = g_object_new (gpu_gtypes[record->table->gtype](), NULL);

  gpu_record_object_take (self, record);
  return self;
}

void
gpu_record_object_notify (gpointer object, const guint *rows, guint n_rows)
{
  const GpuTable *table = gpu_record_of (object)->table;

  /* A handler may drop the last reference. */
  g_object_ref (object);
  for (guint i = 0; i < n_rows; i++)
    g_object_notify_by_pspec (object, gpu_table_get_pspec (table, rows[i]));
  g_object_unref (object);
}

void
gpu_record_object_update (gpointer object, const GpuRecord *fresh)
{
  guint *changed = g_newa (guint, fresh->table->n_rows);
  guint n_changed = gpu_record_update (gpu_record_of (object), fresh, changed);

  gpu_record_object_notify (object, changed, n_changed);
}
