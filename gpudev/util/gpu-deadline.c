#include "gpu-deadline-private.h"

constexpr GTimeSpan CHECK_PERIOD = 250 * G_TIME_SPAN_MILLISECOND;

constexpr GTimeSpan FIRST_DELAY = 250 * G_TIME_SPAN_MILLISECOND;
constexpr GTimeSpan MAX_DELAY = 16 * G_TIME_SPAN_SECOND;

/* After a try that has worked for this long, a failure is a first one again. */
constexpr GTimeSpan RECOVERED_AFTER = 2 * G_TIME_SPAN_MINUTE;

GpuDeadline
gpu_deadline_start (gint64 start, gint64 limit)
{
  return (GpuDeadline){ .left = limit, .checked = start };
}

gboolean
gpu_deadline_has_passed (GpuDeadline *self, gint64 now)
{
  gint64 elapsed = now - self->checked;

  if (elapsed <= 0)
    return FALSE;

  if (elapsed <= 4 * CHECK_PERIOD)
    self->left -= elapsed;
  self->checked = now;
  return self->left <= 0;
}

gint64
gpu_deadline_get_next_check (const GpuDeadline *self)
{
  return self->checked + CLAMP (self->left, 0, CHECK_PERIOD);
}

void
gpu_backoff_fail (GpuBackoff *self, gint64 now)
{
  if (self->retry_time == 0 || now - self->retry_time > RECOVERED_AFTER)
    self->delay = FIRST_DELAY;
  else
    self->delay = MIN (self->delay * 2, MAX_DELAY);
  self->retry_time = now + self->delay;
}
