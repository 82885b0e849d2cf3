/* Opens a snapshot; docs/snapshots.md has its format. */

#include "devices/gpu-registry-private.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "backends/gpu-backend-private.h"
#include "cards/gpu-card-private.h"
#include "util/gpu-error-private.h"
#include "record/gpu-json-private.h"
#include "util/gpu-snapshot-limits-private.h"
#include "util/gpu-text-private.h"

typedef struct
{
  GpuContents *contents;
  GHashTable *platforms; /* by their keys, which are all of their values as text */
  GHashTable *device_ids;
  GHashTable *cards; /* by their ids */
} Loader;

typedef gboolean (*ItemFunc) (Loader *loader, json_object *json, const char *place, GError **error);

/* Lends the platform, or returns NULL. A file's platforms may lack their ids. */
static gpointer
load_platform (Loader *loader, const GpuTable *table, json_object *json, const char *place,
               GError **error)
{
  GpuRecord *record = gpu_json_to_record (json, table, place, error);
  g_autoptr (GpuAttributes) platform = record != NULL ? gpu_record_object_new (record) : NULL;
  g_autofree char *key = platform != NULL ? gpu_attributes_to_string (platform) : NULL;
  gpointer known;

  if (platform == NULL)
    return NULL;

  /* Each device carries a copy of its platform, and equal copies are one object. */
  if ((known = g_hash_table_lookup (loader->platforms, key)) != NULL)
    return known;

  g_hash_table_insert (loader->platforms, g_steal_pointer (&key), platform);
  g_ptr_array_add (loader->contents->platforms, g_object_ref (platform));
  return platform;
}

/* The file does not name their API: they are of the first that has platforms. */
static gboolean
load_empty_platform (Loader *loader, json_object *json, const char *place, GError **error)
{
  guint i = 0;

  while (gpu_backends[i]->platform_table == NULL)
    i++;
  return load_platform (loader, gpu_backends[i]->platform_table, json, place, error) != NULL;
}

static const GpuBackend *
find_backend (const char *nick)
{
  const GpuRow *row = &gpu_device_table.rows[GPU_DEVICE_ROW_API];

  for (guint i = 0; gpu_backends[i] != NULL; i++)
    if (g_str_equal (nick, gpu_row_get_nick (row, gpu_backends[i]->api)))
      return gpu_backends[i];
  return NULL;
}

static void
skip_device (Loader *loader, const char *nick, const char *place)
{
  GpuRecord *problem = gpu_problem_record_new (
      0, place, GPU_PROBLEM_CODE_VERSION_MISMATCH,
      "The snapshot's %s is left out, since this gpudev does not know the API “%.60s”. Upgrade "
      "gpudev to see it.",
      place, nick);

  gpu_record_set_uint (problem, GPU_PROBLEM_ROW_HIDES_HARDWARE, TRUE);
  g_ptr_array_add (loader->contents->problems, gpu_record_object_new (problem));
}

static gboolean
load_own_platform (Loader *loader, const GpuBackend *backend, json_object *device,
                   GpuRecord *record, const char *place, GError **error)
{
  const char *name = record->table->rows[backend->platform_row].name;
  json_object *json = json_object_object_get (device, name);
  g_autofree char *inner = g_strconcat (place, ".", name, NULL);
  gpointer platform;

  if (backend->platform_table == NULL || json == NULL)
    return TRUE;

  platform = load_platform (loader, backend->platform_table, json, inner, error);
  if (platform != NULL)
    gpu_record_take (record, backend->platform_row, g_object_ref (platform));
  return platform != NULL;
}

static gboolean
load_own_card (Loader *loader, json_object *json, GpuDevice *device, const char *place,
               GError **error)
{
  json_object *id = json_object_object_get (json, "card");
  GpuCard *card = NULL;

  if (id == NULL)
    return TRUE;

  if (json_object_is_type (id, json_type_string))
    card = g_hash_table_lookup (loader->cards, json_object_get_string (id));
  if (card == NULL || card != gpu_card_get_whole (card))
    return gpu_json_fail (id, place, "card", "the id of one of the snapshot's cards", error);

  gpu_device_set_replayed_card (device, card);
  return TRUE;
}

