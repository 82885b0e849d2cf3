#include "gpu-device-private.h"

#include "util/gpu-error-private.h"
#include "gpu-card-private.h"
#include "probe/client/gpu-probe-scan-private.h"

static guint refreshed_signal;

/**
 * GpuDevice:
 *
 * A device that runs compute work, as one API sees it.
 *
 * These properties have the same meaning and unit for every API. [class@Gpu.CudaDevice] and
 * [class@Gpu.ClDevice] add all that their driver knows. Reading a property never calls a driver
 * and is safe from any thread. [iface@Gpu.Attributes] tells a missing value from zero.
 */
G_DEFINE_ABSTRACT_TYPE_WITH_CODE (GpuDevice, gpu_device, G_TYPE_OBJECT, GPU_IMPLEMENT_ATTRIBUTES)

enum
{
  PROP_CARD = GPU_FIRST_OTHER_PROPERTY,
};

static void
gpu_device_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  if (id == PROP_CARD)
    g_value_set_object (value, gpu_device_get_card (GPU_DEVICE (object)));
  else
    gpu_record_object_get_property (object, id, value, pspec);
}

static void
gpu_device_class_init (GpuDeviceClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  gpu_record_class_install (object_class, &gpu_device_table);
  object_class->get_property = gpu_device_get_property;

  /**
   * GpuDevice:card:
   *
   * The physical GPU that the device is on, or `NULL` where that is not certain.
   */
  g_object_class_install_property (object_class, PROP_CARD,
                                   g_param_spec_object ("card", NULL, NULL, GPU_TYPE_CARD,
                                                        G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));

  /**
   * GpuDevice::refreshed:
   *
   * Emitted when a scan or a refresh has read the values that can change, whether or not any did,
   * and before `notify`. Whoever keeps copies of them can drop those here.
   */
  refreshed_signal = g_signal_new ("refreshed", GPU_TYPE_DEVICE, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                   NULL, G_TYPE_NONE, 0);
}

static void
gpu_device_init (GpuDevice *self)
{
  gpu_record_object_take (self, gpu_record_new (&gpu_device_table));
}

void
gpu_device_update (GpuDevice *self, const GpuRecord *fresh)
{
  guint *changed = g_newa (guint, fresh->table->n_rows);
  guint n_changed = gpu_record_update (gpu_record_of (self), fresh, changed);

  /* A handler may drop the last reference to a sub-device. */
  g_object_ref (self);
  g_signal_emit (self, refreshed_signal, 0);
  gpu_record_object_notify (self, changed, n_changed);
  g_object_unref (self);
}

/**
 * gpu_device_get_card: (get-property card)
 * @self: a device
 *
 * Gets the physical GPU that the device is on. A device from a snapshot has none.
 *
 * Returns: (transfer none) (nullable): the card, or `NULL` where that is not certain
 */
GpuCard *
gpu_device_get_card (GpuDevice *self)
{
  GpuCard *card;
  guint vendor;

  g_return_val_if_fail (GPU_IS_DEVICE (self), NULL);

  if (!self->parent_instance.live || gpu_device_get_pci_address (self) == NULL)
    return NULL;

  /* In a guest, a driver may report the host's address, which is another device's here. */
  card = gpu_card_list_find_pci (gpu_device_get_pci_address (self));
  vendor = gpu_device_get_vendor_id (self);
  if (card != NULL && vendor != 0 && vendor <= G_MAXUINT16
      && vendor != gpu_card_get_vendor_id (card))
    return NULL;
  return card;
}

typedef struct
{
  const char *id;
  GpuRecord *found;
  char *problem;
} Search;

static gboolean
search_batch (guint source, GPtrArray *records, gpointer data)
{
  g_autoptr (GPtrArray) batch = records;
  Search *search = data;

  for (guint i = 0; i < batch->len && search->found == NULL; i++)
    {
      GpuRecord *record = batch->pdata[i];

      if (record->table == &gpu_problem_table && search->problem == NULL)
        search->problem = g_strdup (gpu_record_get_pointer (record, GPU_PROBLEM_ROW_MESSAGE));
      else if (record->table->parent == &gpu_device_table
               && g_strcmp0 (gpu_record_get_pointer (record, GPU_DEVICE_ROW_ID), search->id) == 0)
        search->found = g_ptr_array_steal_index (batch, i);
    }
  return search->found == NULL;
}

static GpuRecord *
read_through_probe (GpuDevice *self, GError **error)
{
  Search search = { .id = gpu_device_get_id (self) };

  gpu_probe_run (gpu_device_get_api (self), NULL, search_batch, &search);
  if (search.found == NULL)
    gpu_set_error (error, GPU_ERROR_NOT_FOUND, "No driver reports %s any more. %s", search.id,
                   search.problem != NULL ? search.problem : "It may have been removed.");
  g_free (search.problem);
  return search.found;
}

/**
 * gpu_device_refresh:
 * @self: a device
 * @error: return location for an error
 *
 * Reads the values that can change again, and notifies those that did, in the calling thread.
 *
 * A device that has a handle in this process asks its driver. Any other blocks for as long as a
 * scan of its driver, and loads nothing. A device from a snapshot stays as it is.
 *
 * Returns: whether the values are fresh
 */
gboolean
gpu_device_refresh (GpuDevice *self, GError **error)
{
  g_autoptr (GpuRecord) fresh = NULL;

  g_return_val_if_fail (GPU_IS_DEVICE (self), FALSE);

  if (!self->parent_instance.live)
    return TRUE;

  if (gpu_instance_get_handle (self) != NULL)
    fresh =
        G_TYPE_INSTANCE_GET_CLASS (self, GPU_TYPE_DEVICE, GpuDeviceClass)->read_bound (self, error);
  else
    fresh = read_through_probe (self, error);

  if (fresh != NULL)
    gpu_device_update (self, fresh);
  return fresh != NULL;
}

/**
 * gpu_device_to_string:
 * @self: a device
 *
 * The same as [method@Gpu.Attributes.to_string].
 *
 * Returns: (transfer full): `name=value` lines
 */
char *
gpu_device_to_string (GpuDevice *self)
{
  return gpu_attributes_to_string (GPU_ATTRIBUTES (self));
}

/**
 * gpu_device_to_json:
 * @self: a device
 *
 * The same as [method@Gpu.Attributes.to_json].
 *
 * Returns: (transfer full): a JSON object
 */
char *
gpu_device_to_json (GpuDevice *self)
{
  return gpu_attributes_to_json (GPU_ATTRIBUTES (self));
}
