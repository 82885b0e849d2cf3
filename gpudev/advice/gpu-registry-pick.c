/* Picks devices for a job. */

#include "attributes/gpu-lookup-private.h"

#include "backends/gpu-backend-private.h"
#include "gpu-closest-private.h"
#include "gpu-requirement-private.h"
#include "util/gpu-text-private.h"

static const GpuBackend *
find_backend (void)
{
  const GpuBackend *const *backend = gpu_backends;

  while ((*backend)->job_row == 0)
    backend++;
  return *backend;
}

/* A sampled lookup for each device. Fails only if the wait is interrupted. */
static GPtrArray *
read_devices (const GPtrArray *devices, const GPtrArray *requirements, GpuReadings more,
              GError **error)
{
  g_autoptr (GPtrArray) lookups = g_ptr_array_new_with_free_func (g_object_unref);
  g_autoptr (GPtrArray) monitors = g_ptr_array_new ();
  g_autofree const char **names = g_new0 (const char *, requirements->len + 1);

  for (guint i = 0; i < requirements->len; i++)
    names[i] = gpu_requirement_get_name (requirements->pdata[i]);

  for (guint i = 0; i < devices->len; i++)
    {
      GpuLookup *lookup = gpu_lookup_new_for_device (devices->pdata[i], names);
      GpuMonitor *monitor = gpu_lookup_get_monitor (lookup);

      g_ptr_array_add (lookups, lookup);
      if (monitor == NULL)
        continue;

      /* A rest would leave the question unanswered. */
      gpu_monitor_set_allow_sleep (monitor, FALSE);
      gpu_monitor_set_fields (monitor, NULL);
      gpu_monitor_set_readings (monitor, gpu_monitor_get_readings (monitor) | more);
      g_ptr_array_add (monitors, monitor);
    }

  if (!gpu_monitor_sample_all ((GpuMonitor **) monitors->pdata, monitors->len, error))
    return NULL;
  return g_steal_pointer (&lookups);
}

static char *
describe_fault (GpuMonitor *monitor)
{
  g_autoptr (GPtrArray) findings = gpu_monitor_list_findings (monitor);
  g_autofree char *message = NULL;

  if (findings->len == 0 || gpu_finding_get_severity (findings->pdata[0]) != GPU_SEVERITY_FAULT)
    return NULL;

  message = gpu_text_escape (gpu_finding_get_message (findings->pdata[0]));
  return g_strconcat ("its card has a fault. ", message, NULL);
}

/* NULL for a device that will do. */
static char *
find_objection (GpuLookup *lookup, const GPtrArray *requirements, guint job_row)
{
  GpuDevice *device = gpu_lookup_get_device (lookup);
  const GpuRecord *record = gpu_record_of (device);
  char *objection = gpu_device_get_card (device) != NULL
                        ? describe_fault (gpu_lookup_get_monitor (lookup))
                        : NULL;

  if (objection == NULL && !gpu_record_has (record, job_row))
    return g_strconcat (record->table->rows[job_row].name,
                        " is missing, so no job can be sent to it", NULL);

  for (guint i = 0; objection == NULL && i < requirements->len; i++)
    objection = gpu_requirement_check (requirements->pdata[i], lookup);
  return objection;
}

static GPtrArray *
choose (const GPtrArray *lookups, guint n)
{
  g_autofree GpuContender *contenders = g_new0 (GpuContender, lookups->len);
  GPtrArray *chosen = g_ptr_array_new_full (n, g_object_unref);

  for (guint i = 0; i < lookups->len; i++)
    {
      gpointer monitor = gpu_lookup_find (lookups->pdata[i], "memory-free", NULL);

      contenders[i].card = gpu_device_get_card (gpu_lookup_get_device (lookups->pdata[i]));
      contenders[i].merit = monitor != NULL ? (double) gpu_monitor_get_memory_free (monitor) : -1;
    }

  gpu_choose_closest (contenders, lookups->len, n);
  for (guint i = 0; i < lookups->len; i++)
    if (contenders[i].chosen)
      g_ptr_array_add (chosen, g_object_ref (gpu_lookup_get_device (lookups->pdata[i])));
  return chosen;
}

