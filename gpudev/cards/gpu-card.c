#include "gpu-card-private.h"

#include "gpu-wsl-private.h"
#include "sources/gpu-source-private.h"
#include "sources/pci/gpu-nodes-private.h"
#include "util/gpu-final-private.h"
#include "util/gpu-intern-private.h"
#include "util/gpu-listing-private.h"
#include "util/gpu-lock-private.h"
#include "util/gpu-sysfs-private.h"

/**
 * GpuCard:
 *
 * One physical GPU, as the kernel shows it in sysfs, or one of its [property@Gpu.Card:instances].
 *
 * Listing cards loads no driver and wakes no card. [property@Gpu.Device:card] leads here from a
 * device, and [class@Gpu.Monitor] reads what the card is doing.
 *
 * [property@Gpu.Card:name] is the name on the card's box, if the driver, libdrm's `amdgpu.ids` or
 * `pci.ids` knows it. Otherwise it is the maker and the model's number. A card that is not on PCI
 * is named after its entry in the device tree.
 *
 * [property@Gpu.Card:is-default] marks the card with the built-in panel, else one with a display in
 * use, else the boot display's. A compositor that was told to use another is not asked.
 *
 * [property@Gpu.Card:link-speed], [property@Gpu.Card:link-width] and their maximums describe the
 * PCI Express link between the card and its slot. An Arc or a Radeon may have a PCI Express switch
 * on the card, and the link behind that switch is not the one reported. The values are missing for
 * an Arc that a virtual machine was given without its switch.
 */
struct _GpuCard
{
  GpuRecordObject parent_instance;
  gboolean live;      /* neither inert nor a snapshot's */
  const char *folder; /* interned; NULL under WSL */
  GBytes *reading;    /* holds a GpuReading; under the lock */
  gboolean awaits_facts;
  GpuListing *instances;
  GpuCard *whole; /* of an instance; weak, since a snapshot's card owns its instances */
};

G_DEFINE_TYPE_EXTENDED (GpuCard, gpu_card, G_TYPE_OBJECT, GPU_TYPE_FLAG_FINAL,
                        GPU_IMPLEMENT_ATTRIBUTES)

#define ROW(name) GPU_CARD_ROW_##name

enum
{
  PROP_INSTANCES = GPU_FIRST_OTHER_PROPERTY,
};

static void
gpu_card_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  if (id == PROP_INSTANCES)
    g_value_set_object (value, GPU_CARD (object)->instances);
  else
    gpu_record_object_get_property (object, id, value, pspec);
}

static void
gpu_card_finalize (GObject *object)
{
  g_clear_weak_pointer (&GPU_CARD (object)->whole);
  g_object_unref (GPU_CARD (object)->instances);
  g_clear_pointer (&GPU_CARD (object)->reading, g_bytes_unref);
  gpu_record_object_finalize (object);
}

