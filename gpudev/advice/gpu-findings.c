#include "gpu-findings-private.h"

static const struct
{
  int rank;
  GpuVerdict verdict;
} severities[] = {
  [GPU_SEVERITY_FAULT] = { 0, GPU_VERDICT_FAULT },
  [GPU_SEVERITY_UNKNOWN] = { 1, GPU_VERDICT_UNKNOWN },
  [GPU_SEVERITY_WARNING] = { 2, GPU_VERDICT_WARNING },
};

static int
compare_severities (gconstpointer a, gconstpointer b)
{
  return severities[gpu_finding_get_severity (*(GpuFinding *const *) a)].rank
         - severities[gpu_finding_get_severity (*(GpuFinding *const *) b)].rank;
}

void
gpu_findings_sort (GPtrArray *findings)
{
  g_ptr_array_sort (findings, compare_severities);
}

void
gpu_findings_add (GPtrArray *findings, GpuCard *card, GpuFindingCode code, GpuSeverity severity,
                  char *message)
{
  GpuRecord *record = gpu_record_new (&gpu_finding_table);

  if (card != NULL)
    gpu_record_take (record, GPU_FINDING_ROW_CARD, g_strdup (gpu_card_get_id (card)));
  gpu_record_set_uint (record, GPU_FINDING_ROW_CODE, code);
  gpu_record_set_uint (record, GPU_FINDING_ROW_SEVERITY, severity);
  gpu_record_take (record, GPU_FINDING_ROW_MESSAGE, message);
  g_ptr_array_add (findings, gpu_record_object_new (record));
  gpu_findings_sort (findings);
}

void
gpu_findings_add_unchecked (GPtrArray *findings, GpuCard *card, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  gpu_findings_add (findings, card, GPU_FINDING_CODE_UNCHECKED, GPU_SEVERITY_UNKNOWN,
                    g_strdup_vprintf (format, arguments));
  va_end (arguments);
}

GpuVerdict
gpu_findings_get_verdict (const GPtrArray *findings)
{
  return findings->len > 0 ? severities[gpu_finding_get_severity (findings->pdata[0])].verdict
                           : GPU_VERDICT_HEALTHY;
}