/**
 * gpu_registry_pick:
 * @self: a registry
 * @n: how many devices, from 1
 * @requirements: (nullable) (array zero-terminated=1): what each must meet
 * @error: return location for an error
 *
 * Picks CUDA devices for a job: those that are closest together, and among equally close sets the
 * one with most `memory-free`. Give it their [property@Gpu.CudaDevice:visible-id]s.
 *
 * A requirement is `NAME OP VALUE`, on anything that a [class@Gpu.Lookup] finds for the
 * device: `memory-free>=40GiB`, `compute-capability>=8.0`, `supports-fp64=true`. `OP` is `=`,
 * `!=`, `<`, `<=`, `>` or `>=`. A number with no unit has the attribute's. Versions compare as
 * versions, and for flags or a list `=` asks whether the value is among them. A missing value meets
 * nothing, and a card with a fault is never picked.
 *
 * Direct links are closer than any [enum@Gpu.Distance], and more of them closer than fewer. Not
 * every set is tried, so in an irregular machine a closer one may exist. Nothing is reserved: two
 * callers at once can get the same devices.
 *
 * This waits for one reading of the cards, which [func@Gpu.interrupt_push] can end. A bad
 * requirement is `G_IO_ERROR_INVALID_ARGUMENT`. Too few devices are `GPU_ERROR_NOT_FOUND`, and the
 * message then has a further line for each device that was refused.
 *
 * Returns: (transfer container) (element-type GpuDevice): @n devices, in the registry's order
 *
 * Since: 0.2
 */
GPtrArray *
gpu_registry_pick (GpuRegistry *self, guint n, const char *const *requirements, GError **error)
{
  const GpuBackend *backend = find_backend ();
  GpuReadings readings = GPU_READINGS_BASIC | GPU_READINGS_HEALTH;
  g_autoptr (GPtrArray) parsed =
      g_ptr_array_new_with_free_func ((GDestroyNotify) gpu_requirement_free);
  g_autoptr (GPtrArray) fit = g_ptr_array_new ();
  g_autoptr (GString) refusals = g_string_new (NULL);
  g_autoptr (GPtrArray) devices = NULL;
  g_autoptr (GPtrArray) lookups = NULL;

  g_return_val_if_fail (GPU_IS_REGISTRY (self), NULL);

  if (n == 0)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                           "The number of devices to pick must be at least 1");
      return NULL;
    }

  for (; requirements != NULL && *requirements != NULL; requirements++)
    {
      GpuRequirement *requirement = gpu_requirement_parse (*requirements, backend->api, error);

      if (requirement == NULL)
        return NULL;
      g_ptr_array_add (parsed, requirement);
    }

  /* The facts have the direct links. */
  devices = gpu_registry_list_devices (self, backend->api, GPU_DEVICE_TYPE_ALL);
  lookups = read_devices (devices, parsed, n > 1 ? readings | GPU_READINGS_FACTS : readings, error);
  if (lookups == NULL)
    return NULL;

  for (guint i = 0; i < devices->len; i++)
    {
      g_autofree char *objection = find_objection (lookups->pdata[i], parsed, backend->job_row);
      g_autofree char *key = gpu_registry_dup_key (self, devices->pdata[i]);

      if (objection == NULL)
        g_ptr_array_add (fit, lookups->pdata[i]);
      else
        g_string_append_printf (refusals, "\n%s: %s", key ?: "a device that has gone", objection);
    }

  if (fit->len >= n)
    return choose (fit, n);

  g_set_error (error, GPU_ERROR, GPU_ERROR_NOT_FOUND,
               "Too few %s devices: %u wanted, %u found, %u suitable%s", backend->label, n,
               devices->len, fit->len, refusals->str);
  return NULL;
}
