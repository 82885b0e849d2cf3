#include "gpu-card-list-private.h"

#include <string.h>
#include <unistd.h>

#include "devices/gpu-device-private.h"
#include "gpu-card-private.h"
#include "gpu-wsl-private.h"
#include "util/gpu-final-private.h"
#include "util/gpu-hotplug-private.h"
#include "util/gpu-intern-private.h"
#include "util/gpu-listing-private.h"
#include "util/gpu-lock-private.h"
#include "util/gpu-sysfs-private.h"

/**
 * GpuCardList:
 *
 * The machine's physical GPUs, as a list model of [class@Gpu.Card].
 *
 * It holds the PCI display and accelerator devices, whatever owns a DRM or accel node, and the GPUs
 * of systems-on-chip. Discrete cards come first, then integrated ones, those of unknown kind, NPUs,
 * virtual ones and display-only ones; within a kind they are in the order of their addresses.
 *
 * While a main loop runs it follows hotplug: at once through udev, and else within two seconds.
 * That takes polling, which rests while no signal handler would hear of a change; the list then
 * catches up when it is read. A card that comes back is the same object. The list of a snapshot
 * never changes.
 *
 * A list that `g_object_new()` or GtkBuilder makes shows what [func@Gpu.CardList.get_default] does,
 * and listens to that for as long as it lives.
 */
struct _GpuCardList
{
  GpuListing parent_instance;
  GpuCardList *source; /* the default list, which is its own; NULL for a snapshot's */
  gboolean filled;     /* whether sysfs has been read */
  pid_t watcher;       /* the process that follows hotplug */
};

/* Tells init() of the lists that gpudev makes itself. A construct property would be public. */
static _Thread_local gboolean making_bare_list;

G_DEFINE_TYPE_EXTENDED (GpuCardList, gpu_card_list, G_TYPE_OBJECT, GPU_TYPE_FLAG_FINAL,
                        GPU_IMPLEMENT_LISTING)

static void
gpu_card_list_class_init (GpuCardListClass *klass)
{
  /**
   * GpuCardList:item-type:
   *
   * The type of the items, which is [class@Gpu.Card].
   *
   * Since: 0.3
   */
  /**
   * GpuCardList:n-items:
   *
   * The number of cards.
   *
   * Since: 0.3
   */
  gpu_listing_class_install (G_OBJECT_CLASS (klass));
}

static void
copy_source (GpuCardList *self)
{
  g_autoptr (GPtrArray) cards = gpu_listing_ref_items (self->source);

  gpu_listing_set_items (self, cards);
}

static void
gpu_card_list_init (GpuCardList *self)
{
  gpu_listing_set_up (self, GPU_TYPE_CARD);
  if (making_bare_list)
    return;

  self->source = gpu_card_list_get_default ();
  copy_source (self);
  g_signal_connect_object (self->source, "items-changed", G_CALLBACK (copy_source), self,
                           G_CONNECT_SWAPPED);
}

static int
rank (const GpuFoundCard *card)
{
  static const int ranks[] = {
    [GPU_CARD_KIND_DISCRETE] = 0, [GPU_CARD_KIND_INTEGRATED] = 1, [GPU_CARD_KIND_UNKNOWN] = 2,
    [GPU_CARD_KIND_NPU] = 3,      [GPU_CARD_KIND_VIRTUAL] = 4,    [GPU_CARD_KIND_DISPLAY_ONLY] = 5,
  };

  return ranks[gpu_record_get_enum (card->record, GPU_CARD_ROW_KIND)];
}

static int
compare_cards (gconstpointer a, gconstpointer b)
{
  const GpuFoundCard *first = *(GpuFoundCard *const *) a, *second = *(GpuFoundCard *const *) b;
  const char *first_address = gpu_record_get_pointer (first->record, GPU_CARD_ROW_PCI_ADDRESS);
  const char *second_address = gpu_record_get_pointer (second->record, GPU_CARD_ROW_PCI_ADDRESS);

  if (rank (first) != rank (second))
    return rank (first) - rank (second);

  /* Cards on PCI come first, and a longer address has a higher domain. */
  if ((first_address == NULL) != (second_address == NULL))
    return first_address == NULL ? 1 : -1;
  if (first_address != NULL && strlen (first_address) != strlen (second_address))
    return (int) strlen (first_address) - (int) strlen (second_address);
  return g_strcmp0 (gpu_record_get_pointer (first->record, GPU_ID_ROW),
                    gpu_record_get_pointer (second->record, GPU_ID_ROW));
}

/* A card, and its rows that changed. */
typedef struct
{
  GpuCard *card;
  guint n_rows;
  guint rows[];
} Change;

static Change *
update_card (const GpuFoundCard *found)
{
  Change *change = g_malloc (sizeof *change + gpu_card_table.n_rows * sizeof (guint));

  change->card = gpu_card_intern (found);
  change->n_rows = gpu_record_update (gpu_record_of (change->card), found->record, change->rows);
  return change;
}

