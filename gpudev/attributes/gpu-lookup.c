#include "gpu-lookup-private.h"

#include "backends/gpu-backend-private.h"
#include "cards/gpu-card-list-private.h"
#include "devices/gpu-key-private.h"
#include "devices/gpu-registry-private.h"
#include "gpu-attribute-info-private.h"
#include "monitoring/gpu-head-start-private.h"
#include "monitoring/gpu-monitor-private.h"
#include "util/gpu-error-private.h"
#include "util/gpu-final-private.h"

/**
 * GpuLookup:
 *
 * Finds attributes by name, wherever a key leads: on a device, in its card's reading, or on the
 * card.
 *
 * A name is looked for in this order, and a missing value falls through to the next:
 *
 * 1. The device that the key names. For a bare UUID or address, each device that has it.
 * 2. The card's reading, in which a MIG instance has its own memory and processes.
 * 3. The instance, and the card.
 * 4. Unless the key is one device's, the card's devices, for a name that no reading or card has.
 * 5. Those devices' platforms, for a name that the device lacks.
 *
 * Since: 0.3
 */
struct _GpuLookup
{
  GObject parent_instance;
  GPtrArray *named;    /* the devices that the key names */
  GPtrArray *others;   /* the card's devices, unless the key is one device's */
  GpuCard *card;       /* NULL for a device that has none */
  GpuCard *instance;   /* or NULL */
  GpuMonitor *monitor; /* NULL if that is a snapshot's too */
  gboolean saved_instance;
  GpuChannel *head_start; /* NULL after the first reading */
};

G_DEFINE_TYPE_EXTENDED (GpuLookup, gpu_lookup, G_TYPE_OBJECT, GPU_TYPE_FLAG_FINAL, {})

static void
gpu_lookup_finalize (GObject *object)
{
  GpuLookup *self = GPU_LOOKUP (object);

  g_ptr_array_unref (self->named);
  g_ptr_array_unref (self->others);
  g_clear_object (&self->card);
  g_clear_object (&self->instance);
  g_clear_object (&self->monitor);
  g_clear_pointer (&self->head_start, gpu_channel_free);
  G_OBJECT_CLASS (gpu_lookup_parent_class)->finalize (object);
}

static void
gpu_lookup_class_init (GpuLookupClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = gpu_lookup_finalize;
}

static void
gpu_lookup_init (GpuLookup *self)
{
  self->named = g_ptr_array_new_with_free_func (g_object_unref);
  self->others = g_ptr_array_new_with_free_func (g_object_unref);
}

static gboolean
is_of_cards (const char *name)
{
  return gpu_attribute_info_find_row (0, name, NULL) != NULL;
}

/* A snapshot from gpudev 0.2 has a card's memory, and not a MIG instance's share of that. */
static gboolean
is_unsaved (GpuLookup *self, const char *name)
{
  int row = gpu_table_lookup (&gpu_monitor_table, name);

  return self->saved_instance && row >= GPU_MONITOR_ROW_MEMORY_USED
         && row <= GPU_MONITOR_ROW_MEMORY_TOTAL;
}

static gboolean
offer_owner (GPtrArray *owners, gpointer object, const char *name)
{
  if (object == NULL || gpu_attributes_find_info (object, name) == NULL)
    return FALSE;

  g_ptr_array_add (owners, object);
  return TRUE;
}

static void
offer_devices (GPtrArray *owners, GPtrArray *platforms, const GPtrArray *devices, const char *name)
{
  for (guint i = 0; i < devices->len; i++)
    if (!offer_owner (owners, devices->pdata[i], name))
      offer_owner (platforms, gpu_contents_get_platform (devices->pdata[i]), name);
}