static void
gpu_card_class_init (GpuCardClass *klass)
{
  gpu_record_class_install (G_OBJECT_CLASS (klass), &gpu_card_table);
  G_OBJECT_CLASS (klass)->finalize = gpu_card_finalize;
  G_OBJECT_CLASS (klass)->get_property = gpu_card_get_property;

  /**
   * GpuCard:instances:
   *
   * The card's MIG instances, as a list model of [class@Gpu.Card].
   *
   * It is empty until the card has its facts, and each [method@Gpu.CardList.scan] brings it up to
   * date. A monitor of an instance gives its own memory and processes, and the card's other
   * readings.
   *
   * Since: 0.3
   */
  g_object_class_install_property (G_OBJECT_CLASS (klass), PROP_INSTANCES,
                                   g_param_spec_object ("instances", NULL, NULL, G_TYPE_LIST_MODEL,
                                                        G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
}

static void
gpu_card_init (GpuCard *self)
{
  gpu_record_object_take (self, gpu_record_new (&gpu_card_table));
  self->instances = gpu_listing_new (GPU_TYPE_CARD);
}

static void
copy_driver_facts (GpuRecord *to, const GpuRecord *from)
{
  for (guint row = 0; row < gpu_card_table.n_rows; row++)
    if (gpu_card_table.rows[row].readings & GPU_READINGS_FACTS)
      gpu_record_copy_cell (to, row, from, row);
}

static GpuCard *
lookup (const GpuFoundCard *found)
{
  g_autofree char *identity = gpu_found_card_identify (found->record);

  return gpu_intern_lookup (identity);
}

GpuCard *
gpu_card_intern (const GpuFoundCard *found)
{
  g_autofree char *identity = gpu_found_card_identify (found->record);
  GpuCard *known = gpu_intern_lookup (identity);
  GpuCard *made;

  if (known != NULL)
    return known;

  made = gpu_record_object_new (gpu_record_copy (found->record));
  made->live = TRUE;
  made->folder = g_intern_string (found->folder);
  made->awaits_facts = gpu_found_card_is_suspended (found);
  return gpu_intern_add (identity, made);
}

void
gpu_card_read_facts (GpuFoundCard *found)
{
  static const guint kept[] = { ROW (NAME),           ROW (VENDOR),         ROW (KIND),
                                ROW (MAX_LINK_SPEED), ROW (MAX_LINK_WIDTH), ROW (SLOT_LINK_SPEED),
                                ROW (SLOT_LINK_WIDTH) };
  GpuCard *known = lookup (found);
  g_autoptr (GpuRecord) old = known != NULL ? gpu_record_copy (gpu_record_of (known)) : NULL;

  for (guint i = 0; old != NULL && i < G_N_ELEMENTS (kept); i++)
    gpu_record_copy_cell (found->record, kept[i], old, kept[i]);
  if (old != NULL
      && g_strcmp0 (gpu_record_get_pointer (old, ROW (KERNEL_DRIVER)),
                    gpu_record_get_pointer (found->record, ROW (KERNEL_DRIVER)))
             == 0)
    {
      copy_driver_facts (found->record, old);
      gpu_record_copy_cell (found->record, GPU_CARD_ROW_COMPUTE_NODE, old,
                            GPU_CARD_ROW_COMPUTE_NODE);
    }
  if (found->folder != NULL)
    gpu_sources_read_facts (found);
}

gboolean
gpu_card_matches (GpuCard *self, const GpuFoundCard *found)
{
  static const guint rows[] = { ROW (KERNEL_DRIVER), ROW (PRIMARY_NODE), ROW (RENDER_NODE) };
  gboolean same = self != NULL && lookup (found) == self;

  for (guint i = 0; same && i < G_N_ELEMENTS (rows); i++)
    same = g_strcmp0 (gpu_record_get_interned (gpu_record_of (self), rows[i]),
                      gpu_record_get_pointer (found->record, rows[i]))
           == 0;

  /* What tells the kind may come a moment after the nodes. */
  return same
         && (gpu_card_get_kind (self) != GPU_CARD_KIND_UNKNOWN
             || gpu_found_card_find_kind (found) == GPU_CARD_KIND_UNKNOWN);
}

/* @found may be NULL. @failures is what gpu_sysfs_count_failures() gave before the search. */
static gboolean
conclude_search (GpuFoundCard *found, guint failures, GpuCard **card)
{
  if (found != NULL && found->folder != NULL && lookup (found) == NULL)
    gpu_sources_read_facts (found);
  if (gpu_sysfs_count_failures () != failures)
    return FALSE;

  *card = found != NULL ? gpu_card_intern (found) : NULL;
  return TRUE;
}

gboolean
gpu_card_find_pci (const char *address, GpuCard **card)
{
  guint failures = gpu_sysfs_count_failures ();
  g_autofree char *folder = g_strconcat (GPU_SYSFS_PCI "/", address, NULL);
  g_autoptr (GpuFoundCard) found = gpu_found_card_new (folder) ?: gpu_wsl_find_card (address);

  return conclude_search (found, failures, card);
}

gboolean
gpu_card_find_node (guint64 minor, GpuCard **card)
{
  guint failures = gpu_sysfs_count_failures ();
  g_autofree char *node = g_strdup_printf ("/dev/dri/renderD%" G_GUINT64_FORMAT, minor);
  g_autoptr (GPtrArray) all = gpu_found_card_list_all ();

  for (guint i = 0; i < all->len; i++)
    {
      GpuFoundCard *found = all->pdata[i];

      if (g_strcmp0 (gpu_record_get_pointer (found->record, ROW (RENDER_NODE)), node) == 0)
        return conclude_search (found, failures, card);
    }
  return conclude_search (NULL, failures, card);
}

gboolean
gpu_card_find_jetson (GpuCard **card)
{
  guint failures = gpu_sysfs_count_failures ();
  g_autoptr (GPtrArray) all = gpu_found_card_list_all ();

  for (guint i = 0; i < all->len; i++)
    if (gpu_nodes_is_jetson_driver (gpu_found_card_get_driver (all->pdata[i])))
      return conclude_search (all->pdata[i], failures, card);
  return conclude_search (NULL, failures, card);
}

GpuRecord *
gpu_card_make_target (GpuCard *self)
{
  GpuCard *whole = gpu_card_get_whole (self);
  g_autoptr (GpuRecord) record = gpu_record_copy (gpu_record_of (whole));
  const GpuFoundCard card = { record, (char *) whole->folder };
  GpuRecord *target;

  if (!whole->live)
    return NULL;

  target = gpu_record_new (&gpu_target_table);
  gpu_record_take (target, GPU_TARGET_ROW_IDENTITY, gpu_found_card_identify (record));
  if (whole->folder != NULL)
    gpu_record_take (target, GPU_TARGET_ROW_FOLDER, g_utf8_make_valid (whole->folder, -1));
  else
    {
      gpu_record_copy_cell (target, GPU_TARGET_ROW_VENDOR_ID, record, ROW (VENDOR_ID));
      gpu_record_copy_cell (target, GPU_TARGET_ROW_PCI_ADDRESS, record, ROW (PCI_ADDRESS));
    }
  if (self != whole)
    gpu_record_copy_cell (target, GPU_TARGET_ROW_UUID, gpu_record_of (self), ROW (UUID));
  gpu_record_take (target, GPU_TARGET_ROW_LIBRARY, g_strdup (gpu_sources_get_library (&card)));
  return target;
}

GpuCard *
gpu_card_intern_instance (GpuCard *self, const char *uuid, const char *name)
{
  static const guint shared[] = { ROW (VENDOR),      ROW (VENDOR_ID),     ROW (DEVICE_ID),
                                  ROW (PCI_ADDRESS), ROW (KERNEL_DRIVER), ROW (NUMA_NODE),
                                  ROW (LOCAL_CPUS),  ROW (PCI_PATH) };
  g_autoptr (GpuRecord) whole = gpu_record_copy (gpu_record_of (self));
  g_autofree char *place = gpu_found_card_identify (whole);
  g_autofree char *identity = g_strconcat (place, " ", uuid, NULL);
  GpuCard *instance = gpu_intern_lookup (identity);
  GpuRecord *record;

  if (instance != NULL)
    return instance;

  record = gpu_record_new (&gpu_card_table);
  for (guint i = 0; i < G_N_ELEMENTS (shared); i++)
    gpu_record_copy_cell (record, shared[i], whole, shared[i]);
  gpu_record_copy_cell (record, ROW (PARENT_CARD), whole, ROW (ID));
  gpu_record_take (record, ROW (ID), g_strconcat ("mig:", uuid, NULL));
  gpu_record_take (record, ROW (UUID), g_strdup (uuid));
  gpu_record_take (record, ROW (NAME), g_strdup (name ?: gpu_card_get_name (self)));
  gpu_record_set_uint (record, ROW (KIND), GPU_CARD_KIND_INSTANCE);

  instance = gpu_record_object_new (record);
  g_set_weak_pointer (&instance->whole, self);
  return gpu_intern_add (identity, instance);
}

static void
follow_instances (GpuCard *self, const GArray *parts)
{
  g_autoptr (GPtrArray) instances = g_ptr_array_new ();

  for (guint i = 0; i < parts->len; i++)
    {
      const GpuRecord *part = gpu_entry_at (parts, i)->record;

      if (gpu_record_has (part, ROW (UUID)))
        g_ptr_array_add (instances,
                         gpu_card_intern_instance (self, gpu_record_get_pointer (part, ROW (UUID)),
                                                   gpu_record_get_pointer (part, ROW (NAME))));
    }
  gpu_listing_set_items (self->instances, instances);
}

/* The power state and the facts in an instance's reading are its card's. */
void
gpu_card_follow_reading (GpuCard *card, const GpuReading *reading)
{
  GpuCard *self = gpu_card_get_whole (card);
  GpuMonitorState state = gpu_reading_get_state (reading);
  GpuPowerState power =
      state == GPU_MONITOR_STATE_SUSPENDED ? GPU_POWER_STATE_SUSPENDED : GPU_POWER_STATE_ACTIVE;
  gboolean switched = gpu_record_has (gpu_record_of (self), ROW (POWER_STATE))
                      && gpu_card_get_power_state (self) != power;
  g_autoptr (GpuRecord) fresh = NULL;

  if (!self->live || state == GPU_MONITOR_STATE_LOST)
    return;
  if (power == GPU_POWER_STATE_SUSPENDED && (reading->wants.flags & GPU_READINGS_FACTS))
    g_atomic_int_set (&self->awaits_facts, TRUE);
  if (!switched && reading->facts == NULL)
    return;

  fresh = gpu_record_copy (gpu_record_of (self));
  if (switched)
    gpu_record_set_uint (fresh, ROW (POWER_STATE), power);
  if (reading->facts != NULL)
    {
      g_atomic_int_set (&self->awaits_facts, FALSE);
      copy_driver_facts (fresh, reading->facts);
      for (guint row = ROW (LINK_SPEED); row <= ROW (SLOT_LINK_WIDTH); row++)
        gpu_record_copy_cell (fresh, row, reading->facts, row);
    }
  gpu_record_object_update (self, fresh);
  if (reading->facts != NULL)
    follow_instances (self, reading->parts);
}

gboolean
gpu_card_awaits_facts (GpuCard *self)
{
  return g_atomic_int_get (&gpu_card_get_whole (self)->awaits_facts);
}

/* A thread that copies the old one meanwhile has a reference to it. */
void
gpu_card_keep_reading (GpuCard *self, GpuReading *reading)
{
  GBytes *fresh = g_bytes_new_with_free_func (reading, sizeof *reading,
                                              (GDestroyNotify) gpu_reading_free, reading);
  GBytes *old;

  gpu_lock ();
  old = g_steal_pointer (&self->reading);
  self->reading = fresh;
  gpu_unlock ();
  g_bytes_unref (old);
}

GpuReading *
gpu_card_dup_reading (GpuCard *self)
{
  g_autoptr (GBytes) kept = NULL;

  gpu_lock ();
  if (self->reading != NULL)
    kept = g_bytes_ref (self->reading);
  gpu_unlock ();
  return kept != NULL ? gpu_reading_copy (g_bytes_get_data (kept, NULL)) : NULL;
}

GpuCard *
gpu_card_new_replayed (GpuRecord *record, GpuReading *reading)
{
  GpuCard *self = gpu_record_object_new (record);

  if (reading != NULL)
    gpu_card_keep_reading (self, reading);
  return self;
}

void
gpu_card_set_replayed_instances (GpuCard *self, GPtrArray *instances)
{
  for (guint i = 0; i < instances->len; i++)
    g_set_weak_pointer (&GPU_CARD (instances->pdata[i])->whole, self);
  gpu_listing_set_items (self->instances, instances);
}

GpuCard *
gpu_card_get_whole (GpuCard *self)
{
  return self != NULL && self->whole != NULL ? self->whole : self;
}

GpuCard *
gpu_card_find_instance (GpuCard *self, const char *uuid)
{
  g_autoptr (GPtrArray) instances = gpu_listing_ref_items (self->instances);

  /* An instance's record never changes. */
  for (guint i = 0; uuid != NULL && i < instances->len; i++)
    if (g_strcmp0 (gpu_record_get_pointer (gpu_record_of (instances->pdata[i]), ROW (UUID)), uuid)
        == 0)
      return instances->pdata[i];
  return NULL;
}

GPtrArray *
gpu_card_add_instances (GPtrArray *cards)
{
  for (guint i = 0, n_cards = cards->len; i < n_cards; i++)
    g_ptr_array_extend_and_steal (cards, gpu_card_dup_instances (cards->pdata[i]));
  return cards;
}

/**
 * gpu_card_get_instances: (get-property instances)
 * @self: a card
 *
 * Gets the card's MIG instances.
 *
 * Returns: (transfer none): a list model of [class@Gpu.Card]
 *
 * Since: 0.3
 */
GListModel *
gpu_card_get_instances (GpuCard *self)
{
  g_return_val_if_fail (GPU_IS_CARD (self), NULL);

  return G_LIST_MODEL (self->instances);
}

/**
 * gpu_card_dup_instances:
 * @self: a card
 *
 * Lists [property@Gpu.Card:instances] as an array, which every binding can iterate. Safe from any
 * thread.
 *
 * Returns: (transfer container) (element-type GpuCard): the instances
 *
 * Since: 0.3
 */
GPtrArray *
gpu_card_dup_instances (GpuCard *self)
{
  g_return_val_if_fail (GPU_IS_CARD (self), NULL);

  return gpu_listing_dup_items (self->instances);
}
