/* Reads what a device has several of: extensions, heaps, queue families and matrix products. */

#include "gpu-vk-reader-private.h"

#include <stdlib.h>
#include <string.h>

#include "util/gpu-text-private.h"

/* A driver that counts more of anything is not believed. */
constexpr int MAX_ITEMS = 4096;

gboolean
gpu_vk_reader_may_ask (const GpuVkReader *self, const char *needs)
{
  /* Whatever Vulkan 1.0 lacks is asked through the functions of 1.1. */
  return self->api->GetProperties2 != NULL && self->properties.apiVersion >= VK_API_VERSION_1_1
         && gpu_backend_meets_needs (self->record, GPU_DEVICE_ROW_API_VERSION, ROW (EXTENSIONS),
                                     needs);
}

char *
gpu_vk_dup_text (const char *bytes, gsize size)
{
  if (memchr (bytes, '\0', size) == NULL || !g_utf8_validate (bytes, -1, NULL))
    return NULL;
  return gpu_text_from_bytes (bytes, size);
}

static gboolean
may_ask_for (const GpuVkReader *self, guint row)
{
  return gpu_vk_reader_may_ask (self, self->record->table->rows[row].needs);
}

/* Returns whether a call that lists things has worked. If not, the row says why it is missing. */
static gboolean
check_listing (const GpuVkReader *self, guint row, VkResult code, uint32_t count, uint32_t room)
{
  if (code != VK_SUCCESS)
    gpu_record_set_missing (self->record, row, GPU_CELL_REFUSED, code);
  else if (count > room)
    gpu_record_set_missing (self->record, row, GPU_CELL_MALFORMED, 0);
  return code == VK_SUCCESS && count <= room;
}

static GVariantBuilder *
start_array (const GpuVkReader *self, guint row)
{
  return g_variant_builder_new (G_VARIANT_TYPE (self->record->table->rows[row].signature));
}

static int
compare_extensions (gconstpointer a, gconstpointer b)
{
  return strncmp (((const VkExtensionProperties *) a)->extensionName,
                  ((const VkExtensionProperties *) b)->extensionName, VK_MAX_EXTENSION_NAME_SIZE);
}

void
gpu_vk_read_extensions (const GpuVkReader *self)
{
  g_autoptr (GVariantBuilder) revisions = start_array (self, ROW (EXTENSION_REVISIONS));
  g_autoptr (GStrvBuilder) names = g_strv_builder_new ();
  g_autofree VkExtensionProperties *found = NULL;
  uint32_t room = 0, count;
  VkResult code = self->api->EnumerateExtensions (self->handle, NULL, &room, NULL);

  if (!check_listing (self, ROW (EXTENSIONS), code, room, MAX_ITEMS))
    return;

  found = g_new0 (VkExtensionProperties, room + 1);
  count = room;
  code = self->api->EnumerateExtensions (self->handle, NULL, &count, found);
  if (!check_listing (self, ROW (EXTENSIONS), code, count, room))
    return;

  qsort (found, count, sizeof *found, compare_extensions);
  for (uint32_t i = 0; i < count; i++)
    {
      g_autofree char *name = gpu_vk_dup_text (found[i].extensionName, VK_MAX_EXTENSION_NAME_SIZE);

      if (name == NULL || *name == '\0')
        continue;
      g_strv_builder_add (names, name);
      g_variant_builder_add (revisions, "(su)", name, found[i].specVersion);
    }
  gpu_record_take (self->record, ROW (EXTENSIONS), g_strv_builder_end (names));
  gpu_record_take (self->record, ROW (EXTENSION_REVISIONS), g_variant_builder_end (revisions));
}

static GVariant *
list_sizes (const VkDeviceSize *sizes, gsize count)
{
  return g_variant_new_fixed_array (G_VARIANT_TYPE_UINT64, sizes, count, sizeof *sizes);
}

static void
read_budget (const GpuVkReader *self, uint32_t n_heaps)
{
  VkPhysicalDeviceMemoryBudgetPropertiesEXT budget = {
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT
  };
  VkPhysicalDeviceMemoryProperties2 memory = {
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2, &budget
  };

  self->api->GetMemoryProperties2 (self->handle, &memory);
  gpu_record_take (self->record, ROW (HEAP_BUDGET), list_sizes (budget.heapBudget, n_heaps));
  gpu_record_take (self->record, ROW (HEAP_USAGE), list_sizes (budget.heapUsage, n_heaps));
}

