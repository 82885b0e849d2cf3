/* Binding an attribute to a property of another object. */

#include "gpu-attributes-private.h"

#include "record/gpu-convert-private.h"
#include "record/gpu-format-private.h"

#define set_argument_error(error, ...) \
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT, __VA_ARGS__)

typedef struct
{
  guint row;
  gboolean formats;
  GValue fallback; /* of the target property's type */
} Bound;

static void
bound_free (gpointer data)
{
  Bound *self = data;

  g_value_unset (&self->fallback);
  g_free (self);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Bound, bound_free)

/* Returns FALSE, and leaves @to alone, where the attribute is missing. */
static gboolean
read_for_target (const Bound *bound, GpuAttributes *source, GValue *to)
{
  const GpuRecord *record = gpu_record_of (source);
  g_auto (GpuHeldCell) held = gpu_record_hold (record, bound->row);
  g_auto (GValue) value = G_VALUE_INIT;

  if (held.cell.state != GPU_CELL_PRESENT)
    return FALSE;

  if (bound->formats)
    g_value_take_string (to, gpu_attributes_format_held_label (&held));
  else if (G_VALUE_HOLDS_STRING (to) && held.row->kind != GPU_KIND_STRING)
    g_value_take_string (to, gpu_format_value (held.row, held.cell.value, GPU_STYLE_BARE));
  else
    {
      g_value_init (&value, gpu_table_get_pspec (record->table, bound->row)->value_type);
      gpu_held_cell_to_value (&held, &value);
      gpu_convert (&value, to);
    }
  return TRUE;
}

/* The property's value in @from can't tell missing from zero, so this reads the record. */
static gboolean
transform (GBinding *binding, const GValue *from, GValue *to, gpointer data)
{
  const Bound *bound = data;
  g_autoptr (GObject) source = g_binding_dup_source (binding);

  if (source == NULL)
    return FALSE;

  if (!read_for_target (bound, GPU_ATTRIBUTES (source), to))
    g_value_copy (&bound->fallback, to);
  return TRUE;
}

static GParamSpec *
find_writable_property (GObject *target, const char *name, GError **error)
{
  g_autofree char *dashed = gpu_name_to_dashed (name);
  GObjectClass *class = G_OBJECT_GET_CLASS (target);
  GParamSpec *pspec = g_object_class_find_property (class, name);

  if (pspec == NULL)
    pspec = g_object_class_find_property (class, dashed);

  if (pspec == NULL)
    set_argument_error (error, "%s has no property “%s”", G_OBJECT_TYPE_NAME (target), name);
  else if (!(pspec->flags & G_PARAM_WRITABLE) || (pspec->flags & G_PARAM_CONSTRUCT_ONLY))
    set_argument_error (error, "%s:%s can't be set", G_OBJECT_TYPE_NAME (target), pspec->name);
  else
    return pspec;
  return NULL;
}

static gboolean
check_types (const GParamSpec *from, const GParamSpec *to, gboolean formats, GError **error)
{
  GType from_type = formats ? G_TYPE_STRING : from->value_type;

  if (to->value_type == G_TYPE_STRING || gpu_can_convert (from_type, to->value_type))
    return TRUE;

  set_argument_error (error, "“%s” gives a %s, and %s:%s takes a %s", from->name,
                      g_type_name (from_type), g_type_name (to->owner_type), to->name,
                      g_type_name (to->value_type));
  return FALSE;
}

/* Some bindings wrap their null in a value. */
static gboolean
is_null (const GValue *value)
{
  return value == NULL || (G_VALUE_HOLDS_POINTER (value) && g_value_get_pointer (value) == NULL);
}

