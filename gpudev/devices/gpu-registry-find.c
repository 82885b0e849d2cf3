/* The names by which people pick a device or a card. */

#include "gpu-registry-private.h"

#include <string.h>

#include "backends/gpu-backend-private.h"
#include "util/gpu-error-private.h"
#include "util/gpu-text-private.h"

/* What a key says. A part that it lacks matches nothing. */
typedef struct
{
  const char *id;
  GpuApi apis;
  guint64 number;
  const char *uuid;
  char *address;
} Key;

static char *
make_key (const GpuContents *contents, guint position)
{
  const GpuTable *table = gpu_record_of (contents->devices->pdata[position])->table;

  return g_strdup_printf ("%s%u", gpu_backend_find_for_table (table)->prefix,
                          g_array_index (contents->numbers, guint, position));
}

static gboolean
skip_prefix (const char **text, const char *prefix)
{
  if (g_ascii_strncasecmp (*text, prefix, strlen (prefix)) != 0)
    return FALSE;

  *text += strlen (prefix);
  return TRUE;
}

static Key
parse_key (const char *text)
{
  Key key = { .id = text, .apis = GPU_API_ALL, .number = G_MAXUINT64 };

  for (guint i = 0; gpu_backends[i] != NULL && key.apis == GPU_API_ALL; i++)
    if (skip_prefix (&text, gpu_backends[i]->prefix))
      key.apis = gpu_backends[i]->api;

  key.address = gpu_text_normalize_pci_address (text);
  if (key.apis != GPU_API_ALL && g_ascii_isdigit (*text) && key.address == NULL)
    g_ascii_string_to_unsigned (text, 10, 0, G_MAXUINT, &key.number, NULL);

  if (!skip_prefix (&text, "GPU-"))
    skip_prefix (&text, "MIG-");
  key.uuid = text;
  return key;
}

static gboolean
matches (const Key *key, GpuDevice *device, guint number)
{
  const char *uuid = gpu_device_get_uuid (device);

  if (g_strcmp0 (gpu_device_get_id (device), key->id) == 0)
    return TRUE;
  if ((gpu_device_get_api (device) & key->apis) == 0)
    return FALSE;

  if (key->address != NULL)
    return g_strcmp0 (gpu_device_get_pci_address (device), key->address) == 0;
  return number == key->number || (uuid != NULL && g_ascii_strcasecmp (uuid, key->uuid) == 0);
}

static GpuDevice *
find_device (const GpuContents *contents, const char *text)
{
  Key key = parse_key (text);
  GpuDevice *found = NULL;

  for (guint i = 0; found == NULL && i < contents->devices->len; i++)
    if (matches (&key, contents->devices->pdata[i], g_array_index (contents->numbers, guint, i)))
      found = contents->devices->pdata[i];

  g_free (key.address);
  return found;
}

static void
gpu_registry_offer_keys (GpuRegistry *self, GpuNearest *nearest)
{
  g_autoptr (GpuContents) contents = gpu_registry_ref_contents (self);

  for (guint i = 0; i < contents->devices->len; i++)
    {
      GpuDevice *device = contents->devices->pdata[i];
      g_autofree char *own = make_key (contents, i);

      gpu_nearest_offer (nearest, own, NULL);
      gpu_nearest_offer (nearest, gpu_device_get_name (device), own);
      gpu_nearest_offer (nearest, gpu_device_get_uuid (device), own);
      gpu_nearest_offer (nearest, gpu_device_get_pci_address (device), own);
    }
}

/**
 * gpu_registry_find:
 * @self: a registry
 * @key: what names the device
 * @error: return location for an error
 *
 * Finds a device by its id, by its API's prefix and a number (`cuda:0`), or by its UUID or PCI
 * address.
 *
 * A UUID may start with `GPU-` or `MIG-`. An address may have a domain of any width, or none for
 * domain 0. Either may be in any letter case, and may follow an API's prefix. Where several
 * devices match, the first in the list is given, which is CUDA's.
 *
 * Returns: (transfer full): the device
 */
GpuDevice *
gpu_registry_find (GpuRegistry *self, const char *key, GError **error)
{
  g_autoptr (GpuContents) contents = NULL;
  GpuNearest nearest = { key };
  GpuDevice *device;

  g_return_val_if_fail (GPU_IS_REGISTRY (self) && key != NULL, NULL);

  contents = gpu_registry_ref_contents (self);
  device = find_device (contents, key);
  if (device != NULL)
    return g_object_ref (device);

  gpu_registry_offer_keys (self, &nearest);
  return gpu_set_nearest_error (error, GPU_ERROR_NOT_FOUND, &nearest, "device");
}

