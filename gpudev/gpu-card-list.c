#include "gpu-card-private.h"

#include <glib-unix.h>
#include <libudev.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "util/gpu-listing-private.h"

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
  GMutex lock;
  GPtrArray *cards;  /* never changed, only swapped */
  GHashTable *known; /* every card that was ever listed, for good */
  struct udev_monitor *udev;
};

static void gpu_card_list_list_model_init (GListModelInterface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (GpuCardList, gpu_card_list, G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (G_TYPE_LIST_MODEL,
                                                      gpu_card_list_list_model_init))

static GPtrArray *
ref_cards (GpuCardList *self)
{
  g_autoptr (GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new (&self->lock);

  return g_ptr_array_ref (self->cards);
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
  g_hash_table_unref (self->known);
  g_mutex_clear (&self->lock);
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
  g_mutex_init (&self->lock);
  self->cards = g_ptr_array_new ();
  self->known = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_object_unref);
}

/* Leaves the found record in place if the card was known, as news for it. */
static GpuCard *
obtain_card (GpuCardList *self, GpuFoundCard *found)
{
  /* Another model may be plugged into the same slot. */
  g_autofree char *key = g_strdup_printf (
      "%s %x:%x", (const char *) gpu_record_get_pointer (found->record, GPU_CARD_ROW_ID),
      (guint) gpu_record_get_uint (found->record, GPU_CARD_ROW_VENDOR_ID),
      (guint) gpu_record_get_uint (found->record, GPU_CARD_ROW_DEVICE_ID));
  GpuCard *card = g_hash_table_lookup (self->known, key);

  if (card == NULL)
    g_hash_table_insert (self->known, g_steal_pointer (&key), card = gpu_card_new (found));
  return card;
}

/**
 * gpu_card_list_refresh:
 * @self: a card list
 *
 * Reads sysfs again, and emits `items-changed` and the cards' `notify` in the calling thread.
 *
 * A program needs this for fresh link values, and for hotplug if it has no main loop or no udev.
 */
void
gpu_card_list_refresh (GpuCardList *self)
{
  g_autoptr (GPtrArray) found = NULL;
  g_autoptr (GPtrArray) before = NULL;
  g_autoptr (GPtrArray) after = NULL;

  g_return_if_fail (GPU_IS_CARD_LIST (self));

  found = gpu_card_find_all ();
  after = g_ptr_array_new ();

  g_mutex_lock (&self->lock);
  for (guint i = 0; i < found->len; i++)
    g_ptr_array_add (after, obtain_card (self, found->pdata[i]));
  before = g_steal_pointer (&self->cards);
  self->cards = g_ptr_array_ref (after);
  g_mutex_unlock (&self->lock);

  gpu_listing_announce (G_LIST_MODEL (self), before, after);
  for (guint i = 0; i < found->len; i++)
    if (((GpuFoundCard *) found->pdata[i])->record != NULL)
      gpu_record_object_update (after->pdata[i], ((GpuFoundCard *) found->pdata[i])->record);
}

static GpuCardList *
get_unwatched (void)
{
  static GpuCardList *list;

  if (g_once_init_enter (&list))
    {
      GpuCardList *self = g_object_new (GPU_TYPE_CARD_LIST, NULL);

      gpu_card_list_refresh (self);
      g_once_init_leave (&list, self);
    }
  return list;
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

/* GLib aborts if it has to make the default main context without one. */
static gboolean
has_spare_descriptor (void)
{
  int fd = eventfd (0, EFD_CLOEXEC);

  return fd >= 0 && close (fd) == 0;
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
  static gsize watched;
  GpuCardList *self = get_unwatched ();

  /* From the main loop, so that a program which has none never subscribes to udev. */
  if (g_atomic_pointer_get (&watched) == 0 && has_spare_descriptor ()
      && g_once_init_enter (&watched))
    {
      g_autoptr (GSource) idle = g_idle_source_new ();

      g_source_set_callback (idle, start_watching, self, NULL);
      g_source_attach (idle, g_main_context_get_thread_default ());
      g_once_init_leave (&watched, TRUE);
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

GpuCard *
gpu_card_list_find_pci (const char *address)
{
  g_autoptr (GPtrArray) cards = ref_cards (get_unwatched ());

  for (guint i = 0; i < cards->len; i++)
    if (g_strcmp0 (gpu_card_get_pci_address (cards->pdata[i]), address) == 0)
      return cards->pdata[i];
  return NULL;
}
