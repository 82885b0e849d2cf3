/* Picks devices for a job. */

#include "devices/gpu-driver-object-private.h"

#include "backends/gpu-backend-private.h"
#include "gpu-closest-private.h"
#include "gpu-requirement-private.h"
#include "gpu-survey-private.h"
#include "util/gpu-text-private.h"

/* The attribute by which a job is told of its devices. */
#define VISIBLE_ID "visible-id"

typedef struct
{
  GpuRegistry *registry;
  GPtrArray *requirements;
  GPtrArray *devices;
  GPtrArray *monitors; /* one for each of their cards */

  GPtrArray *fit;     /* the devices that are not refused */
  GArray *contenders; /* one for each of those */
  GString *refusals;  /* a line for each of the others */
} Pick;

static void
pick_clear (Pick *self)
{
  if (self->registry == NULL)
    return;

  g_ptr_array_unref (self->requirements);
  g_ptr_array_unref (self->devices);
  g_ptr_array_unref (self->monitors);
  g_ptr_array_unref (self->fit);
  g_array_unref (self->contenders);
  g_string_free (self->refusals, TRUE);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Pick, pick_clear)

static const GpuBackend *
find_backend (void)
{
  const GpuBackend *const *backend = gpu_backends;

  while (gpu_table_lookup ((*backend)->device_table, VISIBLE_ID) < 0)
    backend++;
  return *backend;
}

static GpuMonitor *
find_monitor (const Pick *self, GpuCard *card)
{
  for (guint i = 0; i < self->monitors->len; i++)
    if (gpu_monitor_get_card (self->monitors->pdata[i]) == card)
      return self->monitors->pdata[i];
  return NULL;
}

static gboolean
read_cards (Pick *self, gboolean with_links, GError **error)
{
  gboolean live = FALSE;

  for (guint i = 0; i < self->devices->len; i++)
    {
      GpuCard *card = gpu_device_get_card (self->devices->pdata[i]);
      GpuMonitor *monitor;

      if (card == NULL || find_monitor (self, card) != NULL)
        continue;

      monitor = gpu_monitor_new (card);
      gpu_monitor_set_readings (monitor, GPU_READINGS_BASIC | GPU_READINGS_HEALTH);
      g_ptr_array_add (self->monitors, monitor);
      live = ((GpuDriverObject *) self->devices->pdata[i])->live;
    }
  return gpu_survey (self->monitors, with_links && live ? gpu_card_list_get_default () : NULL,
                     error);
}

/* A MIG instance has only a share of its card's memory, and a device under WSL has no card. Fails
 * only if the wait is interrupted. */
static gboolean
read_own_memory (GpuDevice *device, GpuRecord *reading, GError **error)
{
  g_autofree char *id = gpu_attributes_query_text (GPU_ATTRIBUTES (device), VISIBLE_ID, NULL);
  g_autoptr (GError) failure = NULL;
  guint64 bytes;

  if (gpu_device_get_card (device) != NULL && !g_str_has_prefix (id ?: "", "MIG-"))
    return TRUE;

  bytes = gpu_device_query_free_memory (device, &failure);
  if (g_error_matches (failure, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }

  gpu_record_set_missing (reading, GPU_MONITOR_ROW_MEMORY_USED, GPU_CELL_MISSING, 0);
  gpu_record_set_missing (reading, GPU_MONITOR_ROW_MEMORY_TOTAL, GPU_CELL_MISSING, 0);
  gpu_record_set_missing (reading, GPU_MONITOR_ROW_MEMORY_FREE, GPU_CELL_MISSING, 0);
  if (failure == NULL)
    gpu_record_set_uint (reading, GPU_MONITOR_ROW_MEMORY_FREE, bytes);
  return TRUE;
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
find_objection (const Pick *self, GpuDevice *device, GpuMonitor *monitor, const GpuRecord *reading)
{
  char *objection = monitor != NULL ? describe_fault (monitor) : NULL;

  if (objection == NULL && !gpu_attributes_has (GPU_ATTRIBUTES (device), VISIBLE_ID))
    return g_strdup (VISIBLE_ID " is missing, so no job can be sent to it");

  for (guint i = 0; objection == NULL && i < self->requirements->len; i++)
    objection =
        gpu_requirement_check (self->requirements->pdata[i], gpu_record_of (device), reading);
  return objection;
}

static gboolean
consider (Pick *self, GpuDevice *device, GError **error)
{
  GpuContender contender = { gpu_device_get_card (device), .merit = -1 };
  GpuMonitor *monitor = find_monitor (self, contender.card);
  g_autoptr (GpuRecord) reading = monitor != NULL ? gpu_record_copy (gpu_record_of (monitor))
                                                  : gpu_record_new (&gpu_monitor_table);
  g_autofree char *objection = NULL;

  if (!read_own_memory (device, reading, error))
    return FALSE;

  objection = find_objection (self, device, monitor, reading);
  if (objection != NULL)
    {
      g_autofree char *key = gpu_registry_dup_key (self->registry, device);

      g_string_append_printf (self->refusals, "\n%s: %s", key ?: "a device that has gone",
                              objection);
      return TRUE;
    }

  if (gpu_record_has (reading, GPU_MONITOR_ROW_MEMORY_FREE))
    contender.merit = (double) gpu_record_get_uint (reading, GPU_MONITOR_ROW_MEMORY_FREE);
  g_ptr_array_add (self->fit, device);
  g_array_append_val (self->contenders, contender);
  return TRUE;
}

static GPtrArray *
choose (Pick *self, guint n)
{
  GpuContender *contenders = &g_array_index (self->contenders, GpuContender, 0);
  GPtrArray *chosen = g_ptr_array_new_full (n, g_object_unref);

  gpu_choose_closest (contenders, self->fit->len, n);
  for (guint i = 0; i < self->fit->len; i++)
    if (contenders[i].chosen)
      g_ptr_array_add (chosen, g_object_ref (self->fit->pdata[i]));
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
 * A requirement is `NAME OP VALUE`, on an attribute of the device or a basic or health reading of
 * its card: `memory-free>=40GiB`, `compute-capability>=8.0`, `supports-fp64=true`. `OP` is `=`,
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
  g_auto (Pick) pick = { 0 };

  g_return_val_if_fail (GPU_IS_REGISTRY (self), NULL);

  if (n == 0)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                           "The number of devices to pick must be at least 1");
      return NULL;
    }

  pick = (Pick){ self,
                 g_ptr_array_new_with_free_func ((GDestroyNotify) gpu_requirement_free),
                 gpu_registry_list_devices (self, backend->api, GPU_DEVICE_TYPE_ALL),
                 g_ptr_array_new_with_free_func (g_object_unref),
                 g_ptr_array_new (),
                 g_array_new (FALSE, FALSE, sizeof (GpuContender)),
                 g_string_new (NULL) };

  for (; requirements != NULL && *requirements != NULL; requirements++)
    {
      GpuRequirement *parsed = gpu_requirement_parse (*requirements, backend->device_table, error);

      if (parsed == NULL)
        return NULL;
      g_ptr_array_add (pick.requirements, parsed);
    }

  if (!read_cards (&pick, n > 1, error))
    return NULL;
  for (guint i = 0; i < pick.devices->len; i++)
    if (!consider (&pick, pick.devices->pdata[i], error))
      return NULL;

  if (pick.fit->len >= n)
    return choose (&pick, n);

  g_set_error (error, GPU_ERROR, GPU_ERROR_NOT_FOUND,
               "Too few %s devices: %u wanted, %u found, %u suitable%s", backend->label, n,
               pick.devices->len, pick.fit->len, pick.refusals->str);
  return NULL;
}
