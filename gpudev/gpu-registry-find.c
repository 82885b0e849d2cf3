/* The names by which people pick a device. */

#include "gpu-registry-private.h"

#include <string.h>

#include "util/gpu-error-private.h"
#include "util/gpu-text-private.h"

/* Counts through a registry's devices in order, and gives each its N in cuda:N or cl:N. */
typedef struct
{
  guint cuda, cl;
} Numbering;

static guint
next_number (Numbering *numbering, GpuDevice *device)
{
  const GpuRecord *record = gpu_record_of (device);

  if (record->table != &gpu_cuda_device_table)
    return numbering->cl++;

  /* A GPU that fails leaves a gap in the ordinals. */
  if (gpu_record_has (record, GPU_CUDA_DEVICE_ROW_ORDINAL))
    numbering->cuda = gpu_record_get_int (record, GPU_CUDA_DEVICE_ROW_ORDINAL);
  return numbering->cuda++;
}

static char *
next_key (Numbering *numbering, GpuDevice *device)
{
  return g_strdup_printf ("%s:%u", GPU_IS_CUDA_DEVICE (device) ? "cuda" : "cl",
                          next_number (numbering, device));
}

static gboolean
skip_prefix (const char **text, const char *prefix)
{
  if (g_ascii_strncasecmp (*text, prefix, strlen (prefix)) != 0)
    return FALSE;

  *text += strlen (prefix);
  return TRUE;
}

static GpuDevice *
find_device (const GPtrArray *devices, const char *key)
{
  const char *rest = key;
  GpuApi apis = skip_prefix (&rest, "cuda:") ? GPU_API_CUDA
                : skip_prefix (&rest, "cl:") ? GPU_API_OPENCL
                                             : GPU_API_ALL;
  g_autofree char *address = gpu_text_normalize_pci_address (rest);
  guint64 number = G_MAXUINT64;
  Numbering numbering = { 0, 0 };

  if (apis != GPU_API_ALL && g_ascii_isdigit (*rest) && address == NULL)
    g_ascii_string_to_unsigned (rest, 10, 0, G_MAXUINT, &number, NULL);
  if (!skip_prefix (&rest, "GPU-"))
    skip_prefix (&rest, "MIG-");

  for (guint i = 0; i < devices->len; i++)
    {
      const GpuRecord *record = gpu_record_of (devices->pdata[i]);
      const char *uuid = gpu_record_get_pointer (record, GPU_DEVICE_ROW_UUID);
      guint own_number = next_number (&numbering, devices->pdata[i]);

      if (g_strcmp0 (gpu_record_get_pointer (record, GPU_DEVICE_ROW_ID), key) == 0)
        return devices->pdata[i];

      if ((gpu_record_get_uint (record, GPU_DEVICE_ROW_API) & apis)
          && (own_number == number || (uuid != NULL && g_ascii_strcasecmp (uuid, rest) == 0)
              || (address != NULL
                  && g_strcmp0 (gpu_record_get_pointer (record, GPU_DEVICE_ROW_PCI_ADDRESS),
                                address)
                         == 0)))
        return devices->pdata[i];
    }
  return NULL;
}

static void
explain_no_match (const GpuContents *contents, const char *key, GError **error)
{
  GpuNearest nearest = GPU_NEAREST_INIT (key);
  g_autofree char *best = NULL;
  Numbering numbering = { 0, 0 };

  for (guint i = 0; i < contents->devices->len; i++)
    {
      GpuDevice *device = contents->devices->pdata[i];
      g_autofree char *own = next_key (&numbering, device);
      guint before = nearest.distance;

      gpu_nearest_offer (&nearest, own);
      gpu_nearest_offer (&nearest, gpu_device_get_name (device));
      gpu_nearest_offer (&nearest, gpu_device_get_uuid (device));
      gpu_nearest_offer (&nearest, gpu_device_get_pci_address (device));
      if (nearest.distance < before)
        {
          g_free (best);
          best = g_strdup_printf ("“%s” (%s)", own, gpu_device_get_name (device) ?: "unnamed");
        }
    }

  if (best != NULL)
    gpu_set_error (error, GPU_ERROR_NOT_FOUND, "There is no device “%s”; the nearest is %s", key,
                   best);
  else
    gpu_set_error (error, GPU_ERROR_NOT_FOUND, "There is no device “%s”, nor any other", key);
}

/**
 * gpu_registry_find:
 * @self: a registry
 * @key: what names the device
 * @error: return location for an error
 *
 * Finds a device by its id, by `cuda:N` or `cl:N`, or by its UUID or PCI address.
 *
 * A UUID may start with `GPU-` or `MIG-`. An address may have a domain of any width, or none for
 * domain 0. Either may be in any letter case, and may follow `cuda:` or `cl:`. Where several
 * devices match, the first in the list is given, which is CUDA's.
 *
 * Returns: (transfer full): the device
 */
GpuDevice *
gpu_registry_find (GpuRegistry *self, const char *key, GError **error)
{
  g_autoptr (GpuContents) contents = NULL;
  GpuDevice *device;

  g_return_val_if_fail (GPU_IS_REGISTRY (self) && key != NULL, NULL);

  contents = gpu_registry_ref_contents (self);
  device = find_device (contents->devices, key);
  if (device != NULL)
    return g_object_ref (device);

  if (error != NULL)
    explain_no_match (contents, key, error);
  return NULL;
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
  Numbering numbering = { 0, 0 };

  g_return_val_if_fail (GPU_IS_REGISTRY (self) && GPU_IS_DEVICE (device), NULL);

  contents = gpu_registry_ref_contents (self);
  for (guint i = 0; i < contents->devices->len; i++)
    {
      if (contents->devices->pdata[i] == device)
        return next_key (&numbering, device);
      next_number (&numbering, contents->devices->pdata[i]);
    }
  return NULL;
}