static gboolean
make_fallback (const GValue *given, GParamSpec *pspec, GValue *fallback, GError **error)
{
  g_autofree char *spelled = NULL;

  g_value_init (fallback, pspec->value_type);
  if (is_null (given))
    {
      g_param_value_set_default (pspec, fallback);
      return TRUE;
    }

  if (gpu_can_convert (G_VALUE_TYPE (given), pspec->value_type) && gpu_convert (given, fallback)
      && !g_param_value_validate (pspec, fallback))
    return TRUE;

  spelled = g_strdup_value_contents (given);
  set_argument_error (error, "%s:%s can't take the fallback %s", g_type_name (pspec->owner_type),
                      pspec->name, spelled);
  return FALSE;
}

static GBinding *
bind_attribute (GpuAttributes *self, const char *name, GObject *target, const char *property,
                const GValue *fallback, gboolean formats, GError **error)
{
  g_autoptr (Bound) bound = g_new0 (Bound, 1);
  GParamSpec *from, *to;
  int row;

  g_return_val_if_fail (gpu_attributes_has_record (self), NULL);
  g_return_val_if_fail (G_IS_OBJECT (target), NULL);
  g_return_val_if_fail (name != NULL && property != NULL, NULL);

  row = gpu_attributes_find_row (self, name, error);
  if (row < 0)
    return NULL;

  from = gpu_table_get_pspec (gpu_record_of (self)->table, row);
  to = find_writable_property (target, property, error);
  if (to == NULL || !check_types (from, to, formats, error)
      || !make_fallback (fallback, to, &bound->fallback, error))
    return NULL;

  bound->row = row;
  bound->formats = formats;
  return g_object_bind_property_full (self, from->name, target, to->name, G_BINDING_SYNC_CREATE,
                                      transform, NULL, g_steal_pointer (&bound), bound_free);
}

/**
 * gpu_attributes_bind:
 * @self: an object with attributes
 * @name: an attribute's name
 * @target: (type GObject.Object): the object that is to follow the attribute
 * @property: the name of a writable property of @target
 * @fallback: (nullable): the value to use while the attribute is missing, or `NULL` for the
 *   property's default
 * @error: return location for an error
 *
 * Sets the target's property to the attribute's value, now and whenever that changes.
 *
 * Numbers, booleans, enumerations and flags convert to each other, and a number is held to the
 * property's range. A string property gets a string as it is, and any other value as
 * [method@Gpu.Attributes.query_text] spells it.
 *
 * The binding keeps neither object alive. It ends when either is finalized, or at
 * `g_binding_unbind()`, and the target then keeps its last value. The property is set in the thread
 * that changes the attribute.
 *
 * An unknown attribute is `GPU_ERROR_UNKNOWN_ATTRIBUTE`. A property that is not there, or can't
 * take the attribute or the fallback, is `G_IO_ERROR_INVALID_ARGUMENT`.
 *
 * Returns: (transfer none): the binding
 *
 * Since: 0.2
 */
GBinding *
gpu_attributes_bind (GpuAttributes *self, const char *name, gpointer target, const char *property,
                     const GValue *fallback, GError **error)
{
  return bind_attribute (self, name, target, property, fallback, FALSE, error);
}

/**
 * gpu_attributes_bind_format:
 * @self: an object with attributes
 * @name: an attribute's name
 * @target: (type GObject.Object): the object that is to follow the attribute
 * @property: the name of a writable string property of @target
 * @fallback: (nullable): the text to use while the attribute is missing, or `NULL` for the
 *   property's default
 * @error: return location for an error
 *
 * Like [method@Gpu.Attributes.bind], with the text of [method@Gpu.Attributes.format_label], such as
 * “412.5 W” or “Thermal Slowdown”. The text is not markup.
 *
 * Returns: (transfer none): the binding
 *
 * Since: 0.2
 */
GBinding *
gpu_attributes_bind_format (GpuAttributes *self, const char *name, gpointer target,
                            const char *property, const char *fallback, GError **error)
{
  g_auto (GValue) text = G_VALUE_INIT;

  g_value_set_string (g_value_init (&text, G_TYPE_STRING), fallback);
  return bind_attribute (self, name, target, property, fallback != NULL ? &text : NULL, TRUE,
                         error);
}
