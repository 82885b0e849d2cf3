#include "gpu-card-private.h"

#include "sources/gpu-source-private.h"
#include "util/gpu-intern-private.h"
#include "util/gpu-lock-private.h"
#include "util/gpu-sysfs-private.h"

/**
 * GpuCard:
 *
 * One physical GPU, as the kernel shows it in sysfs.
 *
 * Listing cards loads no driver and wakes no card. [property@Gpu.Device:card] leads here from a
 * device, and [class@Gpu.Monitor] reads what the card is doing.
 */
struct _GpuCard
{
  GpuRecordObject parent_instance;
  const char *folder; /* interned */
  GBytes *reading;    /* holds a GpuReading; under the lock */
  gboolean awaits_facts;
};

G_DEFINE_FINAL_TYPE_WITH_CODE (GpuCard, gpu_card, G_TYPE_OBJECT, GPU_IMPLEMENT_ATTRIBUTES)

#define ROW(name) GPU_CARD_ROW_##name

static void
gpu_card_finalize (GObject *object)
{
  g_clear_pointer (&GPU_CARD (object)->reading, g_bytes_unref);
  gpu_record_object_finalize (object);
}

static void
gpu_card_class_init (GpuCardClass *klass)
{
  gpu_record_class_install (G_OBJECT_CLASS (klass), &gpu_card_table);
  G_OBJECT_CLASS (klass)->finalize = gpu_card_finalize;
}

static void
gpu_card_init (GpuCard *self)
{
  gpu_record_object_take (self, gpu_record_new (&gpu_card_table));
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
  if (found != NULL && lookup (found) == NULL)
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
  g_autoptr (GpuFoundCard) found = gpu_found_card_new (folder);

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

GpuRecord *
gpu_card_make_target (GpuCard *self)
{
  g_autoptr (GpuRecord) record = gpu_record_copy (gpu_record_of (self));
  const GpuFoundCard card = { record, (char *) self->folder };
  GpuRecord *target;

  if (self->folder == NULL)
    return NULL;

  target = gpu_record_new (&gpu_target_table);
  gpu_record_take (target, GPU_TARGET_ROW_IDENTITY, gpu_found_card_identify (record));
  gpu_record_take (target, GPU_TARGET_ROW_FOLDER, g_utf8_make_valid (self->folder, -1));
  gpu_record_take (target, GPU_TARGET_ROW_LIBRARY, g_strdup (gpu_sources_get_library (&card)));
  return target;
}

void
gpu_card_follow_reading (GpuCard *self, const GpuReading *reading)
{
  GpuMonitorState state = gpu_reading_get_state (reading);
  GpuPowerState power =
      state == GPU_MONITOR_STATE_SUSPENDED ? GPU_POWER_STATE_SUSPENDED : GPU_POWER_STATE_ACTIVE;
  gboolean switched = gpu_record_has (gpu_record_of (self), ROW (POWER_STATE))
                      && gpu_card_get_power_state (self) != power;
  g_autoptr (GpuRecord) fresh = NULL;

  if (self->folder == NULL || state == GPU_MONITOR_STATE_LOST)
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
}

gboolean
gpu_card_awaits_facts (GpuCard *self)
{
  return g_atomic_int_get (&self->awaits_facts);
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
