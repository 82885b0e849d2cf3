/* The rest of the fake NVML: facts, links, health, events and GPM. A [device N] has the keys below.
 * "nvlinks" lists each link's far end: a PCI address, "switch" or "down". "events" lists TYPE:DATA,
 * of which a set is given, once each, those that are added after their type was registered.
 * With "gpm", "gpm-ID" is that metric's value. */

#include "fake.h"

#include <string.h>

#include "sources/nvml/gpu-nvml-private.h"

static int
enter (gpointer device, const char *call, const char *key)
{
  return fake_enter (device, call) ?: fake_get (device, key) != NULL ? 0 : GPU_NVML_NOT_SUPPORTED;
}

#define NUMBER(function, type, key)                        \
  FAKE_EXPORT int function (gpointer device, type value[]) \
  {                                                        \
    *value = fake_get_int (device, key, 0);                \
    return enter (device, G_STRFUNC, key);                 \
  }

#define TWO_NUMBERS(function, key, other_key)                            \
  FAKE_EXPORT int function (gpointer device, guint *value, guint *other) \
  {                                                                      \
    *value = fake_get_int (device, key, 0);                              \
    *other = fake_get_int (device, other_key, 0);                        \
    return enter (device, G_STRFUNC, key);                               \
  }

#define CHOICE(function, chosen, key, other_key)                      \
  FAKE_EXPORT int function (gpointer device, int which, guint *value) \
  {                                                                   \
    const char *name = which == (chosen) ? (key) : (other_key);       \
    *value = fake_get_int (device, name, 0);                          \
    return enter (device, G_STRFUNC, name);                           \
  }

#define TEXT(function, key)                                            \
  FAKE_EXPORT int function (gpointer device, char *text, guint length) \
  {                                                                    \
    g_strlcpy (text, fake_get (device, key) ?: "", length);            \
    return enter (device, G_STRFUNC, key);                             \
  }

NUMBER (nvmlDeviceGetPerformanceState, guint, "pstate")
NUMBER (nvmlDeviceGetTotalEnergyConsumption, unsigned long long, "energy")
NUMBER (nvmlDeviceGetCurrPcieLinkGeneration, guint, "link-generation")
NUMBER (nvmlDeviceGetCurrPcieLinkWidth, guint, "link-width")
NUMBER (nvmlDeviceGetIndex, guint, "index")
NUMBER (nvmlDeviceGetArchitecture, guint, "architecture")
NUMBER (nvmlDeviceGetPowerManagementDefaultLimit, guint, "default-power-limit")
NUMBER (nvmlDeviceGetPersistenceMode, guint, "persistence")
NUMBER (nvmlDeviceGetSupportedEventTypes, unsigned long long, "event-types")
NUMBER (nvmlDeviceGetUnrepairableMemoryFlag_v1, guint, "unrepairable")
TWO_NUMBERS (nvmlDeviceGetPowerManagementLimitConstraints, "min-power-limit", "max-power-limit")
TWO_NUMBERS (nvmlDeviceGetEccMode, "ecc", "pending-ecc")
TWO_NUMBERS (nvmlDeviceGetMigMode, "mig", "pending-mig")
CHOICE (nvmlDeviceGetMaxClockInfo, 0, "max-clock", "max-memory-clock")
CHOICE (nvmlDeviceGetTemperatureThreshold, 0, "shutdown", "slowdown")
CHOICE (nvmlDeviceGetPcieThroughput, 0, "pcie-sent", "pcie-received")
TEXT (nvmlDeviceGetSerial, "serial")
TEXT (nvmlDeviceGetVbiosVersion, "vbios")

FAKE_EXPORT int
nvmlSystemGetDriverVersion (char *text, guint length)
{
  g_strlcpy (text, fake_get ("driver", "version") ?: "", length);
  return enter ("driver", G_STRFUNC, "version");
}

FAKE_EXPORT int
nvmlDeviceGetRemappedRows (gpointer device, guint *corrected, guint *uncorrected, guint *pending,
                           guint *failed)
{
  *corrected = fake_get_int (device, "remapped-corrected", 0);
  *uncorrected = fake_get_int (device, "remapped-uncorrected", 0);
  *pending = fake_get_int (device, "remap-pending", 0);
  *failed = fake_get_int (device, "remap-failed", 0);
  return enter (device, G_STRFUNC, "remap-pending");
}

FAKE_EXPORT int
nvmlDeviceGetRepairStatus (gpointer device, GpuNvmlRepairStatus *status)
{
  g_assert_cmphex (status->version, ==, 0x100000c);
  status->channel = fake_get_int (device, "channel-repair", 0);
  status->cores = fake_get_int (device, "core-repair", 0);
  return enter (device, G_STRFUNC, "channel-repair");
}

/* The versions are those that a real driver gave back. */
FAKE_EXPORT int
nvmlDeviceGetSramEccErrorStatus (gpointer device, GpuNvmlSramStatus *status)
{
  g_assert_cmpuint (status->version, ==, 16777320);
  status->exceeded = fake_get_int (device, "sram-exceeded", 0);
  return enter (device, G_STRFUNC, "sram-exceeded");
}

FAKE_EXPORT int
nvmlDeviceGetGpuFabricInfo (gpointer device, GpuNvmlFabric1 *fabric)
{
  fabric->state = fake_get_int (device, "fabric-state", 0);
  fabric->status = (int) fake_get_int (device, "fabric-status", 0);
  return fake_enter (device, G_STRFUNC);
}