static gboolean
load_device (Loader *loader, json_object *json, const char *place, GError **error)
{
  g_autoptr (GpuRecord) record = NULL;
  const char *nick = gpu_json_get_string (json, "api");
  const GpuBackend *backend;
  GpuDevice *device;
  const char *id;

  if (!json_object_is_type (json, json_type_object))
    return gpu_json_fail (json, place, "", "an object", error);
  if (nick == NULL)
    return gpu_json_fail (json_object_object_get (json, "api"), place, "api", "the name of an API",
                          error);

  backend = find_backend (nick);
  if (backend == NULL)
    {
      skip_device (loader, nick, place);
      return TRUE;
    }

  record = gpu_json_to_record (json, backend->device_table, place, error);
  if (record == NULL)
    return FALSE;

  id = gpu_record_get_pointer (record, GPU_DEVICE_ROW_ID);
  if (id != NULL && !g_hash_table_add (loader->device_ids, g_strdup (id)))
    return gpu_json_fail (json_object_object_get (json, "id"), place, "id",
                          "an id that no other device has", error);
  if (!load_own_platform (loader, backend, json, record, place, error))
    return FALSE;

  device = gpu_record_object_new (g_steal_pointer (&record));
  gpu_device_set_listed_number (device, gpu_record_of (device));
  g_ptr_array_add (loader->contents->devices, device);
  return load_own_card (loader, json, device, place, error);
}

static GpuRecord *
read_problem (json_object *json, const char *place, GError **error)
{
  const char *all = gpu_row_get_nick (&gpu_problem_table.rows[GPU_PROBLEM_ROW_API], GPU_API_ALL);
  const char *nick = gpu_json_get_string (json, "api");

  /* The message of a later API's problem is still worth reading. */
  if (nick != NULL && !g_str_equal (nick, all) && find_backend (nick) == NULL)
    json_object_object_del (json, "api");

  return gpu_json_to_record (json, &gpu_problem_table, place, error);
}

static gboolean
load_problem (Loader *loader, json_object *json, const char *place, GError **error)
{
  GpuRecord *record = read_problem (json, place, error);

  if (record != NULL)
    g_ptr_array_add (loader->contents->problems, gpu_record_object_new (record));
  return record != NULL;
}

/* A card that was not read gets a reading with nothing in it, so that its monitors still tick. */
static GpuReading *
read_reading (json_object *card, const char *card_place, GError **error)
{
  g_autoptr (GpuReading) reading = gpu_reading_new (GPU_MONITOR_STATE_UNKNOWN);
  g_autofree char *place = g_strconcat (card_place, ".reading", NULL);
  g_autofree char *problem_place = g_strconcat (place, ".problem", NULL);
  json_object *json = json_object_object_get (card, "reading");
  json_object *problem = json_object_object_get (json, "problem");

  gpu_record_free (reading->record);
  reading->record = json != NULL ? gpu_json_to_record (json, &gpu_monitor_table, place, error)
                                 : gpu_record_new (&gpu_monitor_table);
  if (reading->record == NULL)
    return NULL;

  if (json != NULL && !gpu_record_has (reading->record, GPU_MONITOR_ROW_STATE))
    {
      gpu_json_fail (NULL, place, "state", "a name", error);
      return NULL;
    }

  /* A snapshot lists no process, whatever it claims. */
  gpu_record_set_missing (reading->record, GPU_MONITOR_ROW_PROCESSES_COMPLETE, GPU_CELL_MISSING, 0);
  if (problem != NULL && (reading->problem = read_problem (problem, problem_place, error)) == NULL)
    return NULL;
  return g_steal_pointer (&reading);
}