/* The objects that have such an attribute, in the order in which they are asked. */
static GPtrArray *
list_owners (GpuLookup *self, const char *name)
{
  GpuMonitorState state = self->monitor ? gpu_monitor_get_state (self->monitor) : 0;
  gboolean away = state == GPU_MONITOR_STATE_SUSPENDED || state == GPU_MONITOR_STATE_LOST
                  || (self->monitor != NULL && gpu_monitor_get_resting (self->monitor));
  gboolean read =
      (self->card != NULL || state == GPU_MONITOR_STATE_ACTIVE) && !is_unsaved (self, name);
  GPtrArray *owners = g_ptr_array_new ();
  GPtrArray *platforms = g_ptr_array_new ();

  offer_devices (owners, platforms, self->named, name);

  /* What a card had at its last refresh is no reading of one that has since been left alone. */
  if (!offer_owner (owners, read ? self->monitor : NULL, name) || !away)
    {
      offer_owner (owners, self->instance, name);
      offer_owner (owners, self->card, name);
    }
  if (!is_of_cards (name))
    offer_devices (owners, platforms, self->others, name);
  g_ptr_array_extend_and_steal (owners, platforms);
  return owners;
}

/* Has the monitor read what the names need that no device has answered. */
static void
choose_readings (GpuLookup *self, const char *const *names)
{
  g_autoptr (GPtrArray) fields = g_ptr_array_new ();
  GpuReadings readings = 0;

  for (; names != NULL && *names != NULL; names++)
    {
      const GpuRow *row = gpu_attribute_info_find_row (0, *names, NULL);

      if (row == NULL || GPU_IS_DEVICE (gpu_lookup_find (self, *names, NULL)))
        continue;

      readings |= row->readings;
      if (row->readings & ~GPU_READINGS_FACTS)
        g_ptr_array_add (fields, (gpointer) row->name);
    }

  g_ptr_array_add (fields, NULL);
  gpu_monitor_set_readings (self->monitor, readings);
  gpu_monitor_set_fields (self->monitor, (const char *const *) fields->pdata);
}

GpuLookup *
gpu_lookup_new_for_device (GpuDevice *device, const char *const *names)
{
  GpuLookup *self = g_object_new (GPU_TYPE_LOOKUP, NULL);
  const GpuRecord *record = gpu_record_of (device);

  /* Only the list knows which card is the default, and which cards WSL has. */
  if (device->parent_instance.live)
    gpu_card_list_get_unwatched ();

  g_set_object (&self->instance, gpu_device_get_instance (device));
  self->saved_instance = self->instance == NULL && !device->parent_instance.live
                         && gpu_backend_is_instance (record, FALSE);
  g_ptr_array_add (self->named, g_object_ref (device));
  g_set_object (&self->card, gpu_device_get_card (device));
  if (self->card != NULL || device->parent_instance.live)
    {
      self->monitor = gpu_monitor_new_for_device (self->instance ?: self->card, record);
      choose_readings (self, names);
    }
  return self;
}

static GpuApi
find_apis_that_know (const char *name)
{
  GpuApi apis = 0;

  for (const GpuBackend *const *backend = gpu_backends; *backend != NULL; backend++)
    if (gpu_table_find ((*backend)->device_table, name) != NULL
        || gpu_table_find ((*backend)->platform_table, name) != NULL)
      apis |= (*backend)->api;
  return apis;
}

static GpuLookup *
new_for_card (GpuRegistry *registry, GpuCard *card, const GpuKey *key, const char *const *names)
{
  GpuLookup *self = g_object_new (GPU_TYPE_LOOKUP, NULL);
  gboolean bare = key->apis != 0 && g_ascii_strcasecmp (key->text, gpu_card_get_id (card)) != 0;
  GpuApi apis = 0;

  for (guint i = 0; names != NULL && names[i] != NULL; i++)
    if (bare || !is_of_cards (names[i]))
      apis |= find_apis_that_know (names[i]);
  gpu_registry_ensure_scanned (registry, apis, NULL);

  g_ptr_array_extend_and_steal (self->named, gpu_registry_list_named (registry, key));
  g_ptr_array_extend_and_steal (self->others, gpu_registry_list_devices_for_card (registry, card));
  self->card = g_object_ref (gpu_card_get_whole (card));
  self->instance = card != self->card ? g_object_ref (card) : NULL;
  self->monitor = gpu_monitor_new (card);
  choose_readings (self, names);
  return self;
}

