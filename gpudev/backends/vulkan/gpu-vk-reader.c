/* Reads one physical device. */

#include "gpu-vk-reader-private.h"

#include <string.h>

#include "util/gpu-text-private.h"

static gboolean
has_version (const GpuVkReader *self, guint major, guint minor)
{
  return self->properties.apiVersion >= VK_MAKE_API_VERSION (0, major, minor, 0);
}

static gboolean
meets (const GpuVkReader *self, const char *need)
{
  const char *const *extensions = gpu_record_get_pointer (self->record, ROW (EXTENSIONS));
  guint major, minor;

  if (gpu_text_parse_version (need, &major, &minor))
    return has_version (self, major, minor);
  return extensions != NULL && g_strv_contains (extensions, need);
}

gboolean
gpu_vk_reader_may_ask (const GpuVkReader *self, const char *needs)
{
  g_auto (GStrv) choices = NULL;

  /* Whatever Vulkan 1.0 lacks is asked through the functions of 1.1. */
  if (self->api->GetProperties2 == NULL || !has_version (self, 1, 1))
    return FALSE;

  choices = g_strsplit (needs, " ", -1);
  for (GStrv need = choices; *need != NULL; need++)
    if (meets (self, *need))
      return TRUE;
  return FALSE;
}

char *
gpu_vk_dup_text (const char *bytes, gsize size)
{
  if (memchr (bytes, '\0', size) == NULL || !g_utf8_validate (bytes, -1, NULL))
    return NULL;
  return gpu_text_from_bytes (bytes, size);
}

GpuRecord *
gpu_vk_read_device (const GpuVkApi *api, VkPhysicalDevice handle)
{
  GpuVkReader reader = { .api = api, .handle = handle };

  reader.record = gpu_record_new (&gpu_vk_device_table);
  api->GetProperties (handle, &reader.properties);

  gpu_vk_read_extensions (&reader);
  gpu_vk_read_members (&reader);
  gpu_vk_read_memory (&reader);
  gpu_vk_read_queues (&reader);
  gpu_vk_read_matrices (&reader);
  gpu_vk_derive (&reader);
  return reader.record;
}
