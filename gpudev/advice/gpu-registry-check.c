/* Checks a machine: each card by the rules, and then what no single reading shows. */

#include "backends/gpu-backend-private.h"
#include "cards/gpu-card-list-private.h"
#include "devices/gpu-registry-private.h"
#include "gpu-rules-links-private.h"
#include "gpu-verdict-private.h"
#include "monitoring/gpu-monitor-private.h"
#include "util/gpu-sysfs-private.h"

#define ROW(name) GPU_REPORT_ROW_##name

typedef struct
{
  GpuRegistry *registry;
  GpuReport *report; /* empty until the end */
  guint expected;
  const char *blindness; /* why the cards may be more than are listed, or NULL */
  GPtrArray *monitors;
  GpuApi started; /* the APIs whose start counts */
} Check;

/* What the report is made from. */
typedef struct
{
  GPtrArray *findings, *skipped;
  GStrvBuilder *checked;
  guint n_checked, n_gpus;
} Tally;

static void
check_free (gpointer data)
{
  Check *self = data;

  g_object_unref (self->report);
  g_ptr_array_unref (self->monitors);
  g_free (self);
}

static gboolean
means_fault (const GpuBackend *backend, GpuProblem *problem)
{
  GpuProblemCode code = gpu_problem_get_code (problem);
  gint64 number = gpu_record_get_int (gpu_record_of (problem), GPU_PROBLEM_ROW_ERROR_CODE);

  return !gpu_problem_get_is_own (problem)
         && (code == GPU_PROBLEM_CODE_CRASHED || code == GPU_PROBLEM_CODE_TIMED_OUT
             || backend->blames_machine (number));
}

static void
add_failed_start (const Check *self, const GpuBackend *backend, GpuCard *card, GPtrArray *findings)
{
  g_autoptr (GPtrArray) problems = gpu_registry_list_problems (self->registry);

  for (guint i = 0; i < problems->len; i++)
    {
      GpuProblem *problem = problems->pdata[i];
      GpuProblemCode code = gpu_problem_get_code (problem);
      const char *message = gpu_problem_get_message (problem) ?: "";

      if (!(gpu_problem_get_api (problem) & backend->api)
          || (!gpu_problem_get_is_own (problem)
              && (code == GPU_PROBLEM_CODE_NOT_INSTALLED || code == GPU_PROBLEM_CODE_NO_DEVICE)))
        continue;

      if (means_fault (backend, problem))
        gpu_findings_add (findings, card, GPU_FINDING_CODE_CANNOT_START, GPU_SEVERITY_FAULT,
                          g_strdup_printf ("%s can't start. %s", backend->label, message));
      else if (gpu_findings_get_verdict (findings) != GPU_VERDICT_FAULT
               && gpu_findings_get_verdict (findings) != GPU_VERDICT_UNKNOWN)
        gpu_findings_add_unchecked (findings, card, "%s could not be tried in this environment. %s",
                                    backend->label, message);
    }
}

/* A host's SR-IOV functions are parts of a card that is counted already. */
static gboolean
counts_as_gpu (GpuCard *card)
{
  return gpu_card_get_kind (card) == GPU_CARD_KIND_DISCRETE
         || (gpu_card_get_kind (card) == GPU_CARD_KIND_VIRTUAL
             && gpu_card_get_parent_card (card) == NULL);
}

