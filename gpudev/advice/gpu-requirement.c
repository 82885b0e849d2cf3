#include "gpu-requirement-private.h"

#include <string.h>

#include "attributes/gpu-attribute-info-private.h"
#include "devices/gpu-key-private.h"
#include "util/gpu-units-private.h"
#include "record/gpu-format-private.h"
#include "util/gpu-text-private.h"

#define OPERATOR_CHARACTERS "<>=!"

/* How a value stands to the one that is asked for. */
typedef enum
{
  LESS = 1 << 0,
  EQUAL = 1 << 1,
  GREATER = 1 << 2,
  DIFFERENT = 1 << 3, /* and neither less nor greater */
} Order;

static const struct
{
  const char *text;
  guint accepts;
} operators[] = {
  { "=", EQUAL },
  { "==", EQUAL },
  { "!=", LESS | GREATER | DIFFERENT },
  { "<", LESS },
  { "<=", LESS | EQUAL },
  { ">", GREATER },
  { ">=", GREATER | EQUAL },
};

struct _GpuRequirement
{
  char *text; /* as it was given, made safe to print */
  char *name;
  const GpuRow *row; /* of the same type as any other that has the name */
  guint accepts;     /* a set of Order */
  char *value;
  double number; /* the value of a number, a boolean, or a member of an enumeration or of flags */
};

/* Versions */

static gboolean
is_version (const char *text)
{
  return g_regex_match_simple ("^[0-9]+(\\.[0-9]+)*$", text, G_REGEX_DOLLAR_ENDONLY, 0);
}

/* Past its end, a version goes on with zeros. */
static guint64
take_part (const char **version)
{
  char *end;
  guint64 part = g_ascii_strtoull (*version, &end, 10);

  *version = *end == '.' ? end + 1 : end;
  return part;
}

static Order
compare_texts (const char *has, const char *wanted)
{
  if (!is_version (has) || !is_version (wanted))
    return g_str_equal (has, wanted) ? EQUAL : DIFFERENT;

  while (*has != '\0' || *wanted != '\0')
    {
      guint64 a = take_part (&has), b = take_part (&wanted);

      if (a != b)
        return a < b ? LESS : GREATER;
    }
  return EQUAL;
}

/* Parsing. Each step returns NULL, or else what is wrong. */

static char *
parse_name (GpuRequirement *self, GpuApi api)
{
  g_autoptr (GError) error = NULL;

  self->row = gpu_attribute_info_find_row (api, self->name, &error);
  return self->row != NULL ? NULL : g_strdup (error->message);
}

static char *
parse_operator (GpuRequirement *self, const char *text)
{
  for (guint i = 0; i < G_N_ELEMENTS (operators); i++)
    if (g_str_equal (operators[i].text, text))
      {
        self->accepts = operators[i].accepts;
        return NULL;
      }
  return g_strdup_printf ("“%s” is not one of =, !=, <, <=, > and >=", text);
}

static char *
parse_member (GpuRequirement *self, const GFlagsValue *members)
{
  GpuNearest nearest = { self->value };

  for (const GFlagsValue *member = members; member->value_nick != NULL; member++)
    if (g_str_equal (member->value_nick, self->value))
      {
        self->number = member->value;
        return NULL;
      }

  for (; members->value_nick != NULL; members++)
    gpu_nearest_offer (&nearest, members->value_nick, NULL);
  return gpu_nearest_finish (&nearest, "value");
}

static gboolean
is_key (const GpuRow *row)
{
  return gpu_text_has_word ("id uuid pci-address", row->name);
}

/* With !=, a key that can name nothing would quietly exclude nothing. */
static char *
parse_key (GpuRequirement *self)
{
  g_auto (GpuKey) key = gpu_key_parse (self->value);

  if (g_str_equal (self->row->name, "uuid") && !g_uuid_string_is_valid (key.uuid))
    return g_strdup_printf ("“%s” is not a whole UUID", self->value);
  if (g_str_equal (self->row->name, "pci-address") && key.address == NULL)
    return g_strdup_printf ("“%s” is not a PCI address", self->value);
  if (key.apis == 0 && key.address == NULL)
    return g_strdup_printf ("“%s” is not an id", self->value);
  return NULL;
}

static char *
parse_value (GpuRequirement *self)
{
  static const GFlagsValue booleans[] = { { TRUE, NULL, "true" }, { FALSE, NULL, "false" }, { 0 } };
  const GpuRow *row = self->row;
  gboolean orders = self->accepts != EQUAL && (self->accepts & DIFFERENT) == 0;

  if (is_key (row) && !orders)
    return parse_key (self);
  if (row->kind == GPU_KIND_STRING || row->type == GPU_VALUE_VERSION)
    return orders && !is_version (self->value)
               ? g_strdup_printf ("“%s” is not a version, so only = and != apply", self->value)
               : NULL;

  switch (row->kind)
    {
    case GPU_KIND_INT:
    case GPU_KIND_UINT:
    case GPU_KIND_UINT64:
    case GPU_KIND_DOUBLE:
      return gpu_units_parse (self->value, row->unit, &self->number);
    case GPU_KIND_VARIANT:
    case GPU_KIND_OBJECT:
      return g_strdup_printf ("“%s” can't be compared", row->name);
    default:
      if (orders)
        return g_strdup_printf ("“%s” has no order, so only = and != apply", row->name);
      if (row->kind == GPU_KIND_STRV)
        return NULL;
      return parse_member (self, row->kind == GPU_KIND_BOOLEAN ? booleans : row->values);
    }
}