void
gpu_vk_read_memory (const GpuVkReader *self)
{
  g_autoptr (GVariantBuilder) heaps = start_array (self, ROW (MEMORY_HEAPS));
  g_autoptr (GVariantBuilder) types = start_array (self, ROW (MEMORY_TYPES));
  VkPhysicalDeviceMemoryProperties memory = {};

  self->api->GetMemoryProperties (self->handle, &memory);

  if (check_listing (self, ROW (MEMORY_TYPES), VK_SUCCESS, memory.memoryTypeCount,
                     VK_MAX_MEMORY_TYPES))
    {
      for (uint32_t i = 0; i < memory.memoryTypeCount; i++)
        g_variant_builder_add (types, "(tu)", (guint64) memory.memoryTypes[i].propertyFlags,
                               memory.memoryTypes[i].heapIndex);
      gpu_record_take (self->record, ROW (MEMORY_TYPES), g_variant_builder_end (types));
    }

  if (check_listing (self, ROW (MEMORY_HEAPS), VK_SUCCESS, memory.memoryHeapCount,
                     VK_MAX_MEMORY_HEAPS))
    {
      for (uint32_t i = 0; i < memory.memoryHeapCount; i++)
        g_variant_builder_add (heaps, "(tu)", memory.memoryHeaps[i].size,
                               memory.memoryHeaps[i].flags);
      gpu_record_take (self->record, ROW (MEMORY_HEAPS), g_variant_builder_end (heaps));

      if (may_ask_for (self, ROW (HEAP_BUDGET)))
        read_budget (self, memory.memoryHeapCount);
    }
}

static void
read_codecs (const GpuVkReader *self, uint32_t room)
{
  g_autoptr (GVariantBuilder) codecs = start_array (self, ROW (QUEUE_VIDEO_CODEC_OPERATIONS));
  g_autofree VkQueueFamilyProperties2 *families = g_new0 (VkQueueFamilyProperties2, room + 1);
  g_autofree GpuVkQueueFamilyVideoPropertiesKHR *video =
      g_new0 (GpuVkQueueFamilyVideoPropertiesKHR, room + 1);
  uint32_t count = room;
  guint all = 0;

  for (uint32_t i = 0; i < room; i++)
    {
      video[i].sType = GPU_VK_TYPE_VIDEO_QUEUE;
      families[i].sType = VK_STRUCTURE_TYPE_QUEUE_FAMILY_PROPERTIES_2;
      families[i].pNext = &video[i];
    }

  self->api->GetQueueFamilies2 (self->handle, &count, families);
  if (!check_listing (self, ROW (VIDEO_CODEC_OPERATIONS), VK_SUCCESS, count, room))
    return;

  for (uint32_t i = 0; i < count; i++)
    {
      g_variant_builder_add (codecs, "t", (guint64) video[i].videoCodecOperations);
      all |= video[i].videoCodecOperations;
    }
  gpu_record_take (self->record, ROW (QUEUE_VIDEO_CODEC_OPERATIONS),
                   g_variant_builder_end (codecs));
  gpu_record_set_uint (self->record, ROW (VIDEO_CODEC_OPERATIONS), all);
}

void
gpu_vk_read_queues (const GpuVkReader *self)
{
  g_autoptr (GVariantBuilder) families = start_array (self, ROW (QUEUE_FAMILIES));
  g_autofree VkQueueFamilyProperties *found = NULL;
  uint32_t room = 0, count;
  guint all = 0;

  self->api->GetQueueFamilies (self->handle, &room, NULL);
  if (!check_listing (self, ROW (QUEUE_FAMILIES), VK_SUCCESS, room, MAX_ITEMS))
    return;

  found = g_new0 (VkQueueFamilyProperties, room + 1);
  count = room;
  self->api->GetQueueFamilies (self->handle, &count, found);
  if (!check_listing (self, ROW (QUEUE_FAMILIES), VK_SUCCESS, count, room))
    return;

  for (uint32_t i = 0; i < count; i++)
    {
      VkExtent3D step = found[i].minImageTransferGranularity;

      g_variant_builder_add (families, "(tuuuuu)", (guint64) found[i].queueFlags,
                             found[i].queueCount, found[i].timestampValidBits, step.width,
                             step.height, step.depth);
      all |= found[i].queueFlags;
    }
  gpu_record_take (self->record, ROW (QUEUE_FAMILIES), g_variant_builder_end (families));
  gpu_record_set_uint (self->record, ROW (QUEUE_FLAGS), all);

  if (may_ask_for (self, ROW (VIDEO_CODEC_OPERATIONS)))
    read_codecs (self, count);
}

typedef struct
{
  guint number;
  const char *name;
} Name;

