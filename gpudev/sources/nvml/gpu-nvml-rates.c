/* The profile and the traffic. From Hopper on, NVML works both out from two samples of the card's
 * performance counters, which it calls GPM. Older cards have only the traffic, in other ways. */

#include "gpu-nvml-private.h"

#define ROW(name) GPU_MONITOR_ROW_##name
#define CALL(function, ...) GPU_NVML_CALL (self->nvml, function, __VA_ARGS__)

/* The counters behind a sample move only so often, so faster ticks repeat the last rates. */
#define MIN_SPAN (100 * G_TIME_SPAN_MILLISECOND)

#define KIB 1024.0
#define MIB (1024 * KIB)
#define ALL_LINKS G_MAXUINT

struct _GpuNvmlRates
{
  const GpuNvml *nvml;
  gpointer device;
  GpuRecord *last;
  gint64 time; /* of the last sample */

  GpuNvmlGpmQuery *query; /* NULL without GPM */
  gboolean has_earlier;
  double direct_kibibytes[2];
};

static const struct
{
  guint row, id;
  GpuReadings flag;
} metrics[] = {
  { ROW (SM_UTILIZATION), GPU_NVML_GPM_METRIC_SM_UTIL, GPU_READINGS_PROFILE },
  { ROW (SM_OCCUPANCY), GPU_NVML_GPM_METRIC_SM_OCCUPANCY, GPU_READINGS_PROFILE },
  { ROW (TENSOR_UTILIZATION), GPU_NVML_GPM_METRIC_ANY_TENSOR_UTIL, GPU_READINGS_PROFILE },
  { ROW (FP16_UTILIZATION), GPU_NVML_GPM_METRIC_FP16_UTIL, GPU_READINGS_PROFILE },
  { ROW (FP32_UTILIZATION), GPU_NVML_GPM_METRIC_FP32_UTIL, GPU_READINGS_PROFILE },
  { ROW (FP64_UTILIZATION), GPU_NVML_GPM_METRIC_FP64_UTIL, GPU_READINGS_PROFILE },
  { ROW (MEMORY_BANDWIDTH_UTILIZATION), GPU_NVML_GPM_METRIC_DRAM_BW_UTIL, GPU_READINGS_PROFILE },
  { ROW (LINK_RECEIVE_RATE), GPU_NVML_GPM_METRIC_PCIE_RX_PER_SEC, GPU_READINGS_TRAFFIC },
  { ROW (LINK_SEND_RATE), GPU_NVML_GPM_METRIC_PCIE_TX_PER_SEC, GPU_READINGS_TRAFFIC },
  { ROW (DIRECT_RECEIVE_RATE), GPU_NVML_GPM_METRIC_NVLINK_TOTAL_RX_PER_SEC, GPU_READINGS_TRAFFIC },
  { ROW (DIRECT_SEND_RATE), GPU_NVML_GPM_METRIC_NVLINK_TOTAL_TX_PER_SEC, GPU_READINGS_TRAFFIC },
};

static void
end_gpm (GpuNvmlRates *self)
{
  if (self->query != NULL && self->query->earlier != NULL)
    CALL (GpmSampleFree, self->query->earlier);
  if (self->query != NULL && self->query->later != NULL)
    CALL (GpmSampleFree, self->query->later);
  g_clear_pointer (&self->query, g_free);
}

static void
start_gpm (GpuNvmlRates *self)
{
  GpuNvmlGpmSupport support = { .version = GPU_NVML_GPM_SUPPORT_VERSION };

  if (CALL (GpmQueryDeviceSupport, self->device, &support) != GPU_NVML_SUCCESS
      || !support.supported)
    return;

  self->query = g_new0 (GpuNvmlGpmQuery, 1);
  self->query->version = GPU_NVML_GPM_METRICS_GET_VERSION;
  if (CALL (GpmSampleAlloc, &self->query->earlier) != GPU_NVML_SUCCESS
      || CALL (GpmSampleAlloc, &self->query->later) != GPU_NVML_SUCCESS)
    end_gpm (self);
}

GpuNvmlRates *
gpu_nvml_rates_new (const GpuNvml *nvml, gpointer device)
{
  GpuNvmlRates *self = g_new0 (GpuNvmlRates, 1);

  self->nvml = nvml;
  self->device = device;
  self->direct_kibibytes[0] = self->direct_kibibytes[1] = NAN;
  start_gpm (self);
  return self;
}

void
gpu_nvml_rates_free (GpuNvmlRates *self)
{
  end_gpm (self);
  gpu_record_free (self->last);
  g_free (self);
}