static char *
parse (GpuRequirement *self, const char *text, GpuApi api)
{
  gsize name_length = strcspn (text, OPERATOR_CHARACTERS);
  gsize sign_length = strspn (text + name_length, OPERATOR_CHARACTERS);
  g_autofree char *sign = g_strndup (text + name_length, sign_length);

  self->name = g_strstrip (g_strndup (text, name_length));
  self->value = g_strstrip (g_strdup (text + name_length + sign_length));
  if (*self->name == '\0' || *self->value == '\0')
    return g_strdup ("write NAME OP VALUE, such as 'memory-free>=40GiB', with quotes in a shell");
  return parse_name (self, api) ?: parse_operator (self, sign) ?: parse_value (self);
}

GpuRequirement *
gpu_requirement_parse (const char *text, GpuApi api, GError **error)
{
  g_autoptr (GpuRequirement) self = g_new0 (GpuRequirement, 1);
  g_autofree char *valid = g_utf8_make_valid (text, -1);
  g_autofree char *mistake = parse (self, valid, api);
  g_autofree char *escaped = NULL;

  self->text = gpu_text_escape (valid);
  if (mistake == NULL)
    return g_steal_pointer (&self);

  escaped = gpu_text_escape (mistake);
  escaped[0] = g_ascii_tolower (escaped[0]);
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT, "In the requirement “%s”, %s",
               self->text, escaped);
  return NULL;
}

void
gpu_requirement_free (GpuRequirement *self)
{
  g_free (self->text);
  g_free (self->name);
  g_free (self->value);
  g_free (self);
}

const char *
gpu_requirement_get_name (const GpuRequirement *self)
{
  return self->name;
}

/* Checking */

static Order
compare_numbers (double has, double wanted)
{
  return has < wanted ? LESS : has > wanted ? GREATER : EQUAL;
}

static Order
compare (const GpuRequirement *self, const GpuRow *row, GpuValue value)
{
  if (row->type == GPU_VALUE_VERSION)
    {
      g_autofree char *version = gpu_format_value (row, value, GPU_STYLE_BARE);

      return compare_texts (version, self->value);
    }

  switch (row->kind)
    {
    case GPU_KIND_STRING:
      return compare_texts (value.p, self->value);
    case GPU_KIND_STRV:
      return g_strv_contains (value.p, self->value) ? EQUAL : DIFFERENT;
    case GPU_KIND_FLAGS:
      return (value.u & (guint64) self->number) != 0 ? EQUAL : DIFFERENT;
    case GPU_KIND_DOUBLE:
      return compare_numbers (value.d, self->number);
    case GPU_KIND_INT:
      return compare_numbers ((double) value.i, self->number);
    default:
      return compare_numbers ((double) value.u, self->number);
    }
}

/* A card's key also names the MIG instances on it. */
static Order
compare_key (const char *text, GpuRegistry *registry, GpuDevice *device)
{
  g_auto (GpuKey) key = gpu_key_parse (text);
  g_autoptr (GPtrArray) named = gpu_registry_list_named (registry, &key);
  GpuCard *card = gpu_device_get_card (device);
  g_autofree char *uuid =
      card != NULL ? gpu_attributes_query_text (GPU_ATTRIBUTES (card), "uuid", NULL) : NULL;

  if (key.address != NULL)
    return g_strcmp0 (gpu_device_get_pci_address (device), key.address) == 0 ? EQUAL : DIFFERENT;
  if (uuid != NULL && g_ascii_strcasecmp (uuid, key.uuid) == 0)
    return EQUAL;
  return g_ptr_array_find (named, device, NULL) ? EQUAL : DIFFERENT;
}

gboolean
gpu_requirement_is_passing (const GpuRequirement *self, GpuLookup *lookup)
{
  return GPU_IS_MONITOR (gpu_lookup_find (lookup, self->name, NULL))
         && !g_str_equal (self->row->name, "memory-total");
}

char *
gpu_requirement_check (const GpuRequirement *self, GpuRegistry *registry, GpuLookup *lookup)
{
  g_autoptr (GError) error = NULL;
  GpuAttributes *owner = gpu_lookup_find (lookup, self->name, &error);
  g_auto (GpuHeldCell) held = {};
  g_autofree char *value = NULL;
  Order order;

  if (owner == NULL || !gpu_attributes_hold_value (owner, self->name, &held, &error))
    return g_strdup_printf ("it does not meet “%s”, since %s", self->text, error->message);

  order = is_key (held.row) ? compare_key (self->value, registry, gpu_lookup_get_device (lookup))
                            : compare (self, held.row, held.cell.value);
  if ((order & self->accepts) != 0)
    return NULL;

  value = gpu_format_value (held.row, held.cell.value, GPU_STYLE_READABLE);
  return g_strdup_printf ("%s is %s, which does not meet “%s”", held.row->name, value, self->text);
}
