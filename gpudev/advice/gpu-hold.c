#include "gpu-picker-private.h"

#include <errno.h>

#include "gpu-claim-private.h"
#include "probe/client/gpu-keeper-private.h"
#include "util/gpu-final-private.h"
#include "util/gpu-interrupt-private.h"
#include "util/gpu-listing-private.h"
#include "util/gpu-lock-private.h"

/* While it waits, a hold looks at the others often, which is cheap, and reads the cards seldom. */
constexpr GTimeSpan LOOK_PERIOD = 100 * G_TIME_SPAN_MILLISECOND;
constexpr GTimeSpan READ_PERIOD = 2 * G_TIME_SPAN_SECOND;

/* A claim that another process is taking, or giving up, settles within a moment. */
constexpr GTimeSpan MAX_RETRY_DELAY = 10 * G_TIME_SPAN_MILLISECOND;
constexpr int MAX_RETRIES = 400;

/**
 * GpuHold:
 *
 * Devices that were picked for a job, and that nobody else's pick or hold gets meanwhile.
 *
 * A hold is advisory: it binds only those who use gpudev. It works between users, leaves no file,
 * and reaches as far as the network namespace does, so as a rule not between containers.
 *
 * It lasts until it is released or finalized, or until the process that took it ends. That process
 * may close its descriptors, or execute another program. Its children don't prolong the hold.
 *
 * Since: 0.3
 */
struct _GpuHold
{
  GObject parent_instance;
  GpuChoice choice;
  char *token;
  GpuProbe *keeper; /* NULL once it is released; under the lock */
};

G_DEFINE_TYPE_EXTENDED (GpuHold, gpu_hold, G_TYPE_OBJECT, GPU_TYPE_FLAG_FINAL, {})

static void
gpu_hold_finalize (GObject *object)
{
  GpuHold *self = GPU_HOLD (object);

  gpu_hold_release (self);
  gpu_choice_clear (&self->choice);
  g_free (self->token);
  G_OBJECT_CLASS (gpu_hold_parent_class)->finalize (object);
}

static void
gpu_hold_class_init (GpuHoldClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = gpu_hold_finalize;
}

static void
gpu_hold_init (GpuHold *self)
{
  self->token = gpu_claim_make_token ();
}

static gboolean
pause_for (gint64 span, GError **error)
{
  g_auto (GpuWait) wait = gpu_wait_make ();

  gpu_wait_add_time (&wait, g_get_monotonic_time () + span);
  return gpu_interrupt_wait (&wait, error);
}

/* Chooses by the last reading, and again whenever another process is quicker. */
static GArray *
claim_devices (GpuHold *self, GpuPicker *picker, GError **error)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (g_str_hash (self->token));

  for (guint retries = 0;; retries++)
    {
      GPtrArray *claims;
      GArray *sockets;
      guint failed;

      gpu_choice_clear (&self->choice);
      if (!gpu_picker_choose (picker, &self->choice, error))
        return NULL;

      claims = self->choice.claims;
      g_ptr_array_add (claims, g_strdup (self->token));
      sockets = gpu_claim_take_all (claims, &failed);
      if (sockets != NULL)
        return sockets;

      if (errno != EADDRINUSE || failed == claims->len - 1)
        {
          g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED, "The devices could not be held: %s",
                       g_strerror (errno));
          return NULL;
        }

      if (retries >= MAX_RETRIES)
        gpu_picker_avoid (picker, claims->pdata[failed]);
      if (!pause_for (g_rand_int_range (random, 0, MAX_RETRY_DELAY), error))
        return NULL;
    }
}

/* Returns when enough devices have no holder, and a hold has ended or a new reading is due. */
static gboolean
wait_for_a_chance (GpuPicker *picker, guint n, GError **error)
{
  gint64 due = g_get_monotonic_time () + READ_PERIOD;
  guint before = gpu_picker_count_unheld (picker);

  while (pause_for (LOOK_PERIOD, error))
    {
      guint unheld = gpu_picker_count_unheld (picker);

      if (unheld >= n && (unheld > before || g_get_monotonic_time () >= due))
        return TRUE;
      before = unheld;
    }
  return FALSE;
}

static GArray *
read_and_claim (GpuHold *self, GpuPicker *picker, guint n, gboolean wait, GError **error)
{
  while (gpu_picker_read (picker, error))
    {
      g_autoptr (GError) refusal = NULL;
      GArray *sockets = claim_devices (self, picker, &refusal);

      if (sockets != NULL)
        return sockets;

      if (!wait || !g_error_matches (refusal, G_IO_ERROR, G_IO_ERROR_BUSY))
        {
          g_propagate_error (error, g_steal_pointer (&refusal));
          break;
        }
      if (!wait_for_a_chance (picker, n, error))
        break;
    }
  return NULL;
}

