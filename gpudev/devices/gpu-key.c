#include "gpu-key-private.h"

#include <stdlib.h>
#include <string.h>

#include "backends/gpu-backend-private.h"
#include "util/gpu-text-private.h"

static gboolean
skip_prefix (const char **text, const char *prefix)
{
  if (g_ascii_strncasecmp (*text, prefix, strlen (prefix)) != 0)
    return FALSE;

  *text += strlen (prefix);
  return TRUE;
}

GpuKey
gpu_key_parse (const char *text)
{
  GpuKey key = { .text = text, .apis = GPU_API_ALL, .number = G_MAXUINT64 };

  if (*text == '/')
    key.node = realpath (text, NULL) ?: g_strdup (text);
  if (key.node != NULL || skip_prefix (&text, "pci:") || skip_prefix (&text, "mig:"))
    key.apis = 0;
  for (guint i = 0; gpu_backends[i] != NULL && key.apis == GPU_API_ALL; i++)
    if (skip_prefix (&text, gpu_backends[i]->prefix))
      key.apis = gpu_backends[i]->api;

  /* A number with no prefix is a card's. */
  if (key.apis != 0 && g_ascii_string_to_unsigned (text, 10, 0, G_MAXUINT, &key.number, NULL)
      && key.apis == GPU_API_ALL)
    key.apis = 0;

  key.address = gpu_text_normalize_pci_address (text);
  if (!skip_prefix (&text, "GPU-"))
    skip_prefix (&text, "MIG-");
  key.uuid = text;
  return key;
}

void
gpu_key_clear (GpuKey *self)
{
  g_clear_pointer (&self->address, g_free);
  g_clear_pointer (&self->node, g_free);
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
  g_auto (GpuKey) parsed = {};

  g_return_val_if_fail (key != NULL, GPU_API_ALL);

  parsed = gpu_key_parse (key);
  return parsed.apis ?: GPU_API_ALL;
}