static void
judge_card (const Check *self, GpuMonitor *monitor, Tally *tally)
{
  g_autoptr (GPtrArray) findings = g_ptr_array_new_with_free_func (g_object_unref);
  GpuCard *card = gpu_monitor_get_card (monitor);
  GpuSkip *skip = NULL;

  if (gpu_verdict_reach (card, gpu_record_of (monitor), findings, &skip) == GPU_VERDICT_SKIPPED)
    {
      g_ptr_array_add (tally->skipped, skip);
      return;
    }

  /* A card that does not answer has a better reason already. */
  for (const GpuBackend *const *backend = gpu_backends; *backend != NULL; backend++)
    if ((self->started & (*backend)->api)
        && gpu_backend_opens (*backend, gpu_card_get_kernel_driver (card))
        && gpu_monitor_get_state (monitor) == GPU_MONITOR_STATE_ACTIVE)
      add_failed_start (self, *backend, card, findings);

  /* One that could not be looked at is there all the same, and must not be missed as a fault. */
  tally->n_gpus += counts_as_gpu (card);
  if (gpu_findings_get_verdict (findings) != GPU_VERDICT_UNKNOWN)
    {
      g_strv_builder_add (tally->checked, gpu_card_get_id (card));
      tally->n_checked++;
    }
  g_ptr_array_extend_and_steal (tally->findings, g_steal_pointer (&findings));
}

static void
judge_machine (const Check *self, Tally *tally)
{
  g_autoptr (GPtrArray) devices =
      gpu_registry_list_devices (self->registry, self->started, GPU_DEVICE_TYPE_ALL);

  if (self->blindness != NULL)
    gpu_findings_add_unchecked (tally->findings, NULL, "The cards could not be listed: %s",
                                self->blindness);
  else if (self->monitors->len == 0 && devices->len > 0)
    gpu_findings_add_unchecked (
        tally->findings, NULL,
        "There are devices, and the kernel shows no card that could be read for them.");
  else if (tally->n_gpus < self->expected)
    gpu_findings_add (
        tally->findings, NULL, GPU_FINDING_CODE_MISSING_CARDS, GPU_SEVERITY_FAULT,
        g_strdup_printf (
            "%u of the %u GPUs that are expected could be checked. Look for the others in “gpudev cards” and in the kernel's log.",
            tally->n_gpus, self->expected));
}

static GStrv
make_notes (const GPtrArray *monitors)
{
  static const struct
  {
    const char *reading, *note;
  } notes[] = {
    { "xid", "The kernel's log may not be read here, so Xids were not looked for." },
    { "sram-failed", "Only root may read whether the chip's own memory has failed." },
  };
  g_autoptr (GStrvBuilder) sentences = g_strv_builder_new ();

  for (guint i = 0; i < G_N_ELEMENTS (notes); i++)
    {
      gboolean applies = FALSE;

      for (guint j = 0; j < monitors->len; j++)
        applies |= gpu_monitor_get_state (monitors->pdata[j]) == GPU_MONITOR_STATE_ACTIVE
                   && gpu_record_has_word (gpu_record_of (monitors->pdata[j]),
                                           GPU_MONITOR_ROW_FORBIDDEN_READINGS, notes[i].reading);
      if (applies)
        g_strv_builder_add (sentences, notes[i].note);
    }
  return g_strv_builder_end (sentences);
}

static GpuListing *
make_list (GType type, GPtrArray *items)
{
  GpuListing *list = gpu_listing_new (type);

  gpu_listing_set_items (list, items);
  return list;
}

static void
write_report (GpuJob *join, gpointer data)
{
  const Check *self = data;
  GpuRecord *report = gpu_record_of (self->report);
  g_autoptr (GPtrArray) findings = g_ptr_array_new_with_free_func (g_object_unref);
  g_autoptr (GPtrArray) skipped = g_ptr_array_new_with_free_func (g_object_unref);
  g_autoptr (GStrvBuilder) checked = g_strv_builder_new ();
  Tally tally = { findings, skipped, checked };

  for (guint i = 0; i < self->monitors->len; i++)
    judge_card (self, self->monitors->pdata[i], &tally);
  judge_machine (self, &tally);
  gpu_findings_sort (findings);

  gpu_record_set_uint (report, ROW (VERDICT),
                       findings->len == 0 && tally.n_checked == 0
                           ? GPU_VERDICT_SKIPPED
                           : gpu_findings_get_verdict (findings));
  gpu_record_take (report, ROW (FINDINGS), make_list (GPU_TYPE_FINDING, findings));
  gpu_record_take (report, ROW (CHECKED), g_strv_builder_end (checked));
  gpu_record_take (report, ROW (SKIPPED), make_list (GPU_TYPE_SKIP, skipped));
  gpu_record_take (report, ROW (NOTES), make_notes (self->monitors));
}

