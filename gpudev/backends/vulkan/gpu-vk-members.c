/* Has the driver fill the table's structures, and turns their members into cells. */

#include "gpu-vk-reader-private.h"

#include <string.h>

#include "gpu-vk-structures-private.h"
#include "util/gpu-text-private.h"

/* Vulkan has about 30 image layouts. A list that fills this room may have been cut. */
constexpr int LAYOUT_ROOM = 256;

/* The lists that members point at, and one of each structure, named as its type is. */
#define DECLARE(type, number, needs) type type;
typedef struct
{
  uint32_t source_layouts[LAYOUT_ROOM];
  uint32_t destination_layouts[LAYOUT_ROOM];
  GPU_VK_DEVICE_STRUCTURES (DECLARE)
} Answers;

/* Those of Vulkan 1.0 have no number and no needs, and are not put in a chain. */
typedef struct
{
  const char *name;
  guint number;
  const char *needs;
  gsize offset;
} Structure;

typedef struct
{
  guint row;
  gsize structure_offset;
  gsize offset;
  gsize size;
} Member;

#define STRUCTURE(type, number, needs) { #type, number, needs, offsetof (Answers, type) },
static const Structure structures[] = { GPU_VK_DEVICE_STRUCTURES (STRUCTURE) };

#define MEMBER(row, type, member)                                   \
  { row, offsetof (Answers, type), offsetof (Answers, type.member), \
    sizeof ((type *) NULL)->member },
static const Member members[] = { GPU_VK_DEVICE_MEMBERS (MEMBER) };

static void
ask_for_vulkan_1_0 (const GpuVkReader *self, Answers *answers)
{
  answers->VkPhysicalDeviceProperties = self->properties;
  answers->VkPhysicalDeviceLimits = self->properties.limits;
  answers->VkPhysicalDeviceSparseProperties = self->properties.sparseProperties;
  self->api->GetFeatures (self->handle, &answers->VkPhysicalDeviceFeatures);
}

/* A driver may be given only the structures that it knows. The others keep an sType of 0. */
static void
ask_for_chains (const GpuVkReader *self, Answers *answers)
{
  VkPhysicalDeviceProperties2 properties = { VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2 };
  VkPhysicalDeviceFeatures2 features = { VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2 };

  answers->GpuVkPhysicalDeviceHostImageCopyProperties =
      (GpuVkPhysicalDeviceHostImageCopyProperties){
        .copySrcLayoutCount = LAYOUT_ROOM,
        .pCopySrcLayouts = answers->source_layouts,
        .copyDstLayoutCount = LAYOUT_ROOM,
        .pCopyDstLayouts = answers->destination_layouts,
      };

  for (guint i = 0; i < G_N_ELEMENTS (structures); i++)
    {
      const Structure *structure = &structures[i];
      VkBaseOutStructure *next = G_STRUCT_MEMBER_P (answers, structure->offset);
      void **chain =
          strstr (structure->name, "Features") != NULL ? &features.pNext : &properties.pNext;

      if (structure->needs == NULL || !gpu_vk_reader_may_ask (self, structure->needs))
        continue;

      next->sType = structure->number;
      next->pNext = *chain;
      *chain = next;
    }

  if (properties.pNext != NULL)
    self->api->GetProperties2 (self->handle, &properties);
  if (features.pNext != NULL)
    self->api->GetFeatures2 (self->handle, &features);
}

static gboolean
was_asked (const Answers *answers, const Member *member)
{
  return gpu_vk_device_table.rows[member->row].needs == NULL
         || G_STRUCT_MEMBER (VkStructureType, answers, member->structure_offset) != 0;
}

static GVariant *
decode_uints (const guint32 *numbers, gsize count)
{
  GVariantBuilder builder = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("at"));

  for (gsize i = 0; i < count; i++)
    g_variant_builder_add (&builder, "t", (guint64) numbers[i]);
  return g_variant_builder_end (&builder);
}

static GVariant *
decode_floats (const float *numbers, gsize count)
{
  GVariantBuilder builder = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("ad"));

  /* Adding 0 turns -0 into 0, as a record wants. */
  for (gsize i = 0; i < count; i++)
    g_variant_builder_add (&builder, "d", numbers[i] + 0.0);
  return g_variant_builder_end (&builder);
}

