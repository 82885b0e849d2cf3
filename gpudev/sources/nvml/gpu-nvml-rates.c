/* The profile and the traffic. From Hopper on, NVML works both out from two samples of the card's
 * performance counters, which it calls GPM. Older cards have only the traffic, in other ways. */

#include "gpu-nvml-private.h"

#define ROW(name) GPU_MONITOR_ROW_##name
#define CALL(function, ...) GPU_NVML_CALL (self->nvml, function, __VA_ARGS__)

constexpr double KIB = 1024.0;
#define MIB (1024 * KIB)
#define ALL_LINKS G_MAXUINT

static const struct
{
  guint row, id;
} metrics[] = {
  { ROW (SM_UTILIZATION), GPU_NVML_GPM_METRIC_SM_UTIL },
  { ROW (SM_OCCUPANCY), GPU_NVML_GPM_METRIC_SM_OCCUPANCY },
  { ROW (TENSOR_UTILIZATION), GPU_NVML_GPM_METRIC_ANY_TENSOR_UTIL },
  { ROW (FP16_UTILIZATION), GPU_NVML_GPM_METRIC_FP16_UTIL },
  { ROW (FP32_UTILIZATION), GPU_NVML_GPM_METRIC_FP32_UTIL },
  { ROW (FP64_UTILIZATION), GPU_NVML_GPM_METRIC_FP64_UTIL },
  { ROW (MEMORY_BANDWIDTH_UTILIZATION), GPU_NVML_GPM_METRIC_DRAM_BW_UTIL },
  { ROW (LINK_RECEIVE_RATE), GPU_NVML_GPM_METRIC_PCIE_RX_PER_SEC },
  { ROW (LINK_SEND_RATE), GPU_NVML_GPM_METRIC_PCIE_TX_PER_SEC },
  { ROW (DIRECT_RECEIVE_RATE), GPU_NVML_GPM_METRIC_NVLINK_TOTAL_RX_PER_SEC },
  { ROW (DIRECT_SEND_RATE), GPU_NVML_GPM_METRIC_NVLINK_TOTAL_TX_PER_SEC },
};

static void
end_gpm (GpuNvmlCard *self)
{
  if (self->rates.query != NULL && self->rates.query->earlier != NULL)
    CALL (GpmSampleFree, self->rates.query->earlier);
  if (self->rates.query != NULL && self->rates.query->later != NULL)
    CALL (GpmSampleFree, self->rates.query->later);
  g_clear_pointer (&self->rates.query, g_free);
}

static void
start_gpm (GpuNvmlCard *self)
{
  GpuNvmlGpmSupport support = { .version = GPU_NVML_GPM_SUPPORT_VERSION };

  if (CALL (GpmQueryDeviceSupport, self->device, &support) != GPU_NVML_SUCCESS
      || !support.supported)
    return;

  self->rates.query = g_new0 (GpuNvmlGpmQuery, 1);
  self->rates.query->version = GPU_NVML_GPM_METRICS_GET_VERSION;
  if (CALL (GpmSampleAlloc, &self->rates.query->earlier) != GPU_NVML_SUCCESS
      || CALL (GpmSampleAlloc, &self->rates.query->later) != GPU_NVML_SUCCESS)
    end_gpm (self);
}

void
gpu_nvml_rates_clear (GpuNvmlCard *card)
{
  end_gpm (card);
  gpu_record_free (card->rates.last);
}

static void
compare_samples (GpuNvmlCard *self, const GpuWants *wants)
{
  GpuNvmlGpmQuery *query = self->rates.query;
  guint asked[G_N_ELEMENTS (metrics)];
  guint count = 0;

  for (guint i = 0; i < G_N_ELEMENTS (metrics); i++)
    if (gpu_wants_row (wants, metrics[i].row))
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
      guint row = metrics[asked[i]].row;

      if (isfinite (value) && value >= 0)
        gpu_nvml_set_number (self->rates.last, row, query->metrics[i].code,
                             gpu_monitor_table.rows[row].readings == GPU_READINGS_PROFILE
                                 ? MIN (value, 100)
                                 : value * MIB);
    }
}

/* Each of these calls watches the link for 20 ms. NVML's counters of its bytes would not serve:
 * they have 32 bits, and a busy link wraps them many times a second. */
static void
watch_link (GpuNvmlCard *self, guint row, int counter)
{
  guint kibibytes = 0;
  int code = CALL (GetPcieThroughput, self->device, counter, &kibibytes);

  gpu_nvml_set_number (self->rates.last, row, code, kibibytes * KIB);
}