FAKE_EXPORT int
nvmlDeviceGetGpuFabricInfoV (gpointer device, GpuNvmlFabric2 *fabric)
{
  g_assert_cmpuint (fabric->version, ==, 33554468);
  return fake_enter (device, G_STRFUNC) ?: nvmlDeviceGetGpuFabricInfo (device, &fabric->base);
}

/* NULL past the end of the list. */
static char *
get_word (gpointer device, const char *key, guint position)
{
  g_auto (GStrv) words = g_strsplit (fake_get (device, key) ?: "", " ", -1);

  return position < g_strv_length (words) ? g_strdup (words[position]) : NULL;
}

FAKE_EXPORT int
nvmlDeviceGetNvLinkState (gpointer device, guint link, guint *active)
{
  g_autofree char *end = get_word (device, "nvlinks", link);

  *active = g_strcmp0 (end, "down") != 0;
  return enter (device, G_STRFUNC, "nvlinks") ?: end != NULL ? 0 : GPU_NVML_INVALID_ARGUMENT;
}

FAKE_EXPORT int
nvmlDeviceGetNvLinkRemoteDeviceType (gpointer device, guint link, guint *type)
{
  g_autofree char *end = get_word (device, "nvlinks", link);

  FAKE_ENTER (device);
  *type = g_strcmp0 (end, "switch") == 0 ? 2 : 0;
  return 0;
}

FAKE_EXPORT int
nvmlDeviceGetNvLinkRemotePciInfo_v2 (gpointer device, guint link, GpuNvmlPciInfo *info)
{
  g_autofree char *end = get_word (device, "nvlinks", link);
  g_auto (GStrv) parts = g_strsplit (end, ":", 3);

  FAKE_ENTER (device);
  if (g_strv_length (parts) < 3)
    return GPU_NVML_NOT_SUPPORTED;

  info->domain = g_ascii_strtoull (parts[0], NULL, 16);
  info->bus = g_ascii_strtoull (parts[1], NULL, 16);
  info->device = g_ascii_strtoull (parts[2], NULL, 16);
  return 0;
}

typedef struct
{
  gpointer device;
  guint first[64]; /* for each type, 1 more than the place in the list at which it was registered */
  guint given;
} EventSet;

FAKE_EXPORT int
nvmlEventSetCreate (EventSet **set)
{
  *set = g_new0 (EventSet, 1);
  return 0;
}

FAKE_EXPORT int
nvmlEventSetFree (EventSet *set)
{
  g_free (set);
  return 0;
}

FAKE_EXPORT int
nvmlDeviceRegisterEvents (gpointer device, unsigned long long types, EventSet *set)
{
  g_auto (GStrv) past = NULL;

  fake_reload ();
  FAKE_ENTER (device);
  if (types & ~fake_get_int (device, "event-types", 0))
    return GPU_NVML_NOT_SUPPORTED;

  past = g_strsplit (fake_get (device, "events") ?: "", " ", -1);
  set->device = device;
  for (guint bit = 0; bit < 64; bit++)
    if ((types >> bit & 1) && set->first[bit] == 0)
      set->first[bit] = g_strv_length (past) + 1;
  return 0;
}

FAKE_EXPORT int
nvmlEventSetWait_v2 (EventSet *set, GpuNvmlEvent *event, guint milliseconds)
{
  fake_reload ();
  for (;; set->given++)
    {
      g_autofree char *word = get_word (set->device, "events", set->given);
      guint first;

      if (word == NULL)
        return GPU_NVML_TIMEOUT;

      event->type = g_ascii_strtoull (word, NULL, 0);
      /* Only an Xid's event has data. */
      event->data = event->type == GPU_NVML_EVENT_XidCriticalError
                        ? g_ascii_strtoull (strchr (word, ':') + 1, NULL, 0)
                        : 0;
      first = set->first[g_bit_nth_lsf (event->type, -1)];
      if (first != 0 && set->given + 1 >= first)
        break;
    }
  set->given++;
  return 0;
}

FAKE_EXPORT int
nvmlGpmQueryDeviceSupport (gpointer device, GpuNvmlGpmSupport *support)
{
  support->supported = fake_get_int (device, "gpm", 0);
  return fake_enter (device, G_STRFUNC);
}

/* A sample is the device that it was taken of. */
FAKE_EXPORT int
nvmlGpmSampleAlloc (gpointer **sample)
{
  *sample = g_new0 (gpointer, 1);
  return 0;
}

FAKE_EXPORT int
nvmlGpmSampleFree (gpointer *sample)
{
  g_free (sample);
  return 0;
}

FAKE_EXPORT int
nvmlGpmSampleGet (gpointer device, gpointer *sample)
{
  *sample = device;
  return fake_enter (device, G_STRFUNC);
}

FAKE_EXPORT int
nvmlGpmMetricsGet (GpuNvmlGpmQuery *query)
{
  gpointer device = *(gpointer *) query->later;

  g_assert_true (device != NULL && device == *(gpointer *) query->earlier);
  for (guint i = 0; i < query->count; i++)
    {
      g_autofree char *key = g_strdup_printf ("gpm-%u", query->metrics[i].id);

      query->metrics[i].value = (double) fake_get_int (device, key, 0);
      query->metrics[i].code = fake_get (device, key) != NULL ? 0 : GPU_NVML_NOT_SUPPORTED;
    }
  return 0;
}
