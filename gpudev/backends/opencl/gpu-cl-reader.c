/* Decides which queries a device or platform is asked, and derives the common rows from them. */

#include "gpu-cl-reader-private.h"

#include <string.h>

#include "util/gpu-sysfs-private.h"
#include "util/gpu-text-private.h"

#define ROW(name) GPU_CL_DEVICE_ROW_##name

typedef struct
{
  const GpuClDriver *driver;
  gpointer handle;
  GpuRecord *record;
  guint api_version_row; /* "3.0"; missing where the driver's text does not say */
  guint extensions_row;
} Reading;

/* From "OpenCL 3.0 and the vendor's words". */
static char *
parse_version (const char *text)
{
  guint major, minor;

  if (text == NULL || !g_str_has_prefix (text, "OpenCL ")
      || !gpu_text_parse_version (text + strlen ("OpenCL "), &major, &minor))
    return NULL;
  return g_strdup_printf ("%u.%u", major, minor);
}

/* Reads the two rows that say which others may be asked for. */
static void
begin (Reading *reading, guint version_row, guint api_version_row, guint extensions_row)
{
  GpuRecord *record = reading->record;

  gpu_cl_query (reading->driver, reading->handle, record, version_row);
  gpu_record_take (record, api_version_row,
                   parse_version (gpu_record_get_pointer (record, version_row)));
  gpu_cl_query (reading->driver, reading->handle, record, extensions_row);

  reading->api_version_row = api_version_row;
  reading->extensions_row = extensions_row;
}

/* Vendors' query numbers collide, so theirs are asked only where the extension is advertised.
 * Core numbers do not, so those are asked of a driver whose version is unreadable too. */
static gboolean
may_ask (const Reading *reading, const GpuRow *row)
{
  return row->needs == NULL
         || gpu_backend_meets_needs (reading->record, reading->api_version_row,
                                     reading->extensions_row, row->needs);
}

static void
read_row (const Reading *reading, guint index)
{
  const GpuRow *row = &reading->record->table->rows[index];

  if (row->number != 0 && row->kind != GPU_KIND_OBJECT
      && reading->record->cells[index].state == GPU_CELL_MISSING && may_ask (reading, row))
    gpu_cl_query (reading->driver, reading->handle, reading->record, index);
}

/* Some drivers leave the PCI domain out. It is known where just one GPU fits the rest. */
static char *
complete_pci_address (const char *partial, guint vendor_id)
{
  g_autoptr (GArray) gpus = gpu_sysfs_list_pci_gpus ();
  g_autofree char *suffix = g_strconcat (":", partial, NULL);
  const char *found = NULL;

  for (guint i = 0; i < gpus->len; i++)
    {
      const GpuPciDevice *gpu = &g_array_index (gpus, GpuPciDevice, i);

      if (gpu->vendor_id != vendor_id || !g_str_has_suffix (gpu->address, suffix))
        continue;
      if (found != NULL)
        return NULL;
      found = gpu->address;
    }
  return found != NULL ? gpu_text_normalize_pci_address (found) : NULL;
}

static char *
derive_pci_address (const GpuRecord *record)
{
  guint vendor_id = gpu_record_get_uint (record, GPU_DEVICE_ROW_VENDOR_ID);
  guint bus = gpu_record_get_uint (record, ROW (PCI_BUS_ID_NV));
  guint slot = gpu_record_get_uint (record, ROW (PCI_SLOT_ID_NV));
  g_autofree char *partial = NULL;

  if (gpu_record_has (record, ROW (PCI_BUS_INFO_KHR)))
    return g_strdup (gpu_record_get_pointer (record, ROW (PCI_BUS_INFO_KHR)));
  if (gpu_record_has (record, ROW (TOPOLOGY_AMD)))
    return complete_pci_address (gpu_record_get_pointer (record, ROW (TOPOLOGY_AMD)), vendor_id);
  if (!gpu_record_has (record, ROW (PCI_BUS_ID_NV))
      || !gpu_record_has (record, ROW (PCI_SLOT_ID_NV)))
    return NULL;

  /* NVIDIA's slot is the device number itself, with no function packed in. */
  if (gpu_record_has (record, ROW (PCI_DOMAIN_ID_NV)))
    return gpu_text_from_pci_address (gpu_record_get_uint (record, ROW (PCI_DOMAIN_ID_NV)), bus,
                                      slot, 0);
  partial = g_strdup_printf ("%02x:%02x.0", bus, slot);
  return complete_pci_address (partial, vendor_id);
}

static void
read_identity (Reading *reading)
{
  static const guint rows[] = {
    GPU_DEVICE_ROW_NAME, GPU_DEVICE_ROW_VENDOR_ID, ROW (UUID_KHR),       ROW (PCI_BUS_INFO_KHR),
    ROW (TOPOLOGY_AMD),  ROW (PCI_BUS_ID_NV),      ROW (PCI_SLOT_ID_NV), ROW (PCI_DOMAIN_ID_NV),
  };
  GpuRecord *record = reading->record;

  begin (reading, ROW (VERSION), GPU_DEVICE_ROW_API_VERSION, ROW (EXTENSIONS));
  for (guint i = 0; i < G_N_ELEMENTS (rows); i++)
    read_row (reading, rows[i]);

  gpu_record_copy_cell (record, GPU_DEVICE_ROW_UUID, record, ROW (UUID_KHR));
  gpu_record_take (record, GPU_DEVICE_ROW_PCI_ADDRESS, derive_pci_address (record));
}