/* The members of VkComponentTypeKHR and of VkScopeKHR. */
static const Name component_types[] = {
  { 0, "float16" },
  { 1, "float32" },
  { 2, "float64" },
  { 3, "sint8" },
  { 4, "sint16" },
  { 5, "sint32" },
  { 6, "sint64" },
  { 7, "uint8" },
  { 8, "uint16" },
  { 9, "uint32" },
  { 10, "uint64" },
  { 1000141000, "bfloat16" },
  { 1000491000, "sint8-packed" },
  { 1000491001, "uint8-packed" },
  { 1000491002, "float8-e4m3" },
  { 1000491003, "float8-e5m2" },
  { 0, NULL },
};
static const Name scopes[] = {
  { 1, "device" }, { 2, "workgroup" }, { 3, "subgroup" }, { 5, "queue-family" }, { 0, NULL },
};

/* A member that has no name here stands as its number. */
static GVariant *
spell (const Name *names, guint number)
{
  for (; names->name != NULL; names++)
    if (names->number == number)
      return g_variant_new_string (names->name);
  return g_variant_new_printf ("%u", number);
}

#define TYPE(number) spell (component_types, number)

static GVariant *
decode_matrix (gconstpointer answer)
{
  const GpuVkCooperativeMatrixPropertiesKHR *item = answer;

  return g_variant_new ("(uuu@s@s@s@sb@s)", item->MSize, item->NSize, item->KSize,
                        TYPE (item->AType), TYPE (item->BType), TYPE (item->CType),
                        TYPE (item->ResultType), item->saturatingAccumulation != VK_FALSE,
                        spell (scopes, item->scope));
}

static GVariant *
decode_flexible_matrix (gconstpointer answer)
{
  const GpuVkCooperativeMatrixFlexibleDimensionsPropertiesNV *item = answer;

  return g_variant_new ("(uuu@s@s@s@sb@su)", item->MGranularity, item->NGranularity,
                        item->KGranularity, TYPE (item->AType), TYPE (item->BType),
                        TYPE (item->CType), TYPE (item->ResultType),
                        item->saturatingAccumulation != VK_FALSE, spell (scopes, item->scope),
                        item->workgroupInvocations);
}

static GVariant *
decode_vector (gconstpointer answer)
{
  const GpuVkCooperativeVectorPropertiesNV *item = answer;

  return g_variant_new ("(@s@s@s@s@sb)", TYPE (item->inputType), TYPE (item->inputInterpretation),
                        TYPE (item->matrixInterpretation), TYPE (item->biasInterpretation),
                        TYPE (item->resultType), item->transpose != VK_FALSE);
}

static void
read_products (const GpuVkReader *self, guint row, GpuVkListProducts list, VkStructureType type,
               gsize size, GVariant *(*decode) (gconstpointer item))
{
  g_autoptr (GVariantBuilder) products = start_array (self, row);
  g_autofree gpointer found = NULL;
  uint32_t room = 0, count;
  VkResult code;

  if (list == NULL || !may_ask_for (self, row))
    return;

  code = list (self->handle, &room, NULL);
  if (!check_listing (self, row, code, room, MAX_ITEMS))
    return;

  found = g_malloc0_n (room + 1, size);
  for (uint32_t i = 0; i < room; i++)
    G_STRUCT_MEMBER (VkStructureType, found, i * size) = type;
  count = room;
  code = list (self->handle, &count, found);
  if (!check_listing (self, row, code, count, room))
    return;

  for (uint32_t i = 0; i < count; i++)
    g_variant_builder_add_value (products, decode (G_STRUCT_MEMBER_P (found, i * size)));
  gpu_record_take (self->record, row, g_variant_builder_end (products));
}

void
gpu_vk_read_matrices (const GpuVkReader *self)
{
  read_products (self, ROW (COOPERATIVE_MATRICES), self->api->GetMatrices, GPU_VK_TYPE_MATRIX,
                 sizeof (GpuVkCooperativeMatrixPropertiesKHR), decode_matrix);
  read_products (self, ROW (FLEXIBLE_COOPERATIVE_MATRICES), self->api->GetFlexibleMatrices,
                 GPU_VK_TYPE_FLEXIBLE_MATRIX,
                 sizeof (GpuVkCooperativeMatrixFlexibleDimensionsPropertiesNV),
                 decode_flexible_matrix);
  read_products (self, ROW (COOPERATIVE_VECTORS), self->api->GetVectors, GPU_VK_TYPE_VECTOR,
                 sizeof (GpuVkCooperativeVectorPropertiesNV), decode_vector);
}