/* Lists the cards anew, since a driver may have gone from one. */
static GPtrArray *
list_cards (Check *self)
{
  g_autoptr (GpuContents) contents = gpu_registry_ref_contents (self->registry);
  guint failures = gpu_sysfs_count_failures ();

  if (self->registry != gpu_registry_peek_default ())
    {
      if (contents->time == NULL && contents->cards->len == 0)
        self->blindness = "the snapshot is from before gpudev saved them.";
      return g_ptr_array_ref (contents->cards);
    }

  gpu_card_list_refresh (gpu_card_list_get_unwatched ());
  if (gpu_sysfs_count_failures () != failures)
    self->blindness = "no descriptor is left. Raise the limit on open files.";
  else if (!gpu_sysfs_exists ("/sys", "class"))
    self->blindness = "/sys is not mounted.";
  return gpu_card_list_list_cards (gpu_card_list_get_unwatched ());
}

/* A start would wake a card that sleeps, and may load the driver of one that is switched off. */
static gboolean
should_start (const GpuBackend *backend, GPtrArray *all, GPtrArray *chosen)
{
  if (backend->kernel_driver == NULL)
    return FALSE;

  for (guint i = 0; i < all->len; i++)
    if (gpu_backend_opens (backend, gpu_card_get_kernel_driver (all->pdata[i]))
        && gpu_card_get_power_state (all->pdata[i]) == GPU_POWER_STATE_SUSPENDED)
      return FALSE;
  for (guint i = 0; i < chosen->len; i++)
    if (gpu_backend_opens (backend, gpu_card_get_kernel_driver (chosen->pdata[i])))
      return TRUE;
  return all->len == 0;
}

static GpuMonitor *
join_reading (GpuJob *join, GpuCard *card, GpuReadings readings, const char *field)
{
  GpuMonitor *monitor = gpu_monitor_new_for_once (card, readings);

  g_object_set (monitor, "fields", (const char *[]){ field, NULL }, "patient", field != NULL, NULL);
  gpu_job_join (join, gpu_monitor_start_sample (monitor));
  return monitor;
}

/* The cards that were not named still tell how many links one of their model has. */
static void
join_peers (GpuJob *join, GPtrArray *chosen)
{
  g_autoptr (GPtrArray) asked = gpu_listing_copy_objects (chosen);

  for (guint i = 0; i < chosen->len; i++)
    {
      g_autoptr (GPtrArray) peers = gpu_rules_list_peers (chosen->pdata[i]);

      for (guint j = 0; j < peers->len; j++)
        if (!g_ptr_array_find (asked, peers->pdata[j], NULL))
          {
            g_ptr_array_add (asked, g_object_ref (peers->pdata[j]));
            g_object_unref (join_reading (join, peers->pdata[j], GPU_READINGS_FACTS, NULL));
          }
    }
}

static GpuJob *
start_check (GpuRegistry *registry, GpuCard **cards, gsize n_cards, guint expected,
             GpuReport *report)
{
  Check *self = g_new0 (Check, 1);
  GpuJob *join = gpu_job_new_join (self, check_free);
  g_autoptr (GPtrArray) chosen = g_ptr_array_new ();
  g_autoptr (GPtrArray) all = NULL;

  *self = (Check){ registry, g_object_ref (report), expected,
                   .monitors = g_ptr_array_new_with_free_func (g_object_unref) };
  all = list_cards (self);
  for (gsize i = 0; i < n_cards; i++)
    if (!g_ptr_array_find (chosen, gpu_card_get_whole (cards[i]), NULL))
      g_ptr_array_add (chosen, gpu_card_get_whole (cards[i]));
  if (n_cards == 0)
    g_ptr_array_extend (chosen, all, NULL, NULL);

  /* The slowest part starts first. */
  for (const GpuBackend *const *backend = gpu_backends; *backend != NULL; backend++)
    self->started |= should_start (*backend, all, chosen) ? (*backend)->api : 0;
  gpu_job_join (join, gpu_registry_start_scan (registry, self->started, FALSE));

  for (guint i = 0; i < chosen->len; i++)
    g_ptr_array_add (self->monitors, join_reading (join, chosen->pdata[i], 0, "findings"));
  if (n_cards > 0)
    join_peers (join, chosen);
  gpu_job_then (join, write_report);
  return join;
}