/**
 * gpu_card_list_refresh:
 * @self: a card list
 *
 * Reads sysfs again, and emits `items-changed` and the cards' `notify` in the calling thread.
 *
 * A program needs this for fresh link values, and for hotplug if it has no main loop.
 * If the process has no descriptor left to look with, the list stays as it is.
 */
void
gpu_card_list_refresh (GpuCardList *self)
{
  guint failures = gpu_sysfs_count_failures ();
  g_autoptr (GPtrArray) found = NULL;
  g_autoptr (GPtrArray) changes = NULL;
  g_autoptr (GPtrArray) after = NULL;

  g_return_if_fail (GPU_IS_CARD_LIST (self));

  if (self->source == NULL)
    return;

  found = gpu_found_card_list_all ();
  gpu_wsl_replace_cards (found, TRUE);
  for (guint i = 0; i < found->len; i++)
    gpu_card_read_facts (found->pdata[i]);
  if (gpu_sysfs_count_failures () != failures)
    return;

  /* Each card has its new values before any signal is emitted. */
  g_ptr_array_sort (found, compare_cards);
  gpu_found_card_mark_default (found);
  changes = g_ptr_array_new_with_free_func (g_free);
  after = g_ptr_array_new ();
  for (guint i = 0; i < found->len; i++)
    {
      Change *change = update_card (found->pdata[i]);

      g_ptr_array_add (changes, change);
      g_ptr_array_add (after, change->card);
    }

  gpu_listing_set_items (self->source, after);
  g_atomic_int_set (&self->source->filled, TRUE);
  for (guint i = 0; i < changes->len; i++)
    {
      const Change *change = changes->pdata[i];

      gpu_record_object_notify (change->card, change->rows, change->n_rows);
    }
  gpu_device_follow_cards ();
}

static gboolean
has_handler (gpointer object, const char *signal)
{
  guint id = g_signal_lookup (signal, G_OBJECT_TYPE (object));

  return g_signal_handler_find (object, G_SIGNAL_MATCH_ID, id, 0, NULL, NULL, NULL) != 0;
}

/* Whether anything that a refresh emits has a handler. */
static gboolean
has_listener (gpointer self)
{
  g_autoptr (GPtrArray) cards_and_devices = gpu_intern_list (GPU_TYPE_ATTRIBUTES);

  for (guint i = 0; i < cards_and_devices->len; i++)
    if (has_handler (cards_and_devices->pdata[i], "notify"))
      return TRUE;
  return has_handler (self, "items-changed") || has_handler (self, "notify");
}

/* A refresh reads each card's link, which touches the card, so it waits for a reason. */
static void
refresh_if_changed (gpointer data)
{
  g_autoptr (GPtrArray) found = gpu_found_card_list_all ();
  g_autoptr (GPtrArray) cards = gpu_listing_ref_items (data);
  gboolean same;

  gpu_wsl_replace_cards (found, FALSE);
  same = found->len == cards->len;
  for (guint i = 0; same && i < found->len; i++)
    same = g_ptr_array_find_with_equal_func (cards, found->pdata[i], (GEqualFunc) gpu_card_matches,
                                             NULL);
  if (!same)
    gpu_card_list_refresh (data);
}

GpuCardList *
gpu_card_list_new_bare (void)
{
  GpuCardList *self;

  making_bare_list = TRUE;
  self = g_object_new (GPU_TYPE_CARD_LIST, NULL);
  making_bare_list = FALSE;
  return self;
}

static gpointer
make_default (void)
{
  GpuCardList *self = gpu_card_list_new_bare ();

  self->source = self;
  return self;
}

GpuCardList *
gpu_card_list_get_unwatched (void)
{
  static gpointer list;
  GpuCardList *self = gpu_lock_ensure_object (&list, make_default);

  if (!g_atomic_int_get (&self->filled))
    gpu_card_list_refresh (self);
  return self;
}

/**
 * gpu_card_list_get_default:
 *
 * Gets this machine's cards. This reads sysfs alone, and does not block. Only under WSL, the first
 * call waits for the probe to list NVIDIA's GPUs.
 *
 * Hotplug is reported in the thread-default main context of the first call.
 *
 * Returns: (transfer none): the list
 */
GpuCardList *
gpu_card_list_get_default (void)
{
  GpuCardList *self = gpu_card_list_get_unwatched ();
  pid_t watcher;

  /* GLib aborts if it has to make the default main context with no descriptor to spare. */
  watcher = g_atomic_int_get (&self->watcher);
  if (watcher != getpid () && gpu_sysfs_can_open_files ()
      && g_atomic_int_compare_and_exchange (&self->watcher, watcher, getpid ()))
    g_atomic_pointer_set (&self->parent_instance.hotplug,
                          gpu_hotplug_watch (refresh_if_changed, has_listener, self));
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
  g_return_val_if_fail (GPU_IS_CARD_LIST (self), NULL);

  return gpu_listing_dup_items (self);
}