static void
read_direct_counters (GpuNvmlCard *self)
{
  static const guint rows[] = { ROW (DIRECT_RECEIVE_RATE), ROW (DIRECT_SEND_RATE) };
  GpuNvmlFieldValue fields[] = {
    { .field = GPU_NVML_FI_DEV_NVLINK_THROUGHPUT_DATA_RX, .scope = ALL_LINKS },
    { .field = GPU_NVML_FI_DEV_NVLINK_THROUGHPUT_DATA_TX, .scope = ALL_LINKS },
  };
  int code = CALL (GetFieldValues, self->device, G_N_ELEMENTS (fields), fields);
  double seconds = (double) (self->rates.time - self->rates.direct_time) / G_TIME_SPAN_SECOND;

  for (guint i = 0; i < G_N_ELEMENTS (fields); i++)
    {
      double count = code == GPU_NVML_SUCCESS ? gpu_nvml_get_field (&fields[i]) : NAN;

      self->rates.partial |= isnan (self->rates.direct_kibibytes[i]) && !isnan (count);
      if (count >= self->rates.direct_kibibytes[i])
        gpu_record_set_double (self->rates.last, rows[i],
                               (count - self->rates.direct_kibibytes[i]) * KIB / seconds);
      self->rates.direct_kibibytes[i] = count;
    }
  self->rates.direct_time = self->rates.time;
}

/* There is none to be had while a profiler has the counters. */
static void
take_sample (GpuNvmlCard *self, gint64 now)
{
  GpuNvmlGpmQuery *query;
  gpointer oldest;

  if (self->rates.last == NULL)
    {
      self->rates.direct_kibibytes[0] = self->rates.direct_kibibytes[1] = NAN;
      start_gpm (self);
    }

  gpu_record_free (self->rates.last);
  self->rates.last = gpu_record_new (&gpu_monitor_table);
  self->rates.done = (GpuWants){ 0 };
  self->rates.time = now;
  self->rates.partial = FALSE;

  query = self->rates.query;
  if (query == NULL)
    return;

  oldest = query->earlier;
  query->earlier = query->later;
  query->later = oldest;
  self->rates.n_samples = CALL (GpmSampleGet, self->device, query->later) == GPU_NVML_SUCCESS
                              ? MIN (self->rates.n_samples + 1, 2)
                              : 0;
  self->rates.partial = self->rates.n_samples == 1;
}

static void
work_out (GpuNvmlCard *self, const GpuWants *wants)
{
  if (self->rates.n_samples == 2)
    compare_samples (self, wants);
  if (self->rates.n_samples > 0)
    return;

  if (gpu_wants_rows (wants, ROW (DIRECT_RECEIVE_RATE), ROW (DIRECT_SEND_RATE))
      && self->rates.direct_time != self->rates.time)
    read_direct_counters (self);
  if (gpu_wants_row (wants, ROW (LINK_RECEIVE_RATE)))
    watch_link (self, ROW (LINK_RECEIVE_RATE), GPU_NVML_PCIE_UTIL_RX_BYTES);
  if (gpu_wants_row (wants, ROW (LINK_SEND_RATE)))
    watch_link (self, ROW (LINK_SEND_RATE), GPU_NVML_PCIE_UTIL_TX_BYTES);
}

void
gpu_nvml_rates_read (GpuNvmlCard *self, GpuReading *reading)
{
  gint64 now = g_get_monotonic_time ();
  GpuWants lacking = {};

  if (!gpu_wants_rows (&reading->wants, ROW (LINK_RECEIVE_RATE),
                       ROW (MEMORY_BANDWIDTH_UTILIZATION)))
    return;

  /* The counters behind a sample move only so often, so faster ticks repeat the last rates. */
  if (self->rates.last == NULL || now - self->rates.time >= GPU_RATE_SPAN)
    take_sample (self, now);

  for (guint i = 0; i < G_N_ELEMENTS (metrics); i++)
    if (gpu_reading_wants (reading, metrics[i].row)
        && !gpu_wants_row (&self->rates.done, metrics[i].row))
      gpu_wants_add_row (&lacking, metrics[i].row);
  if (lacking.flags != 0)
    work_out (self, &lacking);
  gpu_wants_add (&self->rates.done, &lacking);

  for (guint i = 0; i < G_N_ELEMENTS (metrics); i++)
    gpu_record_copy_cell (reading->record, metrics[i].row, self->rates.last, metrics[i].row);
  reading->partial |= self->rates.partial;
}
