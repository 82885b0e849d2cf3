/* Picks devices for a job. */

#include "gpu-picker-private.h"

/**
 * gpu_registry_pick:
 * @self: a registry
 * @n: how many devices, from 1
 * @requirements: (nullable) (array zero-terminated=1): what each must meet
 * @error: return location for an error
 *
 * Picks CUDA devices for a job. Give it their [property@Gpu.CudaDevice:visible-id]s.
 *
 * It never takes a card that has a fault or is held, nor a device that allows no new context, nor
 * several MIG instances. Among the rest it prefers, in order: those of the job that the caller is
 * part of; cards that were checked; those with no compute process and most of their memory free; no
 * warning; those that are closest together; most `memory-free`.
 *
 * A requirement is `NAME OP VALUE`, on anything that a [class@Gpu.Lookup] finds for the
 * device: `memory-free>=40GiB`, `compute-capability>=8.0`, `supports-fp64=true`. `OP` is `=`,
 * `!=`, `<`, `<=`, `>` or `>=`. A number with no unit has the attribute's. Versions compare as
 * versions, and a `uuid`, `pci-address` or `id` as a key. For flags or a list `=` asks whether the
 * value is among them. A missing value meets nothing.
 *
 * Direct links are closer than any [enum@Gpu.Distance], and more of them closer than fewer. Not
 * every set is tried, so in an irregular machine a closer one may exist. Nothing is reserved: two
 * callers at once can get the same devices, which a [class@Gpu.Hold] prevents.
 *
 * This waits for a scan of CUDA, if it has had none, and for one reading of the cards, which
 * [func@Gpu.interrupt_push] can end. A bad requirement is `G_IO_ERROR_INVALID_ARGUMENT`, and a
 * failure of gpudev's own probe is `G_IO_ERROR_FAILED`. Too few devices are `GPU_ERROR_NOT_FOUND`,
 * and the message then has a further line for each device that was refused.
 *
 * Returns: (transfer container) (element-type GpuDevice): @n devices, in the registry's order
 *
 * Since: 0.2
 */
GPtrArray *
gpu_registry_pick (GpuRegistry *self, guint n, const char *const *requirements, GError **error)
{
  return gpu_registry_pick_full (self, n, requirements, NULL, error);
}

/**
 * gpu_registry_pick_full:
 * @self: a registry
 * @n: how many devices, from 1
 * @requirements: (nullable) (array zero-terminated=1): what each must meet
 * @caveats: (out) (optional) (nullable): what [method@Gpu.Hold.get_caveats] would give
 * @error: return location for an error
 *
 * Does what [method@Gpu.Registry.pick] does, and tells of devices that it takes unchecked.
 *
 * Returns: (transfer container) (element-type GpuDevice): @n devices, in the registry's order
 *
 * Since: 0.3
 */
GPtrArray *
gpu_registry_pick_full (GpuRegistry *self, guint n, const char *const *requirements, char **caveats,
                        GError **error)
{
  g_autoptr (GpuPicker) picker = NULL;
  g_autoptr (GError) refusal = NULL;
  g_auto (GpuChoice) choice = { NULL };

  g_return_val_if_fail (GPU_IS_REGISTRY (self), NULL);

  picker = gpu_picker_new (self, n, requirements, TRUE, &refusal);
  if (picker != NULL && gpu_picker_read (picker, &refusal))
    gpu_picker_choose (picker, &choice, &refusal);

  if (g_error_matches (refusal, G_IO_ERROR, G_IO_ERROR_BUSY))
    g_set_error_literal (error, GPU_ERROR, GPU_ERROR_NOT_FOUND, refusal->message);
  else if (refusal != NULL)
    g_propagate_error (error, g_steal_pointer (&refusal));

  if (caveats != NULL)
    *caveats = g_steal_pointer (&choice.caveats);
  return g_steal_pointer (&choice.devices);
}
