#include <gpudev/gpu-version.h>

/**
 * gpu_get_major_version:
 *
 * Gets the first number of the version of gpudev that is running. `GPU_MAJOR_VERSION` is that of
 * the version that the program was built with.
 *
 * Returns: the number
 *
 * Since: 0.3
 */
guint
gpu_get_major_version (void)
{
  return GPU_MAJOR_VERSION;
}

/**
 * gpu_get_minor_version:
 *
 * Gets the second number of the version of gpudev that is running.
 *
 * Returns: the number
 *
 * Since: 0.3
 */
guint
gpu_get_minor_version (void)
{
  return GPU_MINOR_VERSION;
}

/**
 * gpu_get_micro_version:
 *
 * Gets the third number of the version of gpudev that is running.
 *
 * Returns: the number
 *
 * Since: 0.3
 */
guint
gpu_get_micro_version (void)
{
  return GPU_MICRO_VERSION;
}
