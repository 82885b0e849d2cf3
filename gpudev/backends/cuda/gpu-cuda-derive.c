#include "gpu-cuda-reader-private.h"

#include "util/gpu-sysfs-private.h"

#define ROW(name) GPU_CUDA_DEVICE_ROW_##name

/* The driver tells neither. A capability that is not here leaves both missing. */
static const struct
{
  int major, minor;
  guint cores_per_multiprocessor;
  const char *architecture;
} chips[] = {
  { 2, 0, 32, "Fermi" },         { 2, 1, 48, "Fermi" },       { 3, 0, 192, "Kepler" },
  { 3, 2, 192, "Kepler" },       { 3, 5, 192, "Kepler" },     { 3, 7, 192, "Kepler" },
  { 5, 0, 128, "Maxwell" },      { 5, 2, 128, "Maxwell" },    { 5, 3, 128, "Maxwell" },
  { 6, 0, 64, "Pascal" },        { 6, 1, 128, "Pascal" },     { 6, 2, 128, "Pascal" },
  { 7, 0, 64, "Volta" },         { 7, 2, 64, "Volta" },       { 7, 5, 64, "Turing" },
  { 8, 0, 64, "Ampere" },        { 8, 6, 128, "Ampere" },     { 8, 7, 128, "Ampere" },
  { 8, 9, 128, "Ada Lovelace" }, { 9, 0, 128, "Hopper" },     { 10, 0, 128, "Blackwell" },
  { 10, 1, 128, "Blackwell" },   { 10, 3, 128, "Blackwell" }, { 11, 0, 128, "Blackwell" },
  { 12, 0, 128, "Blackwell" },   { 12, 1, 128, "Blackwell" },
};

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
  double flops;

  if (major <= 0 || minor < 0 || !gpu_record_has (record, ROW (COMPUTE_CAPABILITY_MINOR)))
    return;

  gpu_record_take (record, ROW (COMPUTE_CAPABILITY), g_strdup_printf ("%d.%d", major, minor));
  gpu_record_set_uint (record, GPU_DEVICE_ROW_SUPPORTS_FP64, major > 1 || minor >= 3);

  for (guint i = 0; i < G_N_ELEMENTS (chips); i++)
    if (chips[i].major == major && chips[i].minor == minor)
      {
        gpu_record_take (record, ROW (ARCHITECTURE), g_strdup (chips[i].architecture));
        set_product (record, ROW (CUDA_CORES), positive (record, ROW (MULTIPROCESSOR_COUNT)),
                     chips[i].cores_per_multiprocessor);
      }

  flops = 2.0 * (double) gpu_record_get_uint (record, ROW (CUDA_CORES))
          * (double) gpu_record_get_uint (record, GPU_DEVICE_ROW_MAX_CLOCK_HZ);
  if (flops > 0 && has_true_clocks (record))
    gpu_record_set_double (record, ROW (PEAK_FP32_FLOPS), flops);
}

void
gpu_cuda_derive (GpuRecord *record)
{
  guint64 sizes[] = { positive (record, ROW (MAX_BLOCK_DIM_X)),
                      positive (record, ROW (MAX_BLOCK_DIM_Y)),
                      positive (record, ROW (MAX_BLOCK_DIM_Z)) };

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

  if (sizes[0] != 0 && sizes[1] != 0 && sizes[2] != 0)
    gpu_record_take (record, GPU_DEVICE_ROW_MAX_WORK_ITEM_SIZES,
                     g_variant_new_fixed_array (G_VARIANT_TYPE_UINT64, sizes, 3, sizeof *sizes));

  /* Two transfers a cycle, 1000 cycles to the kilohertz, 8 bits to the byte. */
  if (has_true_clocks (record))
    set_product (record, ROW (MEMORY_BANDWIDTH), positive (record, ROW (MEMORY_CLOCK_RATE)) * 250,
                 positive (record, ROW (GLOBAL_MEMORY_BUS_WIDTH)));

  derive_from_capability (record);
}
