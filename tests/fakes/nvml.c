/* A fake libnvidia-ml.so.1. Each [device N] has pci, uuid, and the readings under the keys below;
 * one that is not there is not supported. "compute", "graphics", "mps" and "loads" list PID:NUMBER.
 * "clock-ahead" is the seconds by which the wall clock is ahead of its true time.
 * With OLD, it has the calls of a driver before 510. */

#include "fake.h"

#include <string.h>

#include "sources/nvml/gpu-nvml-private.h"

static int users;

static int
read_number (gpointer device, const char *call, const char *key, guint *value)
{
  int code;

  fake_reload ();
  code = fake_enter (device, call);
  g_assert_cmpint (g_atomic_int_get (&users), >, 0);
  *value = fake_get_int (device, key, 0);
  return code ?: fake_get (device, key) != NULL ? 0 : GPU_NVML_NOT_SUPPORTED;
}

FAKE_EXPORT int
nvmlInit_v2 (void)
{
  fake_reload ();
  FAKE_ENTER ("driver");
  g_atomic_int_inc (&users);
  return 0;
}

FAKE_EXPORT int
nvmlShutdown (void)
{
  g_assert_cmpint (g_atomic_int_add (&users, -1), >, 0);
  return fake_enter ("driver", G_STRFUNC);
}

FAKE_EXPORT const char *
nvmlErrorString (int code)
{
  return "A fake error";
}

static int
find_device (const char *key, const char *value, gpointer *device)
{
  int count = fake_count ("device");

  for (int i = 0; i < count; i++)
    if (g_strcmp0 (fake_get (fake_device (i), key), value) == 0)
      {
        *device = (gpointer) fake_device (i);
        return fake_enter (*device, "nvmlDeviceGetHandle");
      }
  return GPU_NVML_NOT_FOUND;
}

FAKE_EXPORT int
nvmlDeviceGetHandleByPciBusId_v2 (const char *address, gpointer *device)
{
  return find_device ("pci", address, device);
}

FAKE_EXPORT int
nvmlDeviceGetHandleByUUID (const char *uuid, gpointer *device)
{
  return find_device ("uuid", uuid, device);
}

FAKE_EXPORT int
nvmlDeviceGetUUID (gpointer device, char *uuid, guint length)
{
  fake_reload ();
  if (fake_get (device, "uuid") == NULL)
    return GPU_NVML_INVALID_ARGUMENT;

  g_strlcpy (uuid, fake_get (device, "uuid"), length);
  return 0;
}

static int
read_memory (gpointer device, const char *call, GpuNvmlMemory2 *memory)
{
  guint unused;

  fake_reload ();
  memory->total = fake_get_int (device, "total", 0);
  memory->reserved = fake_get_int (device, "reserved", 0);
  memory->used = fake_get_int (device, "used", 0);
  memory->free = memory->total - memory->reserved - memory->used;
  return read_number (device, call, "total", &unused);
}

FAKE_EXPORT int
nvmlDeviceGetMemoryInfo (gpointer device, GpuNvmlMemory1 *memory)
{
  GpuNvmlMemory2 all;
  int code = read_memory (device, G_STRFUNC, &all);

  *memory = (GpuNvmlMemory1){ all.total, all.free, all.used + all.reserved };
  return code;
}

FAKE_EXPORT int
nvmlDeviceGetUtilizationRates (gpointer device, GpuNvmlUtilization *rates)
{
  rates->memory = fake_get_int (device, "memory-utilization", 0);
  return read_number (device, G_STRFUNC, "utilization", &rates->gpu);
}

FAKE_EXPORT int
nvmlDeviceGetEncoderUtilization (gpointer device, guint *percent, guint *period)
{
  return read_number (device, G_STRFUNC, "encoder", percent);
}

FAKE_EXPORT int
nvmlDeviceGetDecoderUtilization (gpointer device, guint *percent, guint *period)
{
  return read_number (device, G_STRFUNC, "decoder", percent);
}

FAKE_EXPORT int
nvmlDeviceGetTemperature (gpointer device, int sensor, guint *temperature)
{
  return read_number (device, G_STRFUNC, "temperature", temperature);
}

FAKE_EXPORT int
nvmlDeviceGetPowerUsage (gpointer device, guint *milliwatts)
{
  return read_number (device, G_STRFUNC, "power", milliwatts);
}

FAKE_EXPORT int
nvmlDeviceGetEnforcedPowerLimit (gpointer device, guint *milliwatts)
{
  return read_number (device, G_STRFUNC, "power-limit", milliwatts);
}

FAKE_EXPORT int
nvmlDeviceGetFanSpeed (gpointer device, guint *percent)
{
  return read_number (device, G_STRFUNC, "fan", percent);
}

FAKE_EXPORT int
nvmlDeviceGetClockInfo (gpointer device, int clock, guint *megahertz)
{
  return read_number (device, G_STRFUNC,
                      clock == 0   ? "clock"
                      : clock == 2 ? "memory-clock"
                                   : "video-clock",
                      megahertz);
}