static GpuCard *
read_card (Loader *loader, json_object *json, const char *place, GError **error)
{
  g_autoptr (GpuRecord) record = gpu_json_to_record (json, &gpu_card_table, place, error);
  GpuReading *reading;
  GpuCard *card;
  char *id;

  if (record == NULL)
    return NULL;

  id = gpu_record_get_pointer (record, GPU_CARD_ROW_ID);
  if (id == NULL || g_hash_table_contains (loader->cards, id))
    {
      gpu_json_fail (json_object_object_get (json, "id"), place, "id",
                     "an id that no other card has", error);
      return NULL;
    }

  reading = read_reading (json, place, error);
  if (reading == NULL)
    return NULL;

  card = gpu_card_new_replayed (g_steal_pointer (&record), reading);
  g_hash_table_insert (loader->cards, id, card);
  return card;
}

static gboolean
load_instances (Loader *loader, json_object *json, GpuCard *card, const char *place, GError **error)
{
  g_autoptr (GPtrArray) instances = g_ptr_array_new_with_free_func (g_object_unref);
  json_object *list = json_object_object_get (json, "instances");

  if (list == NULL)
    return TRUE;
  if (!json_object_is_type (list, json_type_array))
    return gpu_json_fail (list, place, "instances", "a list", error);

  for (gsize i = 0; i < json_object_array_length (list); i++)
    {
      g_autofree char *inner = g_strdup_printf ("%s.instances[%" G_GSIZE_FORMAT "]", place, i);
      GpuCard *instance = read_card (loader, json_object_array_get_idx (list, i), inner, error);

      if (instance == NULL)
        return FALSE;
      g_ptr_array_add (instances, instance);
    }
  gpu_card_set_replayed_instances (card, instances);
  return TRUE;
}

static gboolean
load_card (Loader *loader, json_object *json, const char *place, GError **error)
{
  GpuCard *card = read_card (loader, json, place, error);

  if (card == NULL)
    return FALSE;

  g_ptr_array_add (loader->contents->cards, card);
  return load_instances (loader, json, card, place, error);
}

static gboolean
load_text (json_object *root, const char *key, char **text, GError **error)
{
  json_object *json = json_object_object_get (root, key);

  if (json == NULL)
    return TRUE;
  if (!json_object_is_type (json, json_type_string)
      || !g_utf8_validate (json_object_get_string (json), json_object_get_string_len (json), NULL))
    return gpu_json_fail (json, "", key, "a string of Unicode characters other than NUL", error);

  *text = g_strdup (json_object_get_string (json));
  return TRUE;
}

static gboolean
load_time (json_object *root, char **text, GError **error)
{
  g_autoptr (GDateTime) time = NULL;

  if (!load_text (root, "time", text, error))
    return FALSE;
  if (*text == NULL)
    return TRUE;

  time = g_date_time_new_from_iso8601 (*text, NULL);
  return time != NULL
         || gpu_json_fail (json_object_object_get (root, "time"), "", "time",
                           "a time such as 2027-01-02T18:30:00Z", error);
}

