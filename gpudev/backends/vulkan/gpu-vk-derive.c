/* Fills GpuDevice's rows from Vulkan's own. */

#include "gpu-vk-reader-private.h"

#include <string.h>

#include "util/gpu-sysfs-private.h"
#include "util/gpu-text-private.h"

/* Vulkan gives the maker's number alone. */
static const char *
name_vendor (guint vendor_id)
{
  static const struct
  {
    guint id;
    const char *name;
  } vendors[] = {
    { 0x1002, "Advanced Micro Devices, Inc." },
    { 0x1010, "Imagination Technologies" },
    { 0x106b, "Apple" },
    { GPU_VENDOR_NVIDIA, GPU_VENDOR_NVIDIA_NAME },
    { 0x13b5, "Arm" },
    { 0x1414, "Microsoft" },
    { 0x144d, "Samsung" },
    { 0x14e4, "Broadcom" },
    { 0x1ae0, "Google" },
    { 0x5143, "Qualcomm" },
    { 0x8086, "Intel Corporation" },
    { VK_VENDOR_ID_VIV, "Vivante" },
    { VK_VENDOR_ID_VSI, "VeriSilicon" },
    { VK_VENDOR_ID_MESA, "Mesa" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (vendors); i++)
    if (vendors[i].id == vendor_id)
      return vendors[i].name;
  return NULL;
}

/* NVIDIA packs 10, 8, 8 and 6 bits, which can't hold 470.256.02. Its note has the version as
 * nvidia-smi and CUDA spell it. */
static char *
spell_nvidia_version (guint32 version, const char *note)
{
  guint major, minor, patch = (version >> 6) & 0xff;

  if (gpu_text_parse_version (note, &major, &minor) && note[strspn (note, "0123456789.")] == '\0')
    return g_strdup (note);

  major = version >> 22;
  minor = (version >> 14) & 0xff;
  return patch != 0 ? g_strdup_printf ("%u.%02u.%02u", major, minor, patch)
                    : g_strdup_printf ("%u.%02u", major, minor);
}

/* The packing is the driver's, and not the hardware's: Mesa's NVK uses the usual one. */
static char *
spell_driver_version (const GpuVkReader *self)
{
  guint32 version = self->properties.driverVersion;
  guint driver = gpu_record_get_uint (self->record, ROW (DRIVER_ID));

  if (driver == VK_DRIVER_ID_NVIDIA_PROPRIETARY
      || (driver == 0 && self->properties.vendorID == GPU_VENDOR_NVIDIA))
    return spell_nvidia_version (version, gpu_record_get_pointer (self->record, ROW (DRIVER_INFO)));
  if (driver == VK_DRIVER_ID_INTEL_PROPRIETARY_WINDOWS)
    return g_strdup_printf ("%u.%u", version >> 14, version & 0x3fff);
  return gpu_text_from_version (version);
}

static void
derive_versions (const GpuVkReader *self)
{
  GpuRecord *record = self->record;

  gpu_record_set_uint (record, ROW (API_VERSION_NUMBER), self->properties.apiVersion);
  gpu_record_set_uint (record, ROW (DRIVER_VERSION_NUMBER), self->properties.driverVersion);
  gpu_record_take (record, GPU_DEVICE_ROW_DRIVER_VERSION, spell_driver_version (self));
}

static void
derive_type (GpuRecord *record, VkPhysicalDeviceType type)
{
  gboolean is_cpu = type == VK_PHYSICAL_DEVICE_TYPE_CPU;
  gboolean is_integrated = type == VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU;
  gboolean is_discrete = type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;

  gpu_record_set_uint (record, ROW (PHYSICAL_DEVICE_TYPE), (guint32) type);

  if (is_cpu)
    gpu_record_set_uint (record, GPU_DEVICE_ROW_DEVICE_TYPE, GPU_DEVICE_TYPE_CPU);
  else if (is_integrated || is_discrete || type == VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU)
    gpu_record_set_uint (record, GPU_DEVICE_ROW_DEVICE_TYPE, GPU_DEVICE_TYPE_GPU);

  if (is_cpu || is_integrated || is_discrete)
    gpu_record_set_uint (record, GPU_DEVICE_ROW_INTEGRATED, !is_discrete);
}

static char *
derive_pci_address (const GpuRecord *record)
{
  guint domain = gpu_record_get_uint (record, ROW (PCI_DOMAIN));
  guint bus = gpu_record_get_uint (record, ROW (PCI_BUS));
  guint device = gpu_record_get_uint (record, ROW (PCI_DEVICE));
  guint function = gpu_record_get_uint (record, ROW (PCI_FUNCTION));

  /* That is the host bridge's place. A GPU that is not on PCI may answer with it. */
  if (domain == 0 && bus == 0 && device == 0 && function == 0)
    return NULL;
  return gpu_text_from_pci_address (domain, bus, device, function);
}

/* A buffer needs one allocation, in one heap. A driver with no limit may give the largest number.
 */
static void
derive_max_allocation_size (GpuRecord *record, guint64 largest_heap)
{
  guint64 limit =
      MIN (gpu_record_get_uint (record, ROW (MAX_MEMORY_ALLOCATION_SIZE)), largest_heap);

  if (gpu_record_has (record, ROW (MAX_BUFFER_SIZE)))
    limit = MIN (limit, gpu_record_get_uint (record, ROW (MAX_BUFFER_SIZE)));
  if (limit > 0)
    gpu_record_set_uint (record, GPU_DEVICE_ROW_MAX_ALLOCATION_SIZE, limit);
}

/* The part of the memory that the host can map may be a heap of its own. On NVIDIA's cards that
 * heap is a window into the large one, while other drivers take it off the large one's size. */
static void
derive_memory (GpuRecord *record, gboolean heaps_overlap)
{
  GVariant *heaps = gpu_record_get_pointer (record, ROW (MEMORY_HEAPS));
  guint64 sum = 0, largest = 0;

  for (gsize i = 0; heaps != NULL && i < g_variant_n_children (heaps); i++)
    {
      guint64 size;
      guint32 flags;

      g_variant_get_child (heaps, i, "(tu)", &size, &flags);
      if ((flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) == 0)
        continue;

      largest = MAX (largest, size);
      if (!heaps_overlap && !g_uint64_checked_add (&sum, sum, size))
        return;
    }

  if (largest > 0)
    gpu_record_set_uint (record, GPU_DEVICE_ROW_TOTAL_MEMORY, heaps_overlap ? largest : sum);
  derive_max_allocation_size (record, largest);
}

static GpuMatrixTypes
find_matrix_type (const char *component)
{
  static const struct
  {
    const char *component;
    GpuMatrixTypes type;
  } types[] = {
    { "float16", GPU_MATRIX_TYPES_FP16 },    { "bfloat16", GPU_MATRIX_TYPES_BF16 },
    { "float64", GPU_MATRIX_TYPES_FP64 },    { "float8-e4m3", GPU_MATRIX_TYPES_FP8 },
    { "float8-e5m2", GPU_MATRIX_TYPES_FP8 }, { "sint8", GPU_MATRIX_TYPES_INT8 },
    { "uint8", GPU_MATRIX_TYPES_INT8 },
  };

  for (guint i = 0; i < G_N_ELEMENTS (types); i++)
    if (g_str_equal (types[i].component, component))
      return types[i].type;
  return 0;
}

static void
derive_matrix_types (GpuRecord *record)
{
  GVariant *products = gpu_record_get_pointer (record, ROW (COOPERATIVE_MATRICES));
  GpuMatrixTypes types = 0;

  if (products == NULL)
    return;

  for (gsize i = 0; i < g_variant_n_children (products); i++)
    {
      const char *a, *b;

      g_variant_get_child (products, i, "(uuu&s&sssbs)", NULL, NULL, NULL, &a, &b, NULL, NULL, NULL,
                           NULL);
      types |= find_matrix_type (a) | find_matrix_type (b);
    }
  gpu_record_set_uint (record, GPU_DEVICE_ROW_MATRIX_TYPES, types);
}

void
gpu_vk_derive (const GpuVkReader *self)
{
  /* Where a row has several sources, the first that answered counts. */
  static const guint copies[][2] = {
    { GPU_DEVICE_ROW_NAME, ROW (DEVICE_NAME) },
    { GPU_DEVICE_ROW_UUID, ROW (DEVICE_UUID) },
    { GPU_DEVICE_ROW_COMPUTE_UNITS, ROW (SHADER_SM_COUNT) },
    { GPU_DEVICE_ROW_COMPUTE_UNITS, ROW (ACTIVE_COMPUTE_UNIT_COUNT) },
    { GPU_DEVICE_ROW_COMPUTE_UNITS, ROW (SHADER_CORE_COUNT) },
    { GPU_DEVICE_ROW_MAX_WORK_GROUP_SIZE, ROW (MAX_COMPUTE_WORK_GROUP_INVOCATIONS) },
    { GPU_DEVICE_ROW_MAX_WORK_ITEM_SIZES, ROW (MAX_COMPUTE_WORK_GROUP_SIZE) },
    { GPU_DEVICE_ROW_MAX_WORK_GROUP_COUNTS, ROW (MAX_COMPUTE_WORK_GROUP_COUNT) },
    { GPU_DEVICE_ROW_SIMD_WIDTH, ROW (SUBGROUP_SIZE) },
    { GPU_DEVICE_ROW_SUPPORTS_FP64, ROW (SHADER_FLOAT64) },
    { GPU_DEVICE_ROW_SUPPORTS_FP16, ROW (SHADER_FLOAT16) },
    { GPU_DEVICE_ROW_MAX_LOCAL_MEM_SIZE, ROW (MAX_COMPUTE_SHARED_MEMORY_SIZE) },
    { GPU_DEVICE_ROW_LOCAL_MEM_SIZE, ROW (MAX_COMPUTE_SHARED_MEMORY_SIZE) },
    { GPU_DEVICE_ROW_CONSTANT_MEM_SIZE, ROW (MAX_UNIFORM_BUFFER_RANGE) },
  };
  GpuRecord *record = self->record;
  guint vendor_id = self->properties.vendorID;

  gpu_record_set_uint (record, GPU_DEVICE_ROW_API, GPU_API_VULKAN);
  for (guint i = 0; i < G_N_ELEMENTS (copies); i++)
    if (!gpu_record_has (record, copies[i][0]))
      gpu_record_copy_cell (record, copies[i][0], record, copies[i][1]);

  gpu_record_take (record, GPU_DEVICE_ROW_VENDOR, g_strdup (name_vendor (vendor_id)));
  gpu_record_take (record, GPU_DEVICE_ROW_PCI_ADDRESS, derive_pci_address (record));
  derive_versions (self);
  derive_type (record, self->properties.deviceType);
  derive_memory (record, vendor_id == GPU_VENDOR_NVIDIA);
  derive_matrix_types (record);
}