static gboolean
are_cards (GpuCard **cards, gsize n_cards)
{
  for (gsize i = 0; i < n_cards; i++)
    if (!GPU_IS_CARD (cards[i]))
      return FALSE;
  return TRUE;
}

/**
 * gpu_registry_check:
 * @self: a registry
 * @cards: (nullable) (array length=n_cards): some of its cards, or none for all
 * @n_cards: their number
 * @expected: how many GPUs there should be among them, or 0
 * @error: return location for an error
 *
 * Tells whether the cards are fit for work, as `gpudev check` does.
 *
 * This reads each card and starts CUDA, side by side in the probe, and waits for each for up to
 * `GPUDEV_TIMEOUT`. It wakes no card. What could not be looked at is the finding `unchecked`, and
 * no error. A snapshot's registry gives the verdict of its machine.
 *
 * Returns: (transfer full): the report; `NULL` if the wait was ended through
 *   [func@Gpu.interrupt_push]
 *
 * Since: 0.3
 */
GpuReport *
gpu_registry_check (GpuRegistry *self, GpuCard **cards, gsize n_cards, guint expected,
                    GError **error)
{
  g_autoptr (GpuReport) report = NULL;

  g_return_val_if_fail (GPU_IS_REGISTRY (self) && are_cards (cards, n_cards), NULL);

  report = g_object_new (GPU_TYPE_REPORT, NULL);
  return gpu_job_run (start_check (self, cards, n_cards, expected, report), NULL, error)
             ? g_steal_pointer (&report)
             : NULL;
}

/**
 * gpu_registry_check_async:
 * @self: a registry
 * @cards: (nullable) (array length=n_cards): some of its cards, or none for all
 * @n_cards: their number
 * @expected: how many GPUs there should be among them, or 0
 * @cancellable: (nullable): a cancellable
 * @callback: (scope async): called when the report is ready
 * @user_data: data for @callback
 *
 * Like [method@Gpu.Registry.check], without blocking.
 *
 * Since: 0.3
 */
void
gpu_registry_check_async (GpuRegistry *self, GpuCard **cards, gsize n_cards, guint expected,
                          GCancellable *cancellable, GAsyncReadyCallback callback,
                          gpointer user_data)
{
  g_autoptr (GpuReport) report = NULL;
  GpuJob *job;

  g_return_if_fail (GPU_IS_REGISTRY (self) && are_cards (cards, n_cards));

  report = g_object_new (GPU_TYPE_REPORT, NULL);
  job = start_check (self, cards, n_cards, expected, report);
  job->product = report;
  gpu_job_run_async (job, self, gpu_registry_check_async, cancellable, callback, user_data);
}

/**
 * gpu_registry_check_finish:
 * @self: a registry
 * @result: the result that the callback was given
 * @error: return location for an error
 *
 * Finishes [method@Gpu.Registry.check_async].
 *
 * Returns: (transfer full): the report; `NULL` if it was cancelled
 *
 * Since: 0.3
 */
GpuReport *
gpu_registry_check_finish (GpuRegistry *self, GAsyncResult *result, GError **error)
{
  return gpu_job_finish (self, gpu_registry_check_async, result, NULL, error)
             ? gpu_job_dup_product (result)
             : NULL;
}