static int
read_reasons (gpointer device, const char *call, unsigned long long *reasons)
{
  guint low;
  int code = read_number (device, call, "reasons", &low);

  *reasons = low;
  return code;
}

FAKE_EXPORT int
nvmlDeviceGetCurrentClocksThrottleReasons (gpointer device, unsigned long long *reasons)
{
  return read_reasons (device, G_STRFUNC, reasons);
}

/* With "grows", the list is one longer than the last call said. */
static int
list_processes (gpointer device, const char *key, guint *count, gpointer out, gsize size)
{
  g_auto (GStrv) entries = g_strsplit (fake_get (device, key) ?: "", " ", -1);
  guint room = *count;

  FAKE_ENTER (device);
  *count = g_strv_length (entries);
  if (room < *count)
    {
      *count -= fake_get_int (device, "grows", 0);
      return GPU_NVML_INSUFFICIENT_SIZE;
    }

  memset (out, 0xff, *count * size);
  for (guint i = 0; i < *count; i++)
    {
      GpuNvmlProcess1 *process = (GpuNvmlProcess1 *) ((char *) out + i * size);

      process->pid = g_ascii_strtoull (entries[i], NULL, 10);
      process->memory = g_ascii_strtoull (strchr (entries[i], ':') + 1, NULL, 0);
    }
  return 0;
}

FAKE_EXPORT int
nvmlDeviceGetComputeRunningProcesses (gpointer device, guint *count, gpointer out)
{
  FAKE_ENTER (device);
  return list_processes (device, "compute", count, out, 16);
}

FAKE_EXPORT int
nvmlDeviceGetGraphicsRunningProcesses (gpointer device, guint *count, gpointer out)
{
  return list_processes (device, "graphics", count, out, 16);
}

#ifndef OLD
FAKE_EXPORT int
nvmlDeviceGetMPSComputeRunningProcesses (gpointer device, guint *count, gpointer out)
{
  FAKE_ENTER (device);
  return list_processes (device, "mps", count, out, 16);
}

FAKE_EXPORT int
nvmlDeviceGetComputeRunningProcesses_v3 (gpointer device, guint *count, gpointer out)
{
  return list_processes (device, "compute", count, out, fake_get_int (device, "record", 24));
}

FAKE_EXPORT int
nvmlDeviceGetGraphicsRunningProcesses_v3 (gpointer device, guint *count, gpointer out)
{
  return list_processes (device, "graphics", count, out, 24);
}

FAKE_EXPORT int
nvmlDeviceGetProcessUtilization (gpointer device, GpuNvmlProcessSample *samples, guint *count,
                                 unsigned long long since)
{
  g_autofree GpuNvmlProcess1 *loads = g_new (GpuNvmlProcess1, *count);
  unsigned long long now =
      g_get_real_time () + fake_get_int (device, "clock-ahead", 0) * G_USEC_PER_SEC;
  int code = fake_enter (device, G_STRFUNC) ?: list_processes (device, "loads", count, loads, 16);

  if (fake_get_int (device, "mig", 0))
    return GPU_NVML_NOT_SUPPORTED;

  /* Only the samples after the timestamp are given. */
  if (code == 0 && now <= since)
    return GPU_NVML_NOT_FOUND;

  for (guint i = 0; code == 0 && i < *count; i++)
    samples[i] = (GpuNvmlProcessSample){
      loads[i].pid, now, loads[i].memory, 0, 0, fake_get_int (device, "process-decoder", 0)
    };
  return code ?: *count > 0 ? 0 : GPU_NVML_NOT_FOUND;
}

FAKE_EXPORT int
nvmlDeviceGetMemoryInfo_v2 (gpointer device, GpuNvmlMemory2 *memory)
{
  g_assert_cmphex (memory->version, ==, 0x2000028);
  return read_memory (device, G_STRFUNC, memory);
}

FAKE_EXPORT int
nvmlDeviceGetTemperatureV (gpointer device, GpuNvmlTemperature *answer)
{
  g_assert_cmphex (answer->version, ==, 0x100000c);
  return read_number (device, G_STRFUNC, "temperature", (guint *) &answer->temperature);
}

FAKE_EXPORT int
nvmlDeviceGetFanSpeedRPM (gpointer device, GpuNvmlFanSpeed *answer)
{
  return read_number (device, G_STRFUNC, "fan-rpm", &answer->speed) ? GPU_NVML_INVALID_ARGUMENT : 0;
}

FAKE_EXPORT int
nvmlDeviceGetCurrentClocksEventReasons (gpointer device, unsigned long long *reasons)
{
  return read_reasons (device, G_STRFUNC, reasons);
}

FAKE_EXPORT int
nvmlDeviceGetFieldValues (gpointer device, int count, GpuNvmlFieldValue *values)
{
  for (int i = 0; i < count; i++)
    {
      g_autofree char *key = g_strdup_printf ("field-%u", values[i].field);

      values[i].type = 3;
      values[i].code = read_number (device, G_STRFUNC, key, &values[i].value.ui);
      values[i].value.ull = fake_get_int (device, key, 0);
    }
  return 0;
}
#endif
