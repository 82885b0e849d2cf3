/* Saves a snapshot; docs/snapshots.md has its format. */

#include "devices/gpu-registry-private.h"

#include "cards/gpu-card-list-private.h"
#include "cards/gpu-card-private.h"
#include "record/gpu-json-private.h"
#include "util/gpu-error-private.h"
#include "util/gpu-listing-private.h"
#include "util/gpu-snapshot-limits-private.h"

/* NULL for a card that has not been read. */
static json_object *
reading_to_json (GpuCard *card)
{
  g_autoptr (GpuReading) reading = gpu_card_dup_reading (card);
  json_object *json;

  if (reading == NULL || !gpu_record_has (reading->record, GPU_MONITOR_ROW_STATE))
    return NULL;

  json = gpu_json_from_record (reading->record);
  if (reading->problem != NULL)
    json_object_object_add (json, "problem", gpu_json_from_record (reading->problem));
  return json;
}

static json_object *
cards_to_json (const GPtrArray *cards, gboolean identify)
{
  json_object *list = gpu_json_from_objects (cards);

  for (guint i = 0; i < cards->len; i++)
    {
      json_object *json = json_object_array_get_idx (list, i);
      json_object *reading = reading_to_json (cards->pdata[i]);
      g_autoptr (GPtrArray) instances = gpu_card_dup_instances (cards->pdata[i]);

      if (!identify)
        json_object_object_del (json, gpu_card_table.rows[GPU_CARD_ROW_SERIAL].name);
      if (reading != NULL)
        json_object_object_add (json, "reading", reading);
      if (instances->len > 0)
        json_object_object_add (json, "instances", cards_to_json (instances, identify));
    }
  return list;
}

static json_object *
devices_to_json (const GPtrArray *devices, GPtrArray *cards)
{
  json_object *list = gpu_json_from_objects (devices);

  for (guint i = 0; i < devices->len; i++)
    {
      json_object *json = json_object_array_get_idx (list, i);
      GpuCard *card = gpu_device_get_card (devices->pdata[i]);

      /* A device may know of a card that was plugged in since the list's last refresh. */
      if (g_ptr_array_find (cards, card, NULL))
        json_object_object_add (json, "card", json_object_new_string (gpu_card_get_id (card)));
    }
  return list;
}

/* A reading is never saved under a later time than its own. */
static char *
format_time (const GPtrArray *cards)
{
  gint64 now = g_get_monotonic_time (), age = 0;
  g_autoptr (GDateTime) time = NULL;

  for (guint i = 0; i < cards->len; i++)
    {
      g_autoptr (GpuReading) reading = gpu_card_dup_reading (cards->pdata[i]);

      age = MAX (age, reading != NULL ? now - reading->finished : 0);
    }

  time = g_date_time_new_from_unix_utc ((g_get_real_time () - age) / G_USEC_PER_SEC);
  return g_date_time_format_iso8601 (time);
}

/* Adds who read the machine and when, the host and the cards. Returns the cards. */
static GPtrArray *
add_machine (json_object *root, GpuRegistry *self, const GpuContents *contents)
{
  gboolean live = self == gpu_registry_peek_default ();
  gboolean identify = gpu_registry_get_identify (self);
  const char *version = live ? GPU_VERSION : contents->gpudev_version;
  g_autofree char *host_name =
      live ? g_utf8_make_valid (g_get_host_name (), -1) : g_strdup (contents->host_name);
  GPtrArray *cards = live ? gpu_card_list_list_cards (gpu_card_list_get_unwatched ())
                          : g_ptr_array_ref (contents->cards);
  g_autofree char *time = live ? format_time (cards) : g_strdup (contents->time);

  if (version != NULL)
    json_object_object_add (root, "gpudev-version", json_object_new_string (version));
  if (time != NULL)
    json_object_object_add (root, "time", json_object_new_string (time));
  if (identify && host_name != NULL)
    json_object_object_add (root, "host-name", json_object_new_string (host_name));

  /* A snapshot from gpudev 0.1 has no time, and does not say that there are no cards. */
  if (time != NULL || cards->len > 0)
    json_object_object_add (root, "cards", cards_to_json (cards, identify));
  return cards;
}

/**
 * gpu_registry_to_json:
 * @self: a registry
 *
 * Gets the registry's snapshot as text, the same in any locale.
 *
 * This writes what has been read, and never waits for a driver. A card has the reading of the
 * last [method@Gpu.Registry.capture], and none before that.
 *
 * Returns: (transfer full): the JSON, with a newline at its end
 */
char *
gpu_registry_to_json (GpuRegistry *self)
{
  g_autoptr (json_object) root = json_object_new_object ();
  g_autoptr (GpuContents) contents = NULL;
  g_autoptr (GPtrArray) empty = NULL;
  g_autoptr (GPtrArray) cards = NULL;
  g_autofree char *text = NULL;

  g_return_val_if_fail (GPU_IS_REGISTRY (self), NULL);

  contents = gpu_registry_ref_contents (self);
  empty = gpu_listing_copy_objects (contents->platforms);
  for (guint i = 0; i < contents->devices->len; i++)
    g_ptr_array_remove (empty, gpu_contents_get_platform (contents->devices->pdata[i]));

  json_object_object_add (root, "format", json_object_new_int (GPU_SNAPSHOT_FORMAT));
  cards = add_machine (root, self, contents);
  json_object_object_add (root, "devices", devices_to_json (contents->devices, cards));
  json_object_object_add (root, "empty-platforms", gpu_json_from_objects (empty));
  json_object_object_add (root, "problems", gpu_json_from_objects (contents->problems));

  text = gpu_json_to_text (root, TRUE);
  return g_strconcat (text, "\n", NULL);
}

/**
 * gpu_registry_save_snapshot:
 * @self: a registry
 * @filename: (type filename): the file to make or replace
 * @error: return location for an error
 *
 * Saves a snapshot through [func@Gpu.save_text], so the file holds either its old contents or all
 * of the new. A snapshot that is too large to open, as one of over 64 MiB is, is refused.
 *
 * Returns: whether it was saved
 */
gboolean
gpu_registry_save_snapshot (GpuRegistry *self, const char *filename, GError **error)
{
  g_autofree char *text = NULL;
  const char *excess;

  g_return_val_if_fail (GPU_IS_REGISTRY (self) && filename != NULL, FALSE);

  text = gpu_registry_to_json (self);
  if ((excess = gpu_snapshot_find_excess (text, strlen (text))) != NULL)
    return gpu_set_error (error, GPU_ERROR_INVALID_SNAPSHOT, "Too large to save: %s", excess);
  return gpu_save_text (filename, text, error);
}
