/* What NVML knows of a card that does not change from tick to tick. */

#include "gpu-nvml-private.h"

#include <string.h>

#include "util/gpu-text-private.h"

#define ROW(name) GPU_CARD_ROW_##name
#define CALL(...) GPU_NVML_ASK (self, __VA_ARGS__)

/* NVML's longest text, a UUID, takes 96 bytes. */
#define TEXT_SIZE 128

static const GpuNvmlNumber numbers[] = {
  GPU_NVML_NUMBER (ROW (DRIVER_INDEX), GetIndex, -1, 1, 0, G_MAXUINT),
  GPU_NVML_NUMBER (ROW (DEFAULT_POWER_LIMIT), GetPowerManagementDefaultLimit, -1, 1e3, 0,
                   G_MAXUINT),
  GPU_NVML_NUMBER (ROW (MAX_CLOCK_HZ), GetMaxClockInfo, GPU_NVML_CLOCK_GRAPHICS, 1e-6, 1,
                   G_MAXUINT),
  GPU_NVML_NUMBER (ROW (MAX_MEMORY_CLOCK_HZ), GetMaxClockInfo, GPU_NVML_CLOCK_MEM, 1e-6, 1,
                   G_MAXUINT),
  GPU_NVML_NUMBER (ROW (SLOWDOWN_TEMPERATURE), GetTemperatureThreshold,
                   GPU_NVML_TEMPERATURE_THRESHOLD_SLOWDOWN, 1, 1, G_MAXUINT),
  GPU_NVML_NUMBER (ROW (SHUTDOWN_TEMPERATURE), GetTemperatureThreshold,
                   GPU_NVML_TEMPERATURE_THRESHOLD_SHUTDOWN, 1, 1, G_MAXUINT),
  GPU_NVML_NUMBER (ROW (PERSISTENCE_ENABLED), GetPersistenceMode, -1, 1, 0, G_MAXUINT),
};

static void
set_text (GpuRecord *record, guint row, int code, const char *text)
{
  g_autofree char *value = code == GPU_NVML_SUCCESS ? gpu_text_from_bytes (text, TEXT_SIZE) : NULL;

  if (value != NULL && *value != '\0')
    gpu_record_take (record, row, g_strdup (value + (g_str_has_prefix (value, "GPU-") ? 4 : 0)));
}

static void
read_identity (const GpuNvmlCard *self, GpuRecord *record)
{
  static const char *const architectures[GPU_NVML_DEVICE_ARCH_BLACKWELL + 1] = {
    [GPU_NVML_DEVICE_ARCH_KEPLER] = "Kepler",
    "Maxwell",
    "Pascal",
    "Volta",
    "Turing",
    "Ampere",
    "Ada Lovelace",
    "Hopper",
    "Blackwell",
  };
  char text[TEXT_SIZE] = "";
  guint number = 0;

  set_text (record, ROW (UUID), CALL (GetUUID, text, sizeof text), text);
  set_text (record, ROW (SERIAL), CALL (GetSerial, text, sizeof text), text);
  set_text (record, ROW (VBIOS_VERSION), CALL (GetVbiosVersion, text, sizeof text), text);
  set_text (record, ROW (DRIVER_VERSION),
            GPU_NVML_CALL (self->nvml, SystemGetDriverVersion, text, sizeof text), text);

  if (CALL (GetArchitecture, &number) == GPU_NVML_SUCCESS && number < G_N_ELEMENTS (architectures))
    gpu_record_take (record, ROW (ARCHITECTURE), g_strdup (architectures[number]));
}

/* These calls give two numbers each. Of a mode, the second is what a reboot will bring. */
static void
read_pairs (const GpuNvmlCard *self, GpuRecord *record)
{
  guint first = 0, second = 0;
  int code = CALL (GetPowerManagementLimitConstraints, &first, &second);

  gpu_nvml_set_number (record, ROW (MIN_POWER_LIMIT), code, first / 1e3);
  gpu_nvml_set_number (record, ROW (MAX_POWER_LIMIT), code, second / 1e3);

  code = CALL (GetEccMode, &first, &second);
  gpu_nvml_set_number (record, ROW (ECC_ENABLED), code, first);
  code = CALL (GetMigMode, &first, &second);
  gpu_nvml_set_number (record, ROW (MIG_ENABLED), code, first);
}

/* NULL for a link that leads to neither a card nor a switch. */
static char *
find_far_end (const GpuNvmlCard *self, guint link)
{
  guint type = GPU_NVML_NVLINK_DEVICE_TYPE_GPU;
  GpuNvmlPciInfo info = { 0 };

  CALL (GetNvLinkRemoteDeviceType, link, &type);
  if (type == GPU_NVML_NVLINK_DEVICE_TYPE_SWITCH)
    return g_strdup ("switch");
  if (type != GPU_NVML_NVLINK_DEVICE_TYPE_GPU
      || CALL (GetNvLinkRemotePciInfo, link, &info) != GPU_NVML_SUCCESS)
    return NULL;
  return gpu_text_from_pci_address (info.domain, info.bus, info.device, 0);
}

static void
read_direct_links (const GpuNvmlCard *self, GpuRecord *record)
{
  g_autoptr (GStrvBuilder) ends = g_strv_builder_new ();

  for (guint link = 0; link < GPU_NVML_NVLINK_MAX_LINKS; link++)
    {
      guint active = 0;
      int code = CALL (GetNvLinkState, link, &active);
      g_autofree char *end = code == GPU_NVML_SUCCESS && active ? find_far_end (self, link) : NULL;

      /* A card that has no such link says so in one of these two ways. */
      if (code != GPU_NVML_SUCCESS && code != GPU_NVML_NOT_SUPPORTED
          && code != GPU_NVML_INVALID_ARGUMENT)
        return;
      if (end != NULL)
        g_strv_builder_add (ends, end);
    }
  gpu_record_take (record, ROW (DIRECT_LINKS), g_strv_builder_end (ends));
}

void
gpu_nvml_facts_read (gpointer card, GpuRecord *record)
{
  for (guint i = 0; i < G_N_ELEMENTS (numbers); i++)
    gpu_nvml_read_number (card, &numbers[i], record);
  read_identity (card, record);
  read_pairs (card, record);
  read_direct_links (card, record);
}
