/* How many blocks of a kernel one multiprocessor holds, from the device's attributes alone. */

#include "gpu-cuda-chip-private.h"
#include "gpu-cuda-reader-private.h"

#include "devices/gpu-device-private.h"
#include "util/gpu-error-private.h"

#define ROW(name) GPU_CUDA_DEVICE_ROW_##name

/* A warp gets its registers in steps of this many. */
constexpr int REGISTER_STEP = 256;
/* A launch is checked as if a block had a multiple of this many warps. */
constexpr int WARP_STEP = 4;
/* A limit above this is not believed. So no product overflows, and a search ends soon. */
constexpr int MAX_LIMIT = 1 << 24;

typedef struct
{
  guint64 threads, registers, shared_bytes;
} Room;

typedef struct
{
  const GpuCudaChip *chip;
  Room block, multiprocessor;
  guint64 warp_size, max_blocks, reserved_bytes;
} Limits;

static gboolean
read_limit (const GpuRecord *record, guint row, guint64 least, guint64 *limit, GError **error)
{
  /* A negative number reads as a huge one. */
  *limit = gpu_record_get_uint (record, row);
  if (gpu_record_has (record, row) && *limit >= least && *limit <= MAX_LIMIT)
    return TRUE;

  gpu_set_error (error, GPU_ERROR_MISSING, "Occupancy needs %s, which is %s",
                 record->table->rows[row].name,
                 gpu_record_has (record, row) ? "out of range" : "missing");
  return FALSE;
}

static gboolean
read_limits (GpuCudaDevice *self, Limits *limits, GError **error)
{
  const GpuRecord *record = gpu_record_of (self);
  const GpuCudaChip *chip = gpu_cuda_chip_find (record);
  Room *block = &limits->block, *whole = &limits->multiprocessor;

  if (chip == NULL || chip->register_files == 0)
    {
      gpu_set_error (error, GPU_ERROR_MISSING,
                     "gpudev does not know the occupancy of compute capability %s",
                     gpu_cuda_device_get_compute_capability (self) ?: "(missing)");
      return FALSE;
    }

  /* Drivers before CUDA 11 tell neither the blocks nor the reserve, which came with Ampere. */
  *limits = (Limits){ .chip = chip, .max_blocks = chip->max_blocks };
  return read_limit (record, ROW (WARP_SIZE), 1, &limits->warp_size, error)
         && read_limit (record, ROW (MAX_THREADS_PER_BLOCK), 1, &block->threads, error)
         && read_limit (record, ROW (MAX_REGISTERS_PER_BLOCK), 1, &block->registers, error)
         && read_limit (record, gpu_cuda_choose_shared_memory_row (record), 1, &block->shared_bytes,
                        error)
         && read_limit (record, ROW (MAX_THREADS_PER_MULTIPROCESSOR), 1, &whole->threads, error)
         && read_limit (record, ROW (MAX_REGISTERS_PER_MULTIPROCESSOR), 1, &whole->registers, error)
         && read_limit (record, ROW (MAX_SHARED_MEMORY_PER_MULTIPROCESSOR), 1, &whole->shared_bytes,
                        error)
         && (!gpu_record_has (record, ROW (MAX_BLOCKS_PER_MULTIPROCESSOR))
             || read_limit (record, ROW (MAX_BLOCKS_PER_MULTIPROCESSOR), 1, &limits->max_blocks,
                            error))
         && (chip->major < 8
             || read_limit (record, ROW (RESERVED_SHARED_MEMORY_PER_BLOCK), 0,
                            &limits->reserved_bytes, error));
}

static guint64
round_up (guint64 number, guint64 step)
{
  return (number + step - 1) / step * step;
}

static guint64
count_by_registers (const Limits *limits, guint64 warps, guint64 registers)
{
  guint64 per_warp = round_up (registers * limits->warp_size, REGISTER_STEP);
  guint64 files = limits->chip->register_files;

  if (per_warp == 0)
    return limits->max_blocks;
  if (registers > (limits->chip->major >= 7 ? 256 : 255)
      || per_warp * round_up (warps, WARP_STEP) > limits->block.registers)
    return 0;

  /* A warp's registers are all in one file. */
  return limits->multiprocessor.registers / files / per_warp * files / warps;
}

static guint64
count_by_shared_memory (const Limits *limits, guint64 bytes)
{
  guint64 per_block;

  if (bytes > limits->block.shared_bytes)
    return 0;

  per_block = round_up (bytes + limits->reserved_bytes, limits->chip->major >= 8 ? 128 : 256);
  return per_block != 0 ? limits->multiprocessor.shared_bytes / per_block : limits->max_blocks;
}

static guint64
count_blocks (const Limits *limits, guint64 threads, guint64 registers, guint64 shared_bytes)
{
  guint64 warps = round_up (threads, limits->warp_size) / limits->warp_size;
  guint64 by_threads, by_registers, by_memory;

  if (warps == 0 || threads > limits->block.threads)
    return 0;

  by_threads = limits->multiprocessor.threads / limits->warp_size / warps;
  by_registers = count_by_registers (limits, warps, registers);
  by_memory = count_by_shared_memory (limits, shared_bytes);
  return MIN (MIN (limits->max_blocks, by_threads), MIN (by_registers, by_memory));
}

/**
 * gpu_cuda_device_count_active_blocks:
 * @self: a CUDA device
 * @threads: the threads in one block
 * @registers: the registers that each thread uses
 * @shared_bytes: the static and dynamic shared memory of one block
 * @error: return location for an error
 *
 * Counts the blocks of a kernel that one multiprocessor holds at a time.
 *
 * This calls no driver, so it works on a snapshot too. It assumes that the kernel has opted in to
 * its shared memory, and leaves the split between that and the cache to the driver. It fails with
 * `GPU_ERROR_MISSING` for an architecture that gpudev does not know.
 *
 * Returns: the blocks; 0 if the kernel can't be launched; -1 on failure
 *
 * Since: 0.3
 */
int
gpu_cuda_device_count_active_blocks (GpuCudaDevice *self, guint threads, guint registers,
                                     guint64 shared_bytes, GError **error)
{
  Limits limits;

  g_return_val_if_fail (GPU_IS_CUDA_DEVICE (self), -1);

  if (!read_limits (self, &limits, error))
    return -1;
  return (int) count_blocks (&limits, threads, registers, shared_bytes);
}

/**
 * gpu_cuda_device_suggest_block_size:
 * @self: a CUDA device
 * @registers: the registers that each thread uses
 * @shared_bytes: the static and dynamic shared memory of one block
 * @error: return location for an error
 *
 * Finds the block size with which a multiprocessor holds the most threads of a kernel. Of several
 * such sizes it gives the largest.
 *
 * It assumes what [method@Gpu.CudaDevice.count_active_blocks] does, and fails when that does.
 *
 * Returns: the threads in a block; 0 if no size can be launched; -1 on failure
 *
 * Since: 0.3
 */
int
gpu_cuda_device_suggest_block_size (GpuCudaDevice *self, guint registers, guint64 shared_bytes,
                                    GError **error)
{
  guint64 best = 0, most = 1;
  Limits limits;

  g_return_val_if_fail (GPU_IS_CUDA_DEVICE (self), -1);

  if (!read_limits (self, &limits, error))
    return -1;

  for (guint64 size = limits.warp_size; size <= limits.block.threads; size += limits.warp_size)
    {
      guint64 threads = size * count_blocks (&limits, size, registers, shared_bytes);

      if (threads >= most)
        {
          most = threads;
          best = size;
        }
    }
  return (int) best;
}