/**
 * gpu_hold_new:
 * @registry: this machine's registry
 * @n: how many devices, from 1
 * @requirements: (nullable) (array zero-terminated=1): what each must meet
 * @flags: whether to wait, and whether to share
 * @error: return location for an error
 *
 * Picks devices as [method@Gpu.Registry.pick] does, among those with no compute process, and holds
 * them. It takes all of them or none, and none while it waits. Those who wait form no queue.
 *
 * This blocks, and [func@Gpu.interrupt_push] can end it. Too few devices are `G_IO_ERROR_BUSY` if
 * waiting may bring enough, and otherwise `GPU_ERROR_NOT_FOUND`, whatever the flags.
 *
 * Returns: (transfer full): a new hold
 *
 * Since: 0.3
 */
GpuHold *
gpu_hold_new (GpuRegistry *registry, guint n, const char *const *requirements, GpuHoldFlags flags,
              GError **error)
{
  g_autoptr (GpuHold) self = NULL;
  g_autoptr (GpuPicker) picker = NULL;
  g_autoptr (GArray) sockets = NULL;

  g_return_val_if_fail (GPU_IS_REGISTRY (registry), NULL);

  if (registry != gpu_registry_peek_default ())
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                           "A snapshot's devices can't be held");
      return NULL;
    }

  picker = gpu_picker_new (registry, n, requirements, (flags & GPU_HOLD_FLAGS_SHARE) != 0, error);
  if (picker == NULL)
    return NULL;

  self = g_object_new (GPU_TYPE_HOLD, NULL);
  sockets = read_and_claim (self, picker, n, (flags & GPU_HOLD_FLAGS_WAIT) != 0, error);
  if (sockets != NULL)
    self->keeper = gpu_keeper_start (sockets, error);
  return self->keeper != NULL ? g_steal_pointer (&self) : NULL;
}

/**
 * gpu_hold_list_devices:
 * @self: a hold
 *
 * Lists the devices that were picked.
 *
 * Returns: (transfer container) (element-type GpuDevice): the devices, in the registry's order
 *
 * Since: 0.3
 */
GPtrArray *
gpu_hold_list_devices (GpuHold *self)
{
  g_return_val_if_fail (GPU_IS_HOLD (self), NULL);

  return gpu_listing_copy_objects (self->choice.devices);
}

/**
 * gpu_hold_get_caveats:
 * @self: a hold
 *
 * Tells which of the devices were taken though their cards could not be checked, and why.
 *
 * Returns: (nullable): a line for each of those, for people; `NULL` if there is none
 *
 * Since: 0.3
 */
const char *
gpu_hold_get_caveats (GpuHold *self)
{
  g_return_val_if_fail (GPU_IS_HOLD (self), NULL);

  return self->choice.caveats;
}

/**
 * gpu_hold_dup_environment:
 * @self: a hold
 *
 * Gets the variables to add to a job's environment: `CUDA_VISIBLE_DEVICES`, and `GPUDEV_HELD`, by
 * which a pick or a hold inside the job knows the job's own devices.
 *
 * Returns: (transfer full) (array zero-terminated=1) (element-type filename): `NAME=VALUE` for each
 *
 * Since: 0.3
 */
char **
gpu_hold_dup_environment (GpuHold *self)
{
  g_autofree char **ids = NULL;
  g_autofree char *visible = NULL;
  g_autofree char *held = NULL;
  char **environment;

  g_return_val_if_fail (GPU_IS_HOLD (self), NULL);

  ids = g_new0 (char *, self->choice.ids->len + 1);
  for (guint i = 0; i < self->choice.ids->len; i++)
    ids[i] = self->choice.ids->pdata[i];
  visible = g_strjoinv (",", ids);
  held = gpu_claim_make_variable (self->token, self->choice.ids);

  environment = g_environ_setenv (NULL, gpu_picker_get_backend ()->job_variable, visible, TRUE);
  return g_environ_setenv (environment, GPU_CLAIM_VARIABLE, held, TRUE);
}

/**
 * gpu_hold_release:
 * @self: a hold
 *
 * Frees the devices for other jobs. A second call does nothing, nor does one in a forked child.
 *
 * Since: 0.3
 */
void
gpu_hold_release (GpuHold *self)
{
  GpuProbe *keeper;

  g_return_if_fail (GPU_IS_HOLD (self));

  gpu_lock ();
  keeper = g_steal_pointer (&self->keeper);
  gpu_unlock ();

  if (keeper != NULL)
    gpu_keeper_stop (keeper);
}