/* Whether one of the names is surely a reading, whatever device the key names. */
static gboolean
needs_reading (const char *const *names)
{
  for (; names != NULL && *names != NULL; names++)
    if (gpu_table_find (&gpu_monitor_table, *names) != NULL && find_apis_that_know (*names) == 0)
      return TRUE;
  return FALSE;
}

static void
end_head_start (GpuLookup *self)
{
  g_clear_pointer (&self->head_start, gpu_channel_free);
}

/* A card, which costs no API, or else a device. */
static gpointer
find_key (GpuRegistry *registry, const GpuKey *key, GError **error)
{
  GpuCardList *cards = registry == gpu_registry_peek_default () ? gpu_card_list_get_unwatched ()
                                                                : gpu_registry_get_cards (registry);
  gpointer found = gpu_card_list_find (cards, key->text, NULL);
  GpuNearest nearest = { key->text };

  /* A card's UUID and its instances are among its facts. */
  if (found == NULL && (key->apis == 0 || key->apis == GPU_API_ALL)
      && g_uuid_string_is_valid (key->uuid))
    gpu_card_list_scan (cards);
  if (found == NULL)
    found = gpu_card_list_find (cards, key->text, key->apis == 0 ? error : NULL);
  if (found != NULL || key->apis == 0)
    return found;

  gpu_registry_ensure_scanned (registry, key->apis, NULL);
  found = gpu_registry_find (registry, key->text, key->apis != GPU_API_ALL ? error : NULL);
  if (found != NULL || key->apis != GPU_API_ALL)
    return found;

  gpu_registry_offer_keys (registry, &nearest);
  gpu_card_list_offer_keys (cards, &nearest);
  return gpu_set_nearest_error (error, GPU_ERROR_NOT_FOUND, &nearest, "card or device");
}

/**
 * gpu_lookup_new:
 * @registry: this machine's registry, which needs no scan, or a snapshot's
 * @key: what [method@Gpu.Registry.find] or [method@Gpu.CardList.find] takes
 * @names: (nullable) (array zero-terminated=1): the attributes that will be asked for
 * @error: return location for an error
 *
 * Finds what the key names, and prepares to read the attributes and nothing more.
 *
 * This waits for a scan of those APIs that the key or the names need and that have had none. It
 * fails with `GPU_ERROR_NOT_FOUND` or `GPU_ERROR_UNKNOWN_ATTRIBUTE`.
 *
 * Returns: (transfer full): a new lookup
 *
 * Since: 0.3
 */
GpuLookup *
gpu_lookup_new (GpuRegistry *registry, const char *key, const char *const *names, GError **error)
{
  g_auto (GpuKey) parsed = {};
  g_autoptr (GObject) found = NULL;
  g_autoptr (GpuChannel) head_start = NULL;
  GpuLookup *self;
  GpuApi apis;

  g_return_val_if_fail (GPU_IS_REGISTRY (registry) && key != NULL, NULL);

  parsed = gpu_key_parse (key);
  if (parsed.apis != GPU_API_ALL && needs_reading (names))
    head_start = gpu_head_start_new (registry, parsed.apis);
  found = find_key (registry, &parsed, error);
  if (found == NULL)
    return NULL;

  apis = GPU_IS_DEVICE (found) ? gpu_device_get_api (GPU_DEVICE (found)) : GPU_API_ALL;
  for (guint i = 0; names != NULL && names[i] != NULL; i++)
    if (gpu_attribute_info_find_row (apis, names[i], error) == NULL)
      return NULL;

  self = GPU_IS_DEVICE (found) ? gpu_lookup_new_for_device (GPU_DEVICE (found), names)
                               : new_for_card (registry, GPU_CARD (found), &parsed, names);
  if (head_start != NULL)
    {
      self->head_start = g_steal_pointer (&head_start);
      g_signal_connect_object (self->monitor, "sampled", G_CALLBACK (end_head_start), self,
                               G_CONNECT_SWAPPED);
    }
  return self;
}

