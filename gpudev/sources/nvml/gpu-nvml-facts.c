/* What NVML knows of a card that does not change from tick to tick. */

#include "gpu-nvml-private.h"

#include <string.h>

#include "util/gpu-text-private.h"

#define ROW(name) GPU_CARD_ROW_##name
#define CALL(function, ...) GPU_NVML_CALL (nvml, function, device, __VA_ARGS__)

/* NVML's longest text, a UUID, takes 96 bytes. */
#define TEXT_SIZE 128

static void
set_text (GpuRecord *record, guint row, int code, const char *text)
{
  g_autofree char *value = code == GPU_NVML_SUCCESS ? gpu_text_from_bytes (text, TEXT_SIZE) : NULL;

  if (value != NULL && *value != '\0')
    gpu_record_take (record, row, g_strdup (value + (g_str_has_prefix (value, "GPU-") ? 4 : 0)));
}

/* The number comes by its address, since the call that fills it in is an argument too. */
static void
set_positive (GpuRecord *record, guint row, int code, const guint *number, double unit)
{
  gpu_nvml_set_number (record, row, code, *number > 0 ? *number * unit : NAN);
}

static void
set_truth (GpuRecord *record, guint row, int code, const guint *number)
{
  gpu_nvml_set_number (record, row, code, *number != 0);
}

static void
read_identity (const GpuNvml *nvml, gpointer device, GpuRecord *record)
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
            GPU_NVML_CALL (nvml, SystemGetDriverVersion, text, sizeof text), text);

  if (CALL (GetIndex, &number) == GPU_NVML_SUCCESS)
    gpu_record_set_uint (record, ROW (DRIVER_INDEX), number);
  if (CALL (GetArchitecture, &number) == GPU_NVML_SUCCESS && number < G_N_ELEMENTS (architectures))
    gpu_record_take (record, ROW (ARCHITECTURE), g_strdup (architectures[number]));
}

static void
read_limits (const GpuNvml *nvml, gpointer device, GpuRecord *record)
{
  guint number = 0, highest = 0;
  int code = CALL (GetPowerManagementLimitConstraints, &number, &highest);

  gpu_nvml_set_number (record, ROW (MIN_POWER_LIMIT), code, number / 1e3);
  gpu_nvml_set_number (record, ROW (MAX_POWER_LIMIT), code, highest / 1e3);
  code = CALL (GetPowerManagementDefaultLimit, &number);
  gpu_nvml_set_number (record, ROW (DEFAULT_POWER_LIMIT), code, number / 1e3);

  set_positive (record, ROW (MAX_CLOCK_HZ),
                CALL (GetMaxClockInfo, GPU_NVML_CLOCK_GRAPHICS, &number), &number, 1e6);
  set_positive (record, ROW (MAX_MEMORY_CLOCK_HZ),
                CALL (GetMaxClockInfo, GPU_NVML_CLOCK_MEM, &number), &number, 1e6);
  set_positive (record, ROW (SLOWDOWN_TEMPERATURE),
                CALL (GetTemperatureThreshold, GPU_NVML_TEMPERATURE_THRESHOLD_SLOWDOWN, &number),
                &number, 1);
  set_positive (record, ROW (SHUTDOWN_TEMPERATURE),
                CALL (GetTemperatureThreshold, GPU_NVML_TEMPERATURE_THRESHOLD_SHUTDOWN, &number),
                &number, 1);
}

static void
read_modes (const GpuNvml *nvml, gpointer device, GpuRecord *record)
{
  guint current = 0, pending = 0;

  set_truth (record, ROW (ECC_ENABLED), CALL (GetEccMode, &current, &pending), &current);
  set_truth (record, ROW (MIG_ENABLED), CALL (GetMigMode, &current, &pending), &current);
  set_truth (record, ROW (PERSISTENCE_ENABLED), CALL (GetPersistenceMode, &current), &current);
}

/* NULL for a link that leads to neither a card nor a switch. */
static char *
find_far_end (const GpuNvml *nvml, gpointer device, guint link)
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
read_direct_links (const GpuNvml *nvml, gpointer device, GpuRecord *record)
{
  g_autoptr (GStrvBuilder) ends = g_strv_builder_new ();

  for (guint link = 0; link < GPU_NVML_NVLINK_MAX_LINKS; link++)
    {
      guint active = 0;
      int code = CALL (GetNvLinkState, link, &active);
      g_autofree char *end =
          code == GPU_NVML_SUCCESS && active ? find_far_end (nvml, device, link) : NULL;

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
gpu_nvml_read_facts (const GpuNvml *nvml, gpointer device, GpuRecord *record)
{
  read_identity (nvml, device, record);
  read_limits (nvml, device, record);
  read_modes (nvml, device, record);
  read_direct_links (nvml, device, record);
}
