/* What NVML knows of a card that does not change from tick to tick. */

#include "gpu-nvml-private.h"

#include <string.h>

#include "util/gpu-text-private.h"

#define ROW(name) GPU_CARD_ROW_##name
#define CALL(...) GPU_NVML_ASK (self, __VA_ARGS__)

/* NVML's longest text, a UUID, takes 96 bytes. */
constexpr int TEXT_SIZE = 128;

/* NVML_DEVICE_ARCH_RUBIN, which the header that the tests compare with lacks. */
constexpr int ARCH_RUBIN = 13;

/* For a driver that never says that a link is past the last. */
constexpr int MAX_LINKS = 1024;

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
  static const char *const architectures[] = {
    [GPU_NVML_DEVICE_ARCH_KEPLER] = "Kepler",
    "Maxwell",
    "Pascal",
    "Volta",
    "Turing",
    "Ampere",
    "Ada Lovelace",
    "Hopper",
    [GPU_NVML_DEVICE_ARCH_BLACKWELL] = "Blackwell",
    [ARCH_RUBIN] = "Rubin",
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
  if (gpu_nvml_set_number (record, ROW (MIG_ENABLED), code, first) != GPU_NVML_SUCCESS)
    gpu_nvml_set_failure (record, ROW (MIG_ENABLED), code);
}

/* Adds nothing for a link that leads to neither a card nor a switch. Returns NVML's code. */
static int
add_far_end (const GpuNvmlCard *self, guint link, GStrvBuilder *ends)
{
  guint type = GPU_NVML_NVLINK_DEVICE_TYPE_GPU;
  int code = CALL (GetNvLinkRemoteDeviceType, link, &type);
  g_autofree char *address = NULL;
  GpuNvmlPciInfo info = {};

  /* Drivers before 470 do not tell the type. */
  if (code != GPU_NVML_SUCCESS && !gpu_nvml_is_unsupported (code))
    return code;
  if (type == GPU_NVML_NVLINK_DEVICE_TYPE_SWITCH)
    g_strv_builder_add (ends, "switch");
  if (type != GPU_NVML_NVLINK_DEVICE_TYPE_GPU)
    return GPU_NVML_SUCCESS;

  code = CALL (GetNvLinkRemotePciInfo, link, &info);
  address = gpu_text_from_pci_address (info.domain, info.bus, info.device, 0);
  g_strv_builder_add (ends, address);
  return code;
}

/* All or nothing, since a link that is left out would be taken for one that is down. */
static void
read_direct_links (const GpuNvmlCard *self, GpuRecord *record)
{
  g_autoptr (GStrvBuilder) ends = g_strv_builder_new ();

  for (guint link = 0; link < MAX_LINKS; link++)
    {
      guint active = 0;
      int code = CALL (GetNvLinkState, link, &active);

      /* A card may lack a link among its first, and may have more than the header knows. */
      if (gpu_nvml_is_unsupported (code) && link >= GPU_NVML_NVLINK_MAX_LINKS)
        break;
      if (gpu_nvml_is_unsupported (code))
        continue;

      code = code ?: active ? add_far_end (self, link, ends) : GPU_NVML_SUCCESS;
      if (code != GPU_NVML_SUCCESS)
        {
          gpu_nvml_set_failure (record, ROW (DIRECT_LINKS), code);
          return;
        }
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