static gboolean
load_list (Loader *loader, json_object *root, const char *key, ItemFunc load, GError **error)
{
  json_object *list = json_object_object_get (root, key);

  if (list == NULL && load != load_device)
    return TRUE;
  if (!json_object_is_type (list, json_type_array))
    return gpu_json_fail (list, "", key, "a list", error);

  for (gsize i = 0; i < json_object_array_length (list); i++)
    {
      g_autofree char *place = g_strdup_printf ("%s[%" G_GSIZE_FORMAT "]", key, i);

      if (!load (loader, json_object_array_get_idx (list, i), place, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
check_format (json_object *root, GError **error)
{
  json_object *format = json_object_object_get (root, "format");

  if (format == NULL)
    return gpu_set_error (error, GPU_ERROR_INVALID_SNAPSHOT,
                          "there is no \"format\" key, so this is not what gpudev --json prints");
  if (!json_object_is_type (format, json_type_int) || json_object_get_int64 (format) < 1)
    return gpu_json_fail (format, "", "format", "a whole number from 1 up", error);
  if (json_object_get_int64 (format) > GPU_SNAPSHOT_FORMAT)
    return gpu_set_error (error, GPU_ERROR_INVALID_SNAPSHOT,
                          "format: %s is newer than this gpudev reads (%d); upgrade gpudev",
                          json_object_get_string (format), GPU_SNAPSHOT_FORMAT);
  return TRUE;
}

static void
name_file (GError **error, const char *name)
{
  g_autofree char *escaped = gpu_text_escape (name);

  g_prefix_error (error, "%s: ", escaped);
}

GpuContents *
gpu_snapshot_parse (const char *text, gsize length, const char *name, GError **error)
{
  const char *excess = gpu_snapshot_find_excess (text, length);
  g_autoptr (json_object) root = excess == NULL ? gpu_json_parse (text, length, error) : NULL;
  g_autoptr (GHashTable) platforms = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) ids = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GpuContents) contents = gpu_contents_new ();
  g_autoptr (GHashTable) cards = g_hash_table_new (g_str_hash, g_str_equal);
  Loader loader = { contents, platforms, ids, cards };

  if (root != NULL && check_format (root, error) && load_time (root, &contents->time, error)
      && load_text (root, "gpudev-version", &contents->gpudev_version, error)
      && load_text (root, "host-name", &contents->host_name, error)
      && load_list (&loader, root, "cards", load_card, error)
      && load_list (&loader, root, "devices", load_device, error)
      && load_list (&loader, root, "empty-platforms", load_empty_platform, error)
      && load_list (&loader, root, "problems", load_problem, error))
    {
      gpu_contents_number_devices (contents);
      return g_steal_pointer (&contents);
    }

  if (excess != NULL)
    gpu_set_error (error, GPU_ERROR_INVALID_SNAPSHOT, "%s", excess);
  name_file (error, name);
  return NULL;
}

static gboolean
fail_with_errno (int code, GError **error)
{
  g_set_error_literal (error, G_FILE_ERROR, g_file_error_from_errno (code), g_strerror (code));
  return FALSE;
}

/* The file may be a pipe with no end, so this stops once it has more than a snapshot can. */
static gboolean
read_file (const char *filename, GByteArray *bytes, GError **error)
{
  int fd = g_str_equal (filename, "-") ? fcntl (STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                       : open (filename, O_RDONLY | O_CLOEXEC);
  guint8 chunk[16384];
  gssize size;
  int code;

  if (fd < 0)
    return fail_with_errno (errno, error);

  while ((size = TEMP_FAILURE_RETRY (read (fd, chunk, sizeof chunk))) > 0
         && bytes->len <= GPU_SNAPSHOT_MAX_MIB << 20)
    g_byte_array_append (bytes, chunk, size);
  code = errno;
  close (fd);
  return size >= 0 || fail_with_errno (code, error);
}

/**
 * gpu_registry_new_from_snapshot:
 * @filename: (type filename): what `gpudev --json` printed, or `-` for standard input
 * @error: return location for an error
 *
 * Opens a snapshot, with the classes and values that its machine had.
 *
 * Its devices have no handles. They lead to the cards of [method@Gpu.Registry.get_cards], whose
 * monitors show the saved reading. Keys from a later gpudev are ignored, and a device of an API
 * that this gpudev does not know is left out, with a problem.
 *
 * Returns: (transfer full): a new registry
 */
GpuRegistry *
gpu_registry_new_from_snapshot (const char *filename, GError **error)
{
  g_autoptr (GByteArray) bytes = g_byte_array_new ();
  GpuContents *contents;
  const char *name;

  g_return_val_if_fail (filename != NULL, NULL);

  name = g_str_equal (filename, "-") ? "standard input" : filename;
  if (!read_file (filename, bytes, error))
    {
      name_file (error, name);
      return NULL;
    }

  g_byte_array_append (bytes, (const guint8 *) "", 1);
  contents = gpu_snapshot_parse ((const char *) bytes->data, bytes->len - 1, name, error);
  return contents != NULL ? gpu_registry_new_fixed (contents) : NULL;
}
