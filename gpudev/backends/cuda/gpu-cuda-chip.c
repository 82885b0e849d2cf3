/* The compute capabilities that gpudev knows. Nothing is assumed about any other. */

#include "gpu-cuda-chip-private.h"

#define FP16 GPU_MATRIX_TYPES_FP16
#define FP64 GPU_MATRIX_TYPES_FP64
#define TURING (FP16 | GPU_MATRIX_TYPES_INT8)
#define AMPERE (TURING | GPU_MATRIX_TYPES_BF16 | GPU_MATRIX_TYPES_TF32)
#define ADA (AMPERE | GPU_MATRIX_TYPES_FP8)
#define BLACKWELL (ADA | GPU_MATRIX_TYPES_FP4)

/* Fermi shares out its registers by other rules, so it has no occupancy. */
static const GpuCudaChip chips[] = {
  { 2, 0, "Fermi", 32, 0, 0, 0 },
  { 2, 1, "Fermi", 48, 0, 0, 0 },
  { 3, 0, "Kepler", 192, 4, 16, 0 },
  { 3, 2, "Kepler", 192, 4, 16, 0 },
  { 3, 5, "Kepler", 192, 4, 16, 0 },
  { 3, 7, "Kepler", 192, 4, 16, 0 },
  { 5, 0, "Maxwell", 128, 4, 32, 0 },
  { 5, 2, "Maxwell", 128, 4, 32, 0 },
  { 5, 3, "Maxwell", 128, 4, 32, 0 },
  { 6, 0, "Pascal", 64, 2, 32, 0 },
  { 6, 1, "Pascal", 128, 4, 32, 0 },
  { 6, 2, "Pascal", 128, 4, 32, 0 },
  { 7, 0, "Volta", 64, 4, 32, FP16 },
  { 7, 2, "Volta", 64, 4, 32, TURING },
  { 7, 5, "Turing", 64, 4, 16, TURING },
  { 8, 0, "Ampere", 64, 4, 32, AMPERE | FP64 },
  { 8, 6, "Ampere", 128, 4, 16, AMPERE },
  { 8, 7, "Ampere", 128, 4, 16, AMPERE },
  { 8, 9, "Ada Lovelace", 128, 4, 24, ADA },
  { 9, 0, "Hopper", 128, 4, 32, ADA | FP64 },
  { 10, 0, "Blackwell", 128, 4, 32, BLACKWELL | FP64 },
  { 10, 1, "Blackwell", 128, 4, 24, BLACKWELL },
  { 10, 3, "Blackwell", 128, 4, 32, BLACKWELL },
  { 11, 0, "Blackwell", 128, 4, 24, BLACKWELL },
  { 12, 0, "Blackwell", 128, 4, 24, BLACKWELL },
  { 12, 1, "Blackwell", 128, 4, 24, BLACKWELL },
};

const GpuCudaChip *
gpu_cuda_chip_find (const GpuRecord *device)
{
  gint64 major = gpu_record_get_int (device, GPU_CUDA_DEVICE_ROW_COMPUTE_CAPABILITY_MAJOR);
  gint64 minor = gpu_record_get_int (device, GPU_CUDA_DEVICE_ROW_COMPUTE_CAPABILITY_MINOR);

  if (!gpu_record_has (device, GPU_CUDA_DEVICE_ROW_COMPUTE_CAPABILITY_MINOR))
    return NULL;

  for (guint i = 0; i < G_N_ELEMENTS (chips); i++)
    if (chips[i].major == major && chips[i].minor == minor)
      return &chips[i];
  return NULL;
}
