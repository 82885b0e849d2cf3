#include "gpu-cuda-reader-private.h"

static void
find_drivers (GPtrArray *drivers)
{
  gpu_backend_add_driver (drivers, GPU_CUDA_LIBRARY, NULL);
}

static void
read_driver (const GpuDriver *driver, GpuRecordFunc take, gpointer data)
{
  GpuRecord *problem = NULL;
  g_autoptr (GpuCudaReader) reader = gpu_cuda_reader_new (driver->hint, &problem);

  if (reader == NULL)
    take (problem, data);

  for (guint i = 0; reader != NULL && i < reader->ids->len; i++)
    take (gpu_cuda_reader_read (reader, i), data);
}

/* CUDA_ERROR_SYSTEM_NOT_READY comes without the fabric manager, and CUDA_ERROR_UNKNOWN from a
 * broken nvidia-uvm. */
static gboolean
blames_machine (gint64 code)
{
  return code == 802 || code == 999;
}

static guint
get_max_users (const GpuRecord *device)
{
  switch (gpu_record_get_uint (device, GPU_CUDA_DEVICE_ROW_COMPUTE_MODE))
    {
    case GPU_CUDA_COMPUTE_MODE_PROHIBITED:
      return 0;
    case GPU_CUDA_COMPUTE_MODE_EXCLUSIVE:
    case GPU_CUDA_COMPUTE_MODE_EXCLUSIVE_PROCESS:
      return 1;
    default:
      return G_MAXUINT;
    }
}

const GpuBackend gpu_cuda_backend = {
  .api = GPU_API_CUDA,
  .label = "CUDA",
  .prefix = "cuda:",
  .device_table = &gpu_cuda_device_table,
  .number_row = GPU_CUDA_DEVICE_ROW_ORDINAL,
  .job_row = GPU_CUDA_DEVICE_ROW_VISIBLE_ID,
  .job_variable = "CUDA_VISIBLE_DEVICES",
  .get_max_users = get_max_users,
  .kernel_driver = "nvidia",
  .blames_machine = blames_machine,
  .dup_hint = gpu_cuda_runtime_find_loaded,
  .find_drivers = find_drivers,
  .read_driver = read_driver,
};
