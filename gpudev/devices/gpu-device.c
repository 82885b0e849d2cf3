#include "gpu-device-private.h"

#include "backends/gpu-backend-private.h"
#include "cards/gpu-card-private.h"
#include "util/gpu-intern-private.h"
#include "util/gpu-lock-private.h"
#include "util/gpu-sysfs-private.h"

static GParamSpec *card_pspec;
static guint refreshed_signal;

/**
 * GpuDevice:
 *
 * A device that runs compute work, as one API sees it.
 *
 * These properties have the same meaning and unit for every API. [class@Gpu.CudaDevice] and
 * [class@Gpu.ClDevice] add all that their driver knows. Reading a property never calls a driver
 * and is safe from any thread. [iface@Gpu.Attributes] tells a missing value from zero.
 *
 * [property@Gpu.Device:id] is the same in every process. It is made of:
 *
 * - For CUDA, the UUID, and never the ordinal.
 * - For OpenCL, the ICD's real path, which a driver update can change; then the UUID or PCI address
 *   or, lacking both, the position and name.
 * - For Vulkan, the driver; then the UUID or PCI address or, lacking both, the maker's and model's
 *   numbers.
 *
 * If another model is put in the same slot, it may get the same id, but it is another object.
 */
G_DEFINE_ABSTRACT_TYPE_WITH_CODE (GpuDevice, gpu_device, G_TYPE_OBJECT, GPU_IMPLEMENT_ATTRIBUTES)

enum
{
  PROP_CARD = GPU_FIRST_OTHER_PROPERTY,
  PROP_INSTANCE,
};

