#include "gpu-problem-record-private.h"

#include <dlfcn.h>

#include "util/gpu-sysfs-private.h"

GpuRecord *
gpu_problem_record_new (GpuApi api, const char *source, GpuProblemCode code, const char *format,
                        ...)
{
  GpuRecord *record = gpu_record_new (&gpu_problem_table);
  g_autofree char *message = NULL;
  va_list arguments;

  va_start (arguments, format);
  message = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  if (api != 0)
    gpu_record_set_uint (record, GPU_PROBLEM_ROW_API, api);
  gpu_record_take (record, GPU_PROBLEM_ROW_SOURCE, g_utf8_make_valid (source, -1));
  gpu_record_set_uint (record, GPU_PROBLEM_ROW_CODE, code);
  gpu_record_take (record, GPU_PROBLEM_ROW_MESSAGE, g_utf8_make_valid (message, -1));
  gpu_record_set_uint (record, GPU_PROBLEM_ROW_HIDES_HARDWARE, api != 0);
  return record;
}

GpuRecord *
gpu_problem_record_own (GpuRecord *problem)
{
  gpu_record_set_uint (problem, GPU_PROBLEM_ROW_IS_OWN, TRUE);
  return problem;
}

GpuRecord *
gpu_problem_record_new_unloadable (GpuApi api, const char *source, const char *remedy)
{
  g_autofree char *cause = g_strdup (dlerror ());

  if (!gpu_sysfs_can_open_files ())
    return gpu_problem_record_own (
        gpu_problem_record_new (api, source, GPU_PROBLEM_CODE_FAILED,
                                "%s could not be opened, since no descriptor is left. Raise the "
                                "limit on open files.",
                                source));
  return gpu_problem_record_new (api, source, GPU_PROBLEM_CODE_NOT_INSTALLED, "%s. %s", cause,
                                 remedy);
}
