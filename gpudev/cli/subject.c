/* From any key to a card and its devices, with no more work than is asked for. */

#include "cli.h"

#include <string.h>

static void
explain_no_subject (GpuRegistry *registry, const char *key)
{
  g_autoptr (GPtrArray) devices =
      gpu_registry_list_devices (registry, GPU_API_ALL, GPU_DEVICE_TYPE_ALL);
  g_autoptr (GPtrArray) cards = gpu_card_list_list_cards (gpu_registry_get_cards (registry));
  g_autoptr (GPtrArray) problems = gpu_registry_list_problems (registry);
  GpuNearest nearest = { key };

  for (guint i = 0; i < devices->len; i++)
    {
      GpuDevice *device = devices->pdata[i];
      g_autofree char *own = gpu_registry_dup_key (registry, device);

      gpu_nearest_offer (&nearest, own, NULL);
      gpu_nearest_offer (&nearest, gpu_device_get_name (device), own);
      gpu_nearest_offer (&nearest, gpu_device_get_uuid (device), own);
      gpu_nearest_offer (&nearest, gpu_device_get_pci_address (device), own);
    }
  for (guint i = 0; i < cards->len; i++)
    {
      const char *id = gpu_card_get_id (cards->pdata[i]);

      gpu_nearest_offer (&nearest, id, NULL);
      gpu_nearest_offer (&nearest, gpu_card_get_name (cards->pdata[i]), id);
      gpu_nearest_offer (&nearest, gpu_card_get_pci_address (cards->pdata[i]), id);
    }
  cli_nearest_fail (&nearest, CLI_FAILED,
                    gpu_api_from_key (key) == GPU_API_ALL ? "card or device" : "device");

  for (guint i = 0; i < problems->len; i++)
    if (devices->len == 0 || cli_may_hide_hardware (problems->pdata[i]))
      {
        g_autofree char *message = cli_format (problems->pdata[i], "message");

        cli_fail (CLI_FAILED, "%s", message);
      }
}

static GpuCard *
find_card (GpuCardList *cards, const char *key)
{
  GpuCard *card = gpu_card_list_find (cards, key, NULL);

  if (card != NULL
      || !g_uuid_string_is_valid (g_ascii_strncasecmp (key, "GPU-", 4) == 0 ? key + 4 : key))
    return card;

  gpu_card_list_scan (cards);
  return gpu_card_list_find (cards, key, NULL);
}

gboolean
cli_subject_find (CliSubject *self, GpuRegistry *registry, const char *key)
{
  GpuApi apis = gpu_api_from_key (key);

  *self = (CliSubject){ .registry = registry, .key = key };
  if (apis == GPU_API_ALL)
    self->card = find_card (gpu_registry_get_cards (registry), key);
  if (self->card != NULL)
    {
      self->names_card = g_ascii_strcasecmp (gpu_card_get_id (self->card), key) == 0;
      return TRUE;
    }

  gpu_registry_scan (registry, apis);
  self->device = gpu_registry_find (registry, key, NULL);
  if (self->device == NULL)
    explain_no_subject (registry, key);
  else
    g_set_object (&self->card, gpu_device_get_card (self->device));
  return self->device != NULL;
}

const GPtrArray *
cli_subject_get_devices (CliSubject *self)
{
  if (self->devices != NULL)
    return self->devices;

  if (self->device != NULL)
    {
      self->devices = g_ptr_array_new_with_free_func (g_object_unref);
      g_ptr_array_add (self->devices, g_object_ref (self->device));
      return self->devices;
    }

  gpu_registry_scan (self->registry, GPU_API_ALL);
  if (!self->names_card)
    self->device = gpu_registry_find (self->registry, self->key, NULL);
  self->devices = gpu_registry_list_devices_for_card (self->registry, self->card);
  return self->devices;
}

GpuDevice *
cli_subject_get_device (CliSubject *self)
{
  if (!self->names_card)
    cli_subject_get_devices (self);
  return self->device;
}

void
cli_subject_clear (CliSubject *self)
{
  g_clear_object (&self->card);
  g_clear_object (&self->device);
  g_clear_pointer (&self->devices, g_ptr_array_unref);
}