/**
 * gpu_api_from_key:
 * @key: what names a device, as [method@Gpu.Registry.find] takes it
 *
 * Tells which APIs need a scan before the key can be found, so that a program starts no other.
 *
 * Returns: the API that the key's prefix names, or else `GPU_API_ALL`
 *
 * Since: 0.2
 */
GpuApi
gpu_api_from_key (const char *key)
{
  Key parsed;

  g_return_val_if_fail (key != NULL, GPU_API_ALL);

  parsed = parse_key (key);
  g_free (parsed.address);
  return parsed.apis;
}

/**
 * gpu_api_get_label:
 * @api: one API
 *
 * Gets the name that people know the API by, such as `OpenCL`.
 *
 * Returns: (nullable): the name; `NULL` unless @api is exactly one API
 *
 * Since: 0.2
 */
const char *
gpu_api_get_label (GpuApi api)
{
  const GpuBackend *backend = gpu_backends[gpu_backend_get_position (api)];

  return backend != NULL ? backend->label : NULL;
}

/**
 * gpu_registry_dup_key:
 * @self: a registry
 * @device: a device
 *
 * Gets the short name that [method@Gpu.Registry.find] knows the device by, such as `cuda:0`.
 *
 * Returns: (transfer full) (nullable): the name, or `NULL` if the device is not listed
 */
char *
gpu_registry_dup_key (GpuRegistry *self, GpuDevice *device)
{
  g_autoptr (GpuContents) contents = NULL;
  guint position;

  g_return_val_if_fail (GPU_IS_REGISTRY (self) && GPU_IS_DEVICE (device), NULL);

  contents = gpu_registry_ref_contents (self);
  return g_ptr_array_find (contents->devices, device, &position) ? make_key (contents, position)
                                                                 : NULL;
}

static gboolean
card_matches (GpuCard *card, const char *key)
{
  g_auto (GpuHeldCell) uuid = gpu_record_hold (gpu_record_of (card), GPU_CARD_ROW_UUID);
  g_autofree char *address = NULL;

  if (g_strcmp0 (gpu_card_get_id (card), key) == 0)
    return TRUE;
  if (skip_prefix (&key, "pci:") || !skip_prefix (&key, "GPU-"))
    address = gpu_text_normalize_pci_address (key);

  if (address != NULL)
    return g_strcmp0 (gpu_card_get_pci_address (card), address) == 0;
  return uuid.cell.value.p != NULL && g_ascii_strcasecmp (uuid.cell.value.p, key) == 0;
}

static void
gpu_card_list_offer_keys (GpuCardList *self, GpuNearest *nearest)
{
  g_autoptr (GPtrArray) cards = gpu_card_list_list_cards (self);

  for (guint i = 0; i < cards->len; i++)
    {
      GpuCard *card = cards->pdata[i];
      g_auto (GpuHeldCell) uuid = gpu_record_hold (gpu_record_of (card), GPU_CARD_ROW_UUID);
      const char *id = gpu_card_get_id (card);

      gpu_nearest_offer (nearest, id, NULL);
      gpu_nearest_offer (nearest, gpu_card_get_name (card), id);
      gpu_nearest_offer (nearest, gpu_card_get_pci_address (card), id);
      gpu_nearest_offer (nearest, uuid.cell.value.p, id);
    }
}

/**
 * gpu_card_list_find:
 * @self: a card list
 * @key: what names the card
 * @error: return location for an error
 *
 * Finds a card by its id, PCI address or UUID.
 *
 * An address may have a domain of any width, or none for domain 0. A UUID may start with `GPU-`,
 * and is known only after [method@Gpu.CardList.scan], which this does not start. Either may be in
 * any letter case.
 *
 * Returns: (transfer full): the card
 *
 * Since: 0.2
 */
GpuCard *
gpu_card_list_find (GpuCardList *self, const char *key, GError **error)
{
  g_autoptr (GPtrArray) cards = NULL;
  GpuNearest nearest = { key };

  g_return_val_if_fail (GPU_IS_CARD_LIST (self) && key != NULL, NULL);

  cards = gpu_card_list_list_cards (self);
  for (guint i = 0; i < cards->len; i++)
    if (card_matches (cards->pdata[i], key))
      return g_object_ref (cards->pdata[i]);

  gpu_card_list_offer_keys (self, &nearest);
  return gpu_set_nearest_error (error, GPU_ERROR_NOT_FOUND, &nearest, "card");
}