static void
gpu_device_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  if (id == PROP_CARD)
    g_value_set_object (value, gpu_device_get_card (GPU_DEVICE (object)));
  else if (id == PROP_INSTANCE)
    g_value_set_object (value, gpu_device_get_instance (GPU_DEVICE (object)));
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
   *
   * The two are matched by PCI address, or for Vulkan also by the file in `/dev/dri`.
   *
   * It follows the card as that is unplugged and comes back, and notifies.
   */
  card_pspec = g_param_spec_object ("card", NULL, NULL, GPU_TYPE_CARD,
                                    G_PARAM_READABLE | G_PARAM_STATIC_STRINGS);
  g_object_class_install_property (object_class, PROP_CARD, card_pspec);

  /**
   * GpuDevice:instance:
   *
   * The MIG instance of [property@Gpu.Device:card] that the device is, or `NULL`.
   *
   * An API that does not say that a device is an instance has it only after
   * [method@Gpu.CardList.scan]. This does not notify.
   *
   * Since: 0.3
   */
  g_object_class_install_property (object_class, PROP_INSTANCE,
                                   g_param_spec_object ("instance", NULL, NULL, GPU_TYPE_CARD,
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
  self->listed_number = -1;
}

guint
gpu_device_next_serial (void)
{
  static guint last;

  return g_atomic_int_add (&last, 1) + 1;
}

/* Leaves @card alone if the driver tells no place. Returns FALSE if this could not look. */
static gboolean
find_card_at_place (GpuDevice *self, GpuCard **card)
{
  const GpuRecord *record = gpu_record_of (self);
  const char *address = gpu_device_get_pci_address (self);
  guint node_row = gpu_backend_find_for_table (record->table)->node_row;

  if (address != NULL)
    return gpu_card_find_pci (address, card);
  if (node_row != 0 && gpu_record_has (record, node_row))
    return gpu_card_find_node (gpu_record_get_uint (record, node_row), card);
  if (gpu_device_get_vendor_id (self) == GPU_VENDOR_NVIDIA && gpu_device_get_integrated (self))
    return gpu_card_find_jetson (card);
  return TRUE;
}

/* Returns whether the card changed. Unless the driver has just confirmed the device's address,
 * another card in that slot is not the device's. */
static gboolean
find_card (GpuDevice *self, gboolean confirmed)
{
  guint vendor = gpu_device_get_vendor_id (self);
  GpuCard *card = NULL;
  gboolean changed;

  if (self->whole != NULL || !find_card_at_place (self, &card))
    return FALSE;

  /* In a guest, a driver may report the host's address, which is another device's here. */
  if (card != NULL && gpu_card_get_pci_address (card) != NULL && vendor != 0
      && vendor <= G_MAXUINT16 && vendor != gpu_card_get_vendor_id (card))
    card = NULL;

  gpu_lock ();
  if (confirmed || self->last_card == NULL)
    self->last_card = card;
  if (card != self->last_card)
    card = NULL;
  changed = self->card != card;
  g_atomic_pointer_set (&self->card, card);
  gpu_unlock ();
  return changed;
}

gpointer
gpu_device_intern (const GpuRecord *record)
{
  GpuDevice *self = gpu_driver_object_intern (record);

  if (find_card (self, FALSE))
    g_object_notify_by_pspec (G_OBJECT (self), card_pspec);
  return self;
}

void
gpu_device_follow_cards (void)
{
  g_autoptr (GPtrArray) devices = gpu_intern_list (GPU_TYPE_DEVICE);

  for (guint i = 0; i < devices->len; i++)
    if (find_card (devices->pdata[i], FALSE))
      g_object_notify_by_pspec (devices->pdata[i], card_pspec);
}

static gboolean
accept_serial (GpuDevice *self, guint serial)
{
  gboolean newest;

  gpu_lock ();
  newest = serial >= self->serial;
  if (newest)
    g_atomic_int_set (&self->serial, serial);
  gpu_unlock ();
  return newest;
}

void
gpu_device_update (GpuDevice *self, const GpuRecord *fresh, guint serial)
{
  guint *changed = g_newa (guint, fresh->table->n_rows);
  gboolean card_changed;
  guint n_changed;

  if (!accept_serial (self, serial))
    return;

  n_changed = gpu_record_update (gpu_record_of (self), fresh, changed);
  card_changed = find_card (self, TRUE);

  /* A handler may drop the last reference to a sub-device. */
  g_object_ref (self);
  g_signal_emit (self, refreshed_signal, 0);
  gpu_record_object_notify (self, changed, n_changed);
  if (card_changed)
    g_object_notify_by_pspec (G_OBJECT (self), card_pspec);
  g_object_unref (self);
}

void
gpu_device_set_listed_number (GpuDevice *self, const GpuRecord *record)
{
  guint row = gpu_backend_find_for_table (record->table)->number_row;

  if (row != 0 && gpu_record_has (record, row))
    g_atomic_int_set (&self->listed_number, (int) gpu_record_get_int (record, row));
}

void
gpu_device_set_replayed_card (GpuDevice *self, GpuCard *card)
{
  self->card = card;
  g_object_set_data_full (G_OBJECT (self), "gpu-replayed-card", g_object_ref (card),
                          g_object_unref);
}

/**
 * gpu_device_get_card: (get-property card)
 * @self: a device
 *
 * Gets the physical GPU that the device is on. A snapshot's device has one of the snapshot's.
 *
 * Returns: (transfer none) (nullable): the card, or `NULL` where that is not certain
 */
GpuCard *
gpu_device_get_card (GpuDevice *self)
{
  g_return_val_if_fail (GPU_IS_DEVICE (self), NULL);

  return self->whole != NULL ? gpu_device_get_card (self->whole)
                             : g_atomic_pointer_get (&self->card);
}

/**
 * gpu_device_get_instance: (get-property instance)
 * @self: a device
 *
 * Gets the MIG instance that the device is.
 *
 * Returns: (transfer none) (nullable): the instance, or `NULL` for a whole card's device
 *
 * Since: 0.3
 */
GpuCard *
gpu_device_get_instance (GpuDevice *self)
{
  GpuCard *card;
  const char *uuid;

  g_return_val_if_fail (GPU_IS_DEVICE (self), NULL);

  card = gpu_device_get_card (self);
  uuid = gpu_device_get_uuid (self);
  if (card == NULL || uuid == NULL)
    return NULL;

  if (self->parent_instance.live && gpu_backend_is_instance (gpu_record_of (self), FALSE))
    return gpu_card_intern_instance (card, uuid, gpu_device_get_name (self));
  return gpu_card_find_instance (card, uuid);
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
