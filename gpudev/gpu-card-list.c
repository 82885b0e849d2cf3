#include "gpu-card-private.h"

#include <glib-unix.h>
#include <libudev.h>

#include "gpu-device-private.h"
#include "sources/gpu-source-private.h"
#include "util/gpu-listing-private.h"
#include "util/gpu-lock-private.h"
#include "util/gpu-sysfs-private.h"

/**
 * GpuCardList:
 *
 * The machine's physical GPUs, as a list model of [class@Gpu.Card].
 *
 * It holds the PCI display and accelerator devices by address, then the DRM devices that are not
 * on PCI. While a main loop runs it follows hotplug, through udev. A card that comes back is the
 * same object.
 */
struct _GpuCardList
{
  GObject parent_instance;
  GPtrArray *cards; /* under the lock; it is never changed, only swapped */
  gboolean filled;  /* whether sysfs has been read */
  gboolean watched;
  struct udev_monitor *udev;
};

static void gpu_card_list_list_model_init (GListModelInterface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (GpuCardList, gpu_card_list, G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (G_TYPE_LIST_MODEL,
                                                      gpu_card_list_list_model_init))

static GPtrArray *
ref_cards (GpuCardList *self)
{
  GPtrArray *cards;

  gpu_lock ();
  cards = g_ptr_array_ref (self->cards);
  gpu_unlock ();
  return cards;
}

static GType
gpu_card_list_get_item_type (GListModel *model)
{
  return GPU_TYPE_CARD;
}

static guint
gpu_card_list_get_n_items (GListModel *model)
{
  g_autoptr (GPtrArray) cards = ref_cards (GPU_CARD_LIST (model));

  return gpu_listing_get_shown (model, cards)->len;
}

static gpointer
gpu_card_list_get_item (GListModel *model, guint position)
{
  g_autoptr (GPtrArray) cards = ref_cards (GPU_CARD_LIST (model));

  return gpu_listing_get_item (model, cards, position);
}

static void
gpu_card_list_list_model_init (GListModelInterface *iface)
{
  iface->get_item_type = gpu_card_list_get_item_type;
  iface->get_n_items = gpu_card_list_get_n_items;
  iface->get_item = gpu_card_list_get_item;
}

static void
gpu_card_list_finalize (GObject *object)
{
  GpuCardList *self = GPU_CARD_LIST (object);

  g_ptr_array_unref (self->cards);
  G_OBJECT_CLASS (gpu_card_list_parent_class)->finalize (object);
}

static void
gpu_card_list_class_init (GpuCardListClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = gpu_card_list_finalize;
}

static void
gpu_card_list_init (GpuCardList *self)
{
  self->cards = g_ptr_array_new ();
}

/**
 * gpu_card_list_refresh:
 * @self: a card list
 *
 * Reads sysfs again, and emits `items-changed` and the cards' `notify` in the calling thread.
 *
 * A program needs this for fresh link values, and for hotplug if it has no main loop or no udev.
 * If the process has no descriptor left to look with, the list stays as it is.
 */
void
gpu_card_list_refresh (GpuCardList *self)
{
  guint failures = gpu_sysfs_count_failures ();
  g_autoptr (GPtrArray) found = NULL;
  g_autoptr (GPtrArray) before = NULL;
  g_autoptr (GPtrArray) after = NULL;

  g_return_if_fail (GPU_IS_CARD_LIST (self));

  found = gpu_found_card_list_all ();
  for (guint i = 0; i < found->len; i++)
    gpu_sources_read_facts (found->pdata[i]);
  if (gpu_sysfs_count_failures () != failures)
    return;

  after = g_ptr_array_new ();
  for (guint i = 0; i < found->len; i++)
    g_ptr_array_add (after, gpu_card_intern (found->pdata[i]));

  gpu_lock ();
  before = g_steal_pointer (&self->cards);
  self->cards = g_ptr_array_ref (after);
  gpu_unlock ();
  g_atomic_int_set (&self->filled, TRUE);

  gpu_listing_announce (G_LIST_MODEL (self), before, after);
  for (guint i = 0; i < found->len; i++)
    gpu_record_object_update (after->pdata[i], ((GpuFoundCard *) found->pdata[i])->record);
  gpu_device_follow_cards ();
}

static gboolean
on_uevents (int fd, GIOCondition condition, gpointer data)
{
  GpuCardList *self = data;
  struct udev_device *device;

  /* One card makes a burst of these, and one look at sysfs answers them all. */
  while ((device = udev_monitor_receive_device (self->udev)) != NULL)
    udev_device_unref (device);
  gpu_card_list_refresh (self);
  return G_SOURCE_CONTINUE;
}

static gboolean
start_watching (gpointer data)
{
  static const char *const subsystems[] = { "pci", "drm", "accel" };
  GpuCardList *self = data;

  /* A sandbox may refuse the socket. Then only refresh() finds new cards. */
  self->udev = udev_monitor_new_from_netlink (udev_new (), "udev");
  for (guint i = 0; self->udev != NULL && i < G_N_ELEMENTS (subsystems); i++)
    udev_monitor_filter_add_match_subsystem_devtype (self->udev, subsystems[i], NULL);

  if (self->udev != NULL && udev_monitor_enable_receiving (self->udev) >= 0)
    {
      g_autoptr (GSource) source = g_unix_fd_source_new (udev_monitor_get_fd (self->udev), G_IO_IN);

      g_source_set_callback (source, G_SOURCE_FUNC (on_uevents), self, NULL);
      g_source_attach (source, g_source_get_context (g_main_current_source ()));
    }

  /* A card may have come or gone before the main loop began. */
  gpu_card_list_refresh (self);
  return G_SOURCE_REMOVE;
}

/**
 * gpu_card_list_get_default:
 *
 * Gets this machine's cards. This reads sysfs alone, and does not block.
 *
 * Hotplug is reported in the thread-default main context of the first call.
 *
 * Returns: (transfer none): the list
 */
GpuCardList *
gpu_card_list_get_default (void)
{
  static gpointer list;
  GpuCardList *self = gpu_lock_ensure_object (&list, GPU_TYPE_CARD_LIST);

  if (!g_atomic_int_get (&self->filled))
    gpu_card_list_refresh (self);

  /* From the main loop, so that a program which has none never subscribes to udev. GLib aborts if
   * it has to make the default main context with no descriptor to spare. */
  if (!g_atomic_int_get (&self->watched) && gpu_sysfs_can_open_files ()
      && g_atomic_int_compare_and_exchange (&self->watched, FALSE, TRUE))
    {
      g_autoptr (GSource) idle = g_idle_source_new ();

      g_source_set_callback (idle, start_watching, self, NULL);
      g_source_attach (idle, g_main_context_get_thread_default ());
    }
  return self;
}

/**
 * gpu_card_list_list_cards:
 * @self: a card list
 *
 * Lists the cards as an array, which every binding can iterate. Safe from any thread.
 *
 * Returns: (transfer container) (element-type GpuCard): the cards
 */
GPtrArray *
gpu_card_list_list_cards (GpuCardList *self)
{
  g_autoptr (GPtrArray) cards = NULL;

  g_return_val_if_fail (GPU_IS_CARD_LIST (self), NULL);

  cards = ref_cards (self);
  return gpu_listing_copy_objects (cards);
}
