#include "gpu-cuda-reader-private.h"

#include "gpu-cuda-chip-private.h"
#include "util/gpu-sysfs-private.h"

#define ROW(name) GPU_CUDA_DEVICE_ROW_##name

/* A count or a rate. 0 stands for one that is missing or makes no sense. */
static guint64
positive (const GpuRecord *record, guint row)
{
  return MAX (gpu_record_get_int (record, row), 0);
}

static void
set_product (GpuRecord *record, guint row, guint64 a, guint64 b)
{
  guint64 limit = record->table->rows[row].kind == GPU_KIND_UINT ? G_MAXUINT : G_MAXUINT64;
  guint64 product;

  if (g_uint64_checked_mul (&product, a, b) && product != 0 && product <= limit)
    gpu_record_set_uint (record, row, product);
}

static void
set_dimensions (GpuRecord *record, guint row, guint x_row, guint y_row, guint z_row)
{
  guint64 sizes[] = { positive (record, x_row), positive (record, y_row),
                      positive (record, z_row) };

  if (sizes[0] != 0 && sizes[1] != 0 && sizes[2] != 0)
    gpu_record_take (record, row,
                     g_variant_new_fixed_array (G_VARIANT_TYPE_UINT64, sizes, 3, sizeof *sizes));
}

guint
gpu_cuda_choose_shared_memory_row (const GpuRecord *record)
{
  gint64 major = gpu_record_get_int (record, ROW (COMPUTE_CAPABILITY_MAJOR));

  /* Before Volta there is no opting in, and a driver may give 0 for it. */
  return major > 0 && major < 7 ? ROW (MAX_SHARED_MEMORY_PER_BLOCK)
                                : ROW (MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
}

/* For a Jetson or a GB10, the driver gives whichever clocks it has at hand: the idle ones, the
 * graphics clock for the memory's, or a rate of transfers. */
static gboolean
has_true_clocks (const GpuRecord *record)
{
  return !gpu_record_get_uint (record, GPU_DEVICE_ROW_INTEGRATED);
}

static void
derive_from_capability (GpuRecord *record)
{
  int major = (int) gpu_record_get_int (record, ROW (COMPUTE_CAPABILITY_MAJOR));
  int minor = (int) gpu_record_get_int (record, ROW (COMPUTE_CAPABILITY_MINOR));
  const GpuCudaChip *chip = gpu_cuda_chip_find (record);
  double flops;

  if (major <= 0 || minor < 0 || !gpu_record_has (record, ROW (COMPUTE_CAPABILITY_MINOR)))
    return;

  gpu_record_take (record, ROW (COMPUTE_CAPABILITY), g_strdup_printf ("%d.%d", major, minor));
  gpu_record_set_uint (record, GPU_DEVICE_ROW_SUPPORTS_FP64, major > 1 || minor >= 3);
  gpu_record_set_uint (record, GPU_DEVICE_ROW_SUPPORTS_FP16,
                       major > 5 || (major == 5 && minor >= 3));

  if (chip == NULL)
    return;

  gpu_record_take (record, ROW (ARCHITECTURE), g_strdup (chip->architecture));
  gpu_record_set_uint (record, GPU_DEVICE_ROW_MATRIX_TYPES, chip->matrix_types);
  set_product (record, ROW (CUDA_CORES), positive (record, ROW (MULTIPROCESSOR_COUNT)),
               chip->cores);

  flops = 2.0 * (double) gpu_record_get_uint (record, ROW (CUDA_CORES))
          * (double) gpu_record_get_uint (record, GPU_DEVICE_ROW_MAX_CLOCK_HZ);
  if (flops > 0 && has_true_clocks (record))
    gpu_record_set_double (record, ROW (PEAK_FP32_FLOPS), flops);
}

void
gpu_cuda_derive (GpuRecord *record)
{
  gpu_record_set_uint (record, GPU_DEVICE_ROW_API, GPU_API_CUDA);
  gpu_record_set_uint (record, GPU_DEVICE_ROW_DEVICE_TYPE, GPU_DEVICE_TYPE_GPU);
  gpu_record_set_uint (record, GPU_DEVICE_ROW_VENDOR_ID, GPU_VENDOR_NVIDIA);
  gpu_record_take (record, GPU_DEVICE_ROW_VENDOR, g_strdup (GPU_VENDOR_NVIDIA_NAME));

  set_product (record, GPU_DEVICE_ROW_COMPUTE_UNITS, positive (record, ROW (MULTIPROCESSOR_COUNT)),
               1);
  set_product (record, GPU_DEVICE_ROW_MAX_CLOCK_HZ, positive (record, ROW (CLOCK_RATE)), 1000);
  set_product (record, GPU_DEVICE_ROW_MAX_WORK_GROUP_SIZE,
               positive (record, ROW (MAX_THREADS_PER_BLOCK)), 1);
  set_product (record, GPU_DEVICE_ROW_SIMD_WIDTH, positive (record, ROW (WARP_SIZE)), 1);
  gpu_record_copy_cell (record, GPU_DEVICE_ROW_LOCAL_MEM_SIZE, record,
                        ROW (MAX_SHARED_MEMORY_PER_BLOCK));
  gpu_record_copy_cell (record, GPU_DEVICE_ROW_CONSTANT_MEM_SIZE, record,
                        ROW (TOTAL_CONSTANT_MEMORY));
  gpu_record_copy_cell (record, GPU_DEVICE_ROW_MAX_LOCAL_MEM_SIZE, record,
                        gpu_cuda_choose_shared_memory_row (record));
  set_dimensions (record, GPU_DEVICE_ROW_MAX_WORK_ITEM_SIZES, ROW (MAX_BLOCK_DIM_X),
                  ROW (MAX_BLOCK_DIM_Y), ROW (MAX_BLOCK_DIM_Z));
  set_dimensions (record, GPU_DEVICE_ROW_MAX_WORK_GROUP_COUNTS, ROW (MAX_GRID_DIM_X),
                  ROW (MAX_GRID_DIM_Y), ROW (MAX_GRID_DIM_Z));

  /* CUDA limits a buffer by the memory alone. */
  gpu_record_copy_cell (record, GPU_DEVICE_ROW_MAX_ALLOCATION_SIZE, record,
                        GPU_DEVICE_ROW_TOTAL_MEMORY);

  /* Two transfers a cycle, 1000 cycles to the kilohertz, 8 bits to the byte. */
  if (has_true_clocks (record))
    set_product (record, ROW (MEMORY_BANDWIDTH), positive (record, ROW (MEMORY_CLOCK_RATE)) * 250,
                 positive (record, ROW (GLOBAL_MEMORY_BUS_WIDTH)));

  derive_from_capability (record);
}
