#include "gpu-registry-private.h"

#include "cards/gpu-card-list-private.h"
#include "cards/gpu-card-private.h"
#include "util/gpu-final-private.h"
#include "util/gpu-listing-private.h"
#include "util/gpu-lock-private.h"

/**
 * GpuRegistry:
 *
 * The devices of this machine, or of a snapshot, as a list model of [class@Gpu.Device].
 *
 * The order is fixed: the GPUs of each API, in the order of [flags@Gpu.Api], then the rest. The
 * `list_` methods and [method@Gpu.Registry.find] are safe from any thread. The list model is for
 * the thread that scans.
 */
struct _GpuRegistry
{
  GpuListing parent_instance; /* its items are the contents' devices */
  GpuContents *contents;      /* under the lock */
  GpuCardList *cards;         /* a snapshot's; the default registry has no use for it */
  gboolean identify;
};

G_DEFINE_TYPE_EXTENDED (GpuRegistry, gpu_registry, G_TYPE_OBJECT, GPU_TYPE_FLAG_FINAL,
                        GPU_IMPLEMENT_LISTING)

/* Whoever asks for all of these also gets the devices of no known type. */
#define EVERY_TYPE                                                     \
  (GPU_DEVICE_TYPE_DEFAULT | GPU_DEVICE_TYPE_CPU | GPU_DEVICE_TYPE_GPU \
   | GPU_DEVICE_TYPE_ACCELERATOR | GPU_DEVICE_TYPE_CUSTOM)

static guint problems_changed_signal;

GpuContents *
gpu_registry_ref_contents (GpuRegistry *self)
{
  GpuContents *contents;

  gpu_lock ();
  contents = g_atomic_rc_box_acquire (self->contents);
  gpu_unlock ();
  return contents;
}

gboolean
gpu_registry_swap_contents (GpuRegistry *self, GpuContents *expected, GpuContents *contents)
{
  g_autoptr (GPtrArray) before = NULL;

  gpu_lock ();
  if (self->contents == expected)
    {
      before = g_steal_pointer (&self->parent_instance.items);
      self->parent_instance.items = g_ptr_array_ref (contents->devices);
      self->contents = g_atomic_rc_box_acquire (contents);
    }
  gpu_unlock ();

  if (before == NULL)
    return FALSE;

  gpu_driver_object_set_scan_problems (contents->problems);
  gpu_listing_announce (self, before, contents->devices);
  if (!gpu_listing_equal (expected->problems, contents->problems))
    g_signal_emit (self, problems_changed_signal, 0);
  gpu_contents_unref (expected);
  return TRUE;
}

static void
gpu_registry_finalize (GObject *object)
{
  GpuRegistry *self = GPU_REGISTRY (object);

  gpu_contents_unref (self->contents);
  g_object_unref (self->cards);
  gpu_listing_finalize (object);
}

static void
gpu_registry_class_init (GpuRegistryClass *klass)
{
  /**
   * GpuRegistry:item-type:
   *
   * The type of the items, which is [class@Gpu.Device].
   *
   * Since: 0.3
   */
  /**
   * GpuRegistry:n-items:
   *
   * The number of devices.
   *
   * Since: 0.3
   */
  gpu_listing_class_install (G_OBJECT_CLASS (klass));
  G_OBJECT_CLASS (klass)->finalize = gpu_registry_finalize;

  /**
   * GpuRegistry::problems-changed:
   *
   * Emitted when a scan changes what [method@Gpu.Registry.list_problems] gives.
   */
  problems_changed_signal = g_signal_new ("problems-changed", GPU_TYPE_REGISTRY, G_SIGNAL_RUN_LAST,
                                          0, NULL, NULL, NULL, G_TYPE_NONE, 0);
}

static void
gpu_registry_init (GpuRegistry *self)
{
  gpu_listing_set_up (self, GPU_TYPE_DEVICE);
  self->contents = gpu_contents_new ();
  self->cards = gpu_card_list_new_bare ();
}

static gpointer
make_empty (void)
{
  return g_object_new (GPU_TYPE_REGISTRY, NULL);
}

GpuRegistry *
gpu_registry_new_fixed (GpuContents *contents)
{
  GpuRegistry *self = make_empty ();

  gpu_contents_unref (self->contents);
  self->contents = contents;
  gpu_listing_set_items (self, contents->devices);
  gpu_card_make_siblings (contents->cards);
  gpu_listing_set_items (self->cards, contents->cards);
  self->identify = TRUE;
  return self;
}

/**
 * gpu_registry_peek_default:
 *
 * Gets this machine's registry as it is, with no scan, for programs that must not block.
 *
 * Returns: (transfer none): the registry, which is empty until the first scan
 */
GpuRegistry *
gpu_registry_peek_default (void)
{
  static gpointer registry;

  return gpu_lock_ensure_object (&registry, make_empty);
}