/**
 * gpu_lookup_get_device:
 * @self: a lookup
 *
 * Gets the device that the key names. For a bare UUID or address, that is the first one among the
 * APIs that have been scanned.
 *
 * Returns: (transfer none) (nullable): the device
 *
 * Since: 0.3
 */
GpuDevice *
gpu_lookup_get_device (GpuLookup *self)
{
  g_return_val_if_fail (GPU_IS_LOOKUP (self), NULL);

  return self->named->len > 0 ? self->named->pdata[0] : NULL;
}

/**
 * gpu_lookup_get_monitor:
 * @self: a lookup
 *
 * Gets the monitor that takes the readings, and leads to the card. Start it to follow the values.
 *
 * Returns: (transfer none) (nullable): the monitor; `NULL` for a snapshot's device with no card
 *
 * Since: 0.3
 */
GpuMonitor *
gpu_lookup_get_monitor (GpuLookup *self)
{
  g_return_val_if_fail (GPU_IS_LOOKUP (self), NULL);

  return self->monitor;
}

/**
 * gpu_lookup_sample:
 * @self: a lookup
 *
 * Calls [method@Gpu.Monitor.sample], if one of the names needs that.
 *
 * Since: 0.3
 */
void
gpu_lookup_sample (GpuLookup *self)
{
  g_return_if_fail (GPU_IS_LOOKUP (self));

  if (self->monitor != NULL && gpu_monitor_get_readings (self->monitor) != 0)
    gpu_monitor_sample (self->monitor);
}

/* Why nothing that the driver gives has a value; or NULL. */
static const char *
describe_obstacle (GpuLookup *self)
{
  GpuProblem *problem = self->monitor != NULL ? gpu_monitor_get_problem (self->monitor) : NULL;

  if (problem != NULL)
    return gpu_problem_get_message (problem);
  if (self->card == NULL)
    return "the device has no card";

  switch (gpu_monitor_get_state (self->monitor))
    {
    case GPU_MONITOR_STATE_SUSPENDED:
      return "the card is asleep, and is left alone";
    case GPU_MONITOR_STATE_LOST:
      return "the card has gone";
    case GPU_MONITOR_STATE_UNSUPPORTED:
      return "the card has no driver that offers readings";
    default:
      return gpu_monitor_get_resting (self->monitor) ? "the card is left to fall asleep" : NULL;
    }
}

/* The owner is the first, or NULL. */
static void
explain_missing (GpuLookup *self, gpointer owner, const char *name, GError **error)
{
  const GpuRow *row = gpu_attribute_info_find_row (GPU_API_ALL, name, error);
  const char *cause = NULL;

  if (row == NULL)
    return;

  if (is_unsaved (self, name))
    cause = "the snapshot has the memory of the instance's card, and not its own";
  else if (owner == NULL && !is_of_cards (name))
    cause = "the key leads to no device whose API has it";
  else if (owner == NULL || (row->readings != 0 && (owner == self->monitor || owner == self->card)))
    cause = describe_obstacle (self);

  if (cause != NULL)
    gpu_set_error (error, GPU_ERROR_MISSING, "“%s” is missing: %s", row->name, cause);
  else
    g_free (gpu_attributes_query_text (owner, name, error));
}

/**
 * gpu_lookup_find:
 * @self: a lookup
 * @name: one of the lookup's names, in any spelling
 * @error: return location for an error
 *
 * Finds the object that has a value for the attribute, or the reason that none has. This calls no
 * driver, so call [method@Gpu.Lookup.sample] first.
 *
 * Returns: (transfer none): a device, a monitor, a card or a platform
 *
 * Since: 0.3
 */
GpuAttributes *
gpu_lookup_find (GpuLookup *self, const char *name, GError **error)
{
  g_autoptr (GPtrArray) owners = NULL;

  g_return_val_if_fail (GPU_IS_LOOKUP (self) && name != NULL, NULL);

  owners = list_owners (self, name);
  for (guint i = 0; i < owners->len; i++)
    if (gpu_attributes_has (owners->pdata[i], name))
      return owners->pdata[i];

  if (error != NULL)
    explain_missing (self, owners->len > 0 ? owners->pdata[0] : NULL, name, error);
  return NULL;
}