static char *
decode_luid (const guint8 *bytes)
{
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < VK_LUID_SIZE; i++)
    g_string_append_printf (text, "%02x", bytes[i]);
  return g_string_free (text, FALSE);
}

static char *
decode_four_parts (const VkConformanceVersion *version)
{
  return g_strdup_printf ("%u.%u.%u.%u", version->major, version->minor, version->subminor,
                          version->patch);
}

/* The member before the list counts it, and is read already. */
static void
decode_layouts (GpuRecord *record, guint row, const uint32_t *layouts)
{
  guint64 count = gpu_record_get_uint (record, row - 1);

  if (layouts != NULL && count < LAYOUT_ROOM)
    gpu_record_take (record, row, decode_uints (layouts, count));
  else
    gpu_record_set_missing (record, row - 1, GPU_CELL_MALFORMED, 0);
}

static void
decode (GpuRecord *record, guint row, gconstpointer value, gsize size)
{
  switch (record->table->rows[row].answer)
    {
    case GPU_ANSWER_UUID:
      /* All zeros are no UUID, and no fault either. */
      gpu_record_take (record, row, gpu_text_from_uuid (value));
      return;
    case GPU_ANSWER_LAYOUTS:
      decode_layouts (record, row, *(const uint32_t *const *) value);
      break;
    case GPU_ANSWER_LUID:
      gpu_record_take (record, row, decode_luid (value));
      break;
    case GPU_ANSWER_STRING:
      gpu_record_take (record, row, gpu_vk_dup_text (value, size));
      break;
    case GPU_ANSWER_FOUR_PARTS:
      gpu_record_take (record, row, decode_four_parts (value));
      break;
    case GPU_ANSWER_UINTS:
      gpu_record_take (record, row, decode_uints (value, size / sizeof (guint32)));
      break;
    case GPU_ANSWER_FLOATS:
      gpu_record_take (record, row, decode_floats (value, size / sizeof (float)));
      break;
    case GPU_ANSWER_FLOAT:
      gpu_record_set_double (record, row, *(const float *) value);
      break;
    case GPU_ANSWER_INT:
      gpu_record_set_int (record, row, *(const gint32 *) value);
      break;
    case GPU_ANSWER_NODE_NUMBER:
      if (*(const guint64 *) value <= G_MAXUINT32)
        gpu_record_set_uint (record, row, *(const guint64 *) value);
      break;
    default:
      gpu_record_set_uint (record, row,
                           size == sizeof (guint64) ? *(const guint64 *) value
                                                    : *(const guint32 *) value);
      break;
    }

  if (!gpu_record_has (record, row))
    gpu_record_set_missing (record, row, GPU_CELL_MALFORMED, 0);
}

static void
drop_meaningless_members (GpuRecord *record)
{
  static const struct
  {
    guint row, only_with;
  } conditions[] = {
    { ROW (DEVICE_LUID), ROW (DEVICE_LUID_VALID) },
    { ROW (DEVICE_NODE_MASK), ROW (DEVICE_LUID_VALID) },
    { ROW (PRIMARY_MAJOR), ROW (HAS_PRIMARY) },
    { ROW (PRIMARY_MINOR), ROW (HAS_PRIMARY) },
    { ROW (RENDER_MAJOR), ROW (HAS_RENDER) },
    { ROW (RENDER_MINOR), ROW (HAS_RENDER) },

    /* No driver has the number 0. */
    { ROW (DRIVER_ID), ROW (DRIVER_ID) },
  };

  for (guint i = 0; i < G_N_ELEMENTS (conditions); i++)
    if (gpu_record_get_uint (record, conditions[i].only_with) == 0)
      gpu_record_set_missing (record, conditions[i].row, GPU_CELL_MISSING, 0);
}

void
gpu_vk_read_members (const GpuVkReader *self)
{
  g_autofree Answers *answers = g_new0 (Answers, 1);

  ask_for_vulkan_1_0 (self, answers);
  ask_for_chains (self, answers);

  for (guint i = 0; i < G_N_ELEMENTS (members); i++)
    if (was_asked (answers, &members[i]))
      decode (self->record, members[i].row, G_STRUCT_MEMBER_P (answers, members[i].offset),
              members[i].size);
  drop_meaningless_members (self->record);
}
