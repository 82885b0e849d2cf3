/* Finds a device by its key. */

#include "gpu-registry-private.h"

#include "backends/gpu-backend-private.h"
#include "gpu-key-private.h"
#include "util/gpu-error-private.h"

static char *
make_key (const GpuContents *contents, guint position)
{
  const GpuTable *table = gpu_record_of (contents->devices->pdata[position])->table;

  return g_strdup_printf ("%s%u", gpu_backend_find_for_table (table)->prefix,
                          g_array_index (contents->numbers, guint, position));
}

static gboolean
matches (const GpuKey *key, GpuDevice *device, guint number)
{
  const char *uuid = gpu_device_get_uuid (device);

  if (g_strcmp0 (gpu_device_get_id (device), key->text) == 0)
    return TRUE;
  if ((gpu_device_get_api (device) & key->apis) == 0)
    return FALSE;

  if (key->address != NULL)
    return g_strcmp0 (gpu_device_get_pci_address (device), key->address) == 0;
  return number == key->number || (uuid != NULL && g_ascii_strcasecmp (uuid, key->uuid) == 0);
}

GPtrArray *
gpu_registry_list_named (GpuRegistry *self, const GpuKey *key)
{
  g_autoptr (GpuContents) contents = gpu_registry_ref_contents (self);
  GPtrArray *named = g_ptr_array_new_with_free_func (g_object_unref);

  for (guint i = 0; i < contents->devices->len; i++)
    if (matches (key, contents->devices->pdata[i], g_array_index (contents->numbers, guint, i)))
      g_ptr_array_add (named, g_object_ref (contents->devices->pdata[i]));
  return named;
}

void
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
  g_auto (GpuKey) parsed = {};
  g_autoptr (GPtrArray) named = NULL;
  GpuNearest nearest = { key };

  g_return_val_if_fail (GPU_IS_REGISTRY (self) && key != NULL, NULL);

  parsed = gpu_key_parse (key);
  named = gpu_registry_list_named (self, &parsed);
  if (named->len > 0)
    return g_object_ref (named->pdata[0]);

  gpu_registry_offer_keys (self, &nearest);
  return gpu_set_nearest_error (error, GPU_ERROR_NOT_FOUND, &nearest, "device");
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
