#include "gpu-error-private.h"

#include "gpu-text-private.h"

/**
 * gpu_error_quark:
 *
 * Gets the domain of gpudev's errors.
 *
 * Returns: the error domain
 */
GQuark
gpu_error_quark (void)
{
  return g_quark_from_static_string ("gpu-error-quark");
}

gboolean
gpu_set_error (GError **error, GpuError code, const char *format, ...)
{
  g_autofree char *message = NULL;
  g_autofree char *escaped = NULL;
  va_list arguments;

  if (error == NULL)
    return FALSE;

  va_start (arguments, format);
  message = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  escaped = gpu_text_escape (message);
  g_set_error_literal (error, GPU_ERROR, code, escaped);
  return FALSE;
}

gpointer
gpu_set_nearest_error (GError **error, GpuError code, GpuNearest *nearest, const char *what)
{
  g_autofree char *message = gpu_nearest_finish (nearest, what);

  g_set_error_literal (error, GPU_ERROR, code, message);
  return NULL;
}