/**
 * gpu_registry_list_devices:
 * @self: a registry
 * @apis: the APIs to include
 * @types: the kinds of device to include
 *
 * Lists the devices that have one of @apis and one of @types.
 *
 * Returns: (transfer container) (element-type GpuDevice): the devices
 */
GPtrArray *
gpu_registry_list_devices (GpuRegistry *self, GpuApi apis, GpuDeviceType types)
{
  g_autoptr (GpuContents) contents = NULL;
  GPtrArray *devices;

  g_return_val_if_fail (GPU_IS_REGISTRY (self), NULL);

  contents = gpu_registry_ref_contents (self);
  devices = g_ptr_array_new_with_free_func (g_object_unref);
  for (guint i = 0; i < contents->devices->len; i++)
    {
      GpuDevice *device = contents->devices->pdata[i];

      if ((gpu_device_get_api (device) & apis)
          && ((types & EVERY_TYPE) == EVERY_TYPE || (gpu_device_get_device_type (device) & types)))
        g_ptr_array_add (devices, g_object_ref (device));
    }
  return devices;
}

/**
 * gpu_registry_list_devices_for_card:
 * @self: a registry
 * @card: a card
 *
 * Lists the devices whose [property@Gpu.Device:card] is @card.
 *
 * Returns: (transfer container) (element-type GpuDevice): the devices
 */
GPtrArray *
gpu_registry_list_devices_for_card (GpuRegistry *self, GpuCard *card)
{
  GPtrArray *devices;

  g_return_val_if_fail (GPU_IS_REGISTRY (self) && GPU_IS_CARD (card), NULL);

  devices = gpu_registry_list_devices (self, GPU_API_ALL, GPU_DEVICE_TYPE_ALL);
  for (guint i = devices->len; i-- > 0;)
    if (gpu_device_get_card (devices->pdata[i]) != card
        && gpu_device_get_instance (devices->pdata[i]) != card)
      g_ptr_array_remove_index (devices, i);
  return devices;
}

/**
 * gpu_registry_list_platforms:
 * @self: a registry
 *
 * Lists the OpenCL platforms in the order of their devices, then those that have none.
 *
 * Returns: (transfer container) (element-type GpuClPlatform): the platforms
 */
GPtrArray *
gpu_registry_list_platforms (GpuRegistry *self)
{
  g_autoptr (GpuContents) contents = NULL;

  g_return_val_if_fail (GPU_IS_REGISTRY (self), NULL);

  contents = gpu_registry_ref_contents (self);
  return gpu_listing_copy_objects (contents->platforms);
}

/**
 * gpu_registry_list_problems:
 * @self: a registry
 *
 * Lists why drivers could not be used.
 *
 * Returns: (transfer container) (element-type GpuProblem): the problems
 */
GPtrArray *
gpu_registry_list_problems (GpuRegistry *self)
{
  g_autoptr (GpuContents) contents = NULL;

  g_return_val_if_fail (GPU_IS_REGISTRY (self), NULL);

  contents = gpu_registry_ref_contents (self);
  return gpu_listing_copy_objects (contents->problems);
}

/**
 * gpu_registry_get_cards:
 * @self: a registry
 *
 * Gets the cards that the registry's devices lead to: a snapshot's own, or for this machine
 * [func@Gpu.CardList.get_default].
 *
 * Returns: (transfer none): the cards
 *
 * Since: 0.2
 */
GpuCardList *
gpu_registry_get_cards (GpuRegistry *self)
{
  g_return_val_if_fail (GPU_IS_REGISTRY (self), NULL);

  return self == gpu_registry_peek_default () ? gpu_card_list_get_default () : self->cards;
}

/**
 * gpu_registry_dup_time:
 * @self: a registry
 *
 * Gets the time at which a snapshot was made.
 *
 * Returns: (transfer full) (nullable): the time; `NULL` for this machine's registry, and for a
 *   snapshot from gpudev 0.1, which says nothing of cards either
 *
 * Since: 0.2
 */
GDateTime *
gpu_registry_dup_time (GpuRegistry *self)
{
  g_autoptr (GpuContents) contents = NULL;

  g_return_val_if_fail (GPU_IS_REGISTRY (self), NULL);

  contents = gpu_registry_ref_contents (self);
  return contents->time != NULL ? g_date_time_new_from_iso8601 (contents->time, NULL) : NULL;
}

/**
 * gpu_registry_set_identify:
 * @self: a registry
 * @identify: whether to tell which machine this is
 *
 * Sets whether the registry's snapshots hold the host's name and the cards' serial numbers.
 *
 * It starts off for this machine, since snapshots get pasted into bug reports. It starts on for a
 * snapshot that was opened, which so keeps what its file had.
 *
 * Since: 0.2
 */
void
gpu_registry_set_identify (GpuRegistry *self, gboolean identify)
{
  g_return_if_fail (GPU_IS_REGISTRY (self));

  g_atomic_int_set (&self->identify, identify);
}

gboolean
gpu_registry_get_identify (GpuRegistry *self)
{
  return g_atomic_int_get (&self->identify);
}