GpuRecord *
gpu_cl_read_identity (cl_device_id device)
{
  Reading reading = { .handle = device, .record = gpu_record_new (&gpu_cl_device_table) };

  read_identity (&reading);
  return reading.record;
}

/* OpenCL has no query for them. Only Intel's extensions say which there are. */
static void
derive_matrix_types (GpuRecord *record)
{
  GpuMatrixTypes types = 0;

  if (gpu_record_has_word (record, ROW (EXTENSIONS),
                           "cl_intel_subgroup_matrix_multiply_accumulate"))
    types |= GPU_MATRIX_TYPES_FP16 | GPU_MATRIX_TYPES_BF16 | GPU_MATRIX_TYPES_INT8;
  if (gpu_record_has_word (record, ROW (EXTENSIONS),
                           "cl_intel_subgroup_matrix_multiply_accumulate_tf32"))
    types |= GPU_MATRIX_TYPES_TF32;

  if (types != 0)
    gpu_record_set_uint (record, GPU_DEVICE_ROW_MATRIX_TYPES, types);
}

static void
derive_common (GpuRecord *record)
{
  /* Where a row has several sources, the first that answered counts. */
  static const guint copies[][2] = {
    { GPU_DEVICE_ROW_TOTAL_MEMORY, ROW (GLOBAL_MEM_SIZE) },
    { GPU_DEVICE_ROW_MAX_ALLOCATION_SIZE, ROW (MAX_MEM_ALLOC_SIZE) },
    { GPU_DEVICE_ROW_MAX_LOCAL_MEM_SIZE, GPU_DEVICE_ROW_LOCAL_MEM_SIZE },
    { GPU_DEVICE_ROW_COMPUTE_UNITS, ROW (MAX_COMPUTE_UNITS) },
    { GPU_DEVICE_ROW_CONSTANT_MEM_SIZE, ROW (MAX_CONSTANT_BUFFER_SIZE) },
    { GPU_DEVICE_ROW_ECC_ENABLED, ROW (ERROR_CORRECTION_SUPPORT) },
    { GPU_DEVICE_ROW_INTEGRATED, ROW (INTEGRATED_MEMORY_NV) },
    { GPU_DEVICE_ROW_INTEGRATED, ROW (HOST_UNIFIED_MEMORY) },
    { GPU_DEVICE_ROW_SIMD_WIDTH, ROW (WARP_SIZE_NV) },
    { GPU_DEVICE_ROW_SIMD_WIDTH, ROW (WAVEFRONT_WIDTH_AMD) },
  };
  guint64 megahertz = gpu_record_get_uint (record, ROW (MAX_CLOCK_FREQUENCY));

  gpu_record_set_uint (record, GPU_DEVICE_ROW_API, GPU_API_OPENCL);
  for (guint i = 0; i < G_N_ELEMENTS (copies); i++)
    if (!gpu_record_has (record, copies[i][0]))
      gpu_record_copy_cell (record, copies[i][0], record, copies[i][1]);

  if (megahertz != 0)
    gpu_record_set_uint (record, GPU_DEVICE_ROW_MAX_CLOCK_HZ, megahertz * 1000000);

  if (gpu_record_has (record, ROW (EXTENSIONS)) || gpu_record_has (record, ROW (DOUBLE_FP_CONFIG)))
    gpu_record_set_uint (record, GPU_DEVICE_ROW_SUPPORTS_FP64,
                         gpu_record_get_uint (record, ROW (DOUBLE_FP_CONFIG)) != 0
                             || gpu_record_has_word (record, ROW (EXTENSIONS), "cl_khr_fp64"));
  if (gpu_record_has (record, ROW (EXTENSIONS)))
    gpu_record_set_uint (record, GPU_DEVICE_ROW_SUPPORTS_FP16,
                         gpu_record_has_word (record, ROW (EXTENSIONS), "cl_khr_fp16"));
  derive_matrix_types (record);
}

GpuRecord *
gpu_cl_read_device (const GpuClDriver *driver, cl_device_id device)
{
  GpuRecord *record = gpu_record_new (&gpu_cl_device_table);
  Reading reading = { .driver = driver, .handle = device, .record = record };

  gpu_record_take (record, GPU_DEVICE_ROW_ID, g_strdup (gpu_cl_find_device_id (driver, device)));
  read_identity (&reading);
  for (guint i = 0; i < record->table->n_rows; i++)
    read_row (&reading, i);

  /* NVIDIA answers with whatever was in its buffer. */
  if (!gpu_record_get_uint (record, ROW (LUID_VALID_KHR)))
    gpu_record_take (record, ROW (LUID_KHR), NULL);

  derive_common (record);
  return record;
}

GpuRecord *
gpu_cl_read_platform (const GpuClDriver *driver, cl_platform_id platform)
{
  GpuRecord *record = gpu_record_new (&gpu_cl_platform_table);
  Reading reading = { .driver = driver, .handle = platform, .record = record };
  guint index = 0;

  g_ptr_array_find (driver->platforms, platform, &index);
  gpu_record_take (record, GPU_CL_PLATFORM_ROW_ID,
                   g_strdup_printf ("cl-platform:%s:%u", driver->library, index));
  gpu_record_take (record, GPU_CL_PLATFORM_ROW_LIBRARY, g_strdup (driver->library));

  begin (&reading, GPU_CL_PLATFORM_ROW_VERSION, GPU_CL_PLATFORM_ROW_API_VERSION,
         GPU_CL_PLATFORM_ROW_EXTENSIONS);
  for (guint i = 0; i < record->table->n_rows; i++)
    read_row (&reading, i);
  return record;
}