static void
compare_samples (GpuNvmlRates *self, GpuReadings wanted)
{
  GpuNvmlGpmQuery *query = self->query;
  guint asked[G_N_ELEMENTS (metrics)];
  guint count = 0;

  for (guint i = 0; i < G_N_ELEMENTS (metrics); i++)
    if (wanted & metrics[i].flag)
      {
        asked[count] = i;
        query->metrics[count++] = (GpuNvmlGpmMetric){ .id = metrics[i].id };
      }
  query->count = count;
  if (CALL (GpmMetricsGet, query) != GPU_NVML_SUCCESS)
    return;

  for (guint i = 0; i < count; i++)
    {
      double value = query->metrics[i].value;

      if (isfinite (value) && value >= 0)
        gpu_nvml_set_number (self->last, metrics[asked[i]].row, query->metrics[i].code,
                             metrics[asked[i]].flag == GPU_READINGS_PROFILE ? MIN (value, 100)
                                                                            : value * MIB);
    }
}

/* Returns FALSE if there is no sample to be had, as while a profiler has the counters. */
static gboolean
read_gpm (GpuNvmlRates *self, GpuReadings wanted)
{
  gboolean had_earlier = self->has_earlier;
  gpointer sample;

  self->has_earlier = self->query != NULL
                      && CALL (GpmSampleGet, self->device, self->query->later) == GPU_NVML_SUCCESS;
  if (!self->has_earlier)
    return FALSE;

  if (had_earlier)
    compare_samples (self, wanted);
  sample = self->query->later;
  self->query->later = self->query->earlier;
  self->query->earlier = sample;
  return TRUE;
}

/* Each of these calls watches the link for 20 ms. NVML's counters of its bytes would not serve:
 * they have 32 bits, and a busy link wraps them many times a second. */
static void
watch_link (GpuNvmlRates *self, guint row, int counter)
{
  guint kibibytes = 0;
  int code = CALL (GetPcieThroughput, self->device, counter, &kibibytes);

  gpu_nvml_set_number (self->last, row, code, kibibytes * KIB);
}

static void
read_direct_counters (GpuNvmlRates *self, double seconds)
{
  static const guint rows[] = { ROW (DIRECT_RECEIVE_RATE), ROW (DIRECT_SEND_RATE) };
  GpuNvmlFieldValue fields[] = {
    { .field = GPU_NVML_FI_DEV_NVLINK_THROUGHPUT_DATA_RX, .scope = ALL_LINKS },
    { .field = GPU_NVML_FI_DEV_NVLINK_THROUGHPUT_DATA_TX, .scope = ALL_LINKS },
  };
  int code = CALL (GetFieldValues, self->device, G_N_ELEMENTS (fields), fields);

  for (guint i = 0; i < G_N_ELEMENTS (fields); i++)
    {
      double count = code == GPU_NVML_SUCCESS ? gpu_nvml_get_field (&fields[i]) : NAN;

      if (count >= self->direct_kibibytes[i])
        gpu_record_set_double (self->last, rows[i],
                               (count - self->direct_kibibytes[i]) * KIB / seconds);
      self->direct_kibibytes[i] = count;
    }
}

static void
take_sample (GpuNvmlRates *self, GpuReadings wanted, gint64 now)
{
  double seconds = (double) (now - self->time) / G_TIME_SPAN_SECOND;

  gpu_record_free (self->last);
  self->last = gpu_record_new (&gpu_monitor_table);
  self->time = now;
  if (read_gpm (self, wanted) || !(wanted & GPU_READINGS_TRAFFIC))
    {
      self->direct_kibibytes[0] = self->direct_kibibytes[1] = NAN;
      return;
    }

  read_direct_counters (self, seconds);
  watch_link (self, ROW (LINK_RECEIVE_RATE), GPU_NVML_PCIE_UTIL_RX_BYTES);
  watch_link (self, ROW (LINK_SEND_RATE), GPU_NVML_PCIE_UTIL_TX_BYTES);
}

GpuReadings
gpu_nvml_rates_find_wanted (const GpuReading *reading)
{
  GpuReadings wanted = 0;

  for (guint i = 0; i < G_N_ELEMENTS (metrics); i++)
    if (gpu_nvml_is_wanted (reading, metrics[i].row, metrics[i].flag))
      wanted |= metrics[i].flag;
  return wanted;
}

void
gpu_nvml_rates_read (GpuNvmlRates *self, GpuReading *reading)
{
  gint64 now = g_get_monotonic_time ();

  if (self->last == NULL || now - self->time >= MIN_SPAN)
    take_sample (self, gpu_nvml_rates_find_wanted (reading), now);
  for (guint i = 0; i < G_N_ELEMENTS (metrics); i++)
    gpu_record_copy_cell (reading->record, metrics[i].row, self->last, metrics[i].row);
}
