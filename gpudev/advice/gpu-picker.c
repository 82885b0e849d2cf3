#include "gpu-picker-private.h"

#include "attributes/gpu-lookup-private.h"
#include "devices/gpu-registry-private.h"
#include "gpu-claim-private.h"
#include "gpu-closest-private.h"
#include "gpu-requirement-private.h"
#include "gpu-rules-private.h"
#include "monitoring/gpu-head-start-private.h"
#include "util/gpu-text-private.h"

struct _GpuPicker
{
  GpuRegistry *registry;
  guint n;
  gboolean share;
  GPtrArray *requirements;
  GPtrArray *lookups; /* one for each device */
  GHashTable *avoided;
  GpuChannel *head_start; /* NULL after the first reading */
};

/* A device, as it is now. */
typedef struct
{
  GpuLookup *lookup;
  GpuDevice *device;
  GpuMonitor *monitor; /* may be NULL */
  const char *id;      /* may be NULL */
  char *key;
  char *claim;  /* NULL in a snapshot */
  gboolean own; /* the job that this process is part of holds it */
  char *holder; /* or NULL */
  char *user;   /* one of its compute processes; or NULL */
  GpuVerdict verdict;
} Candidate;

const GpuBackend *
gpu_picker_get_backend (void)
{
  const GpuBackend *const *backend = gpu_backends;

  while ((*backend)->job_row == 0)
    backend++;
  return *backend;
}

void
gpu_choice_clear (GpuChoice *self)
{
  g_clear_pointer (&self->devices, g_ptr_array_unref);
  g_clear_pointer (&self->ids, g_ptr_array_unref);
  g_clear_pointer (&self->claims, g_ptr_array_unref);
  g_clear_pointer (&self->caveats, g_free);
}

/* Reading */

static void
add_lookups (GpuPicker *self)
{
  g_autoptr (GPtrArray) devices = gpu_registry_list_devices (
      self->registry, gpu_picker_get_backend ()->api, GPU_DEVICE_TYPE_ALL);
  g_autofree const char **names = g_new0 (const char *, self->requirements->len + 1);

  for (guint i = 0; i < self->requirements->len; i++)
    names[i] = gpu_requirement_get_name (self->requirements->pdata[i]);

  for (guint i = 0; i < devices->len; i++)
    {
      GpuLookup *lookup = gpu_lookup_new_for_device (devices->pdata[i], names);
      GpuMonitor *monitor = gpu_lookup_get_monitor (lookup);
      GpuReadings readings = GPU_READINGS_BASIC | GPU_READINGS_HEALTH | GPU_READINGS_INSTANCES
                             | GPU_READINGS_PROCESSES;

      g_ptr_array_add (self->lookups, lookup);
      if (monitor == NULL)
        continue;

      /* A rest would leave the question unanswered. */
      g_object_set (monitor, "allow-sleep", FALSE, "patient", TRUE, "fields", NULL, NULL);

      /* Facts take a driver some 10 ms. A choice of several cards needs their links. */
      if (self->n > 1 || gpu_rules_need_facts (gpu_device_get_card (devices->pdata[i])))
        readings |= GPU_READINGS_FACTS;
      gpu_monitor_set_readings (monitor, gpu_monitor_get_readings (monitor) | readings);
    }
}

GpuPicker *
gpu_picker_new (GpuRegistry *registry, guint n, const char *const *requirements, gboolean share,
                GError **error)
{
  g_autoptr (GpuPicker) self = g_new (GpuPicker, 1);

  *self = (GpuPicker){
    .registry = g_object_ref (registry),
    .n = n,
    .share = share,
    .requirements = g_ptr_array_new_with_free_func ((GDestroyNotify) gpu_requirement_free),
    .lookups = g_ptr_array_new_with_free_func (g_object_unref),
    .avoided = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
  };

  if (n == 0)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                           "The number of devices to pick must be at least 1");
      return NULL;
    }

  for (; requirements != NULL && *requirements != NULL; requirements++)
    {
      GpuRequirement *requirement =
          gpu_requirement_parse (*requirements, gpu_picker_get_backend ()->api, error);

      if (requirement == NULL)
        return NULL;
      g_ptr_array_add (self->requirements, requirement);
    }

  self->head_start = gpu_head_start_new (registry, gpu_picker_get_backend ()->api);
  if (!gpu_registry_ensure_scanned (registry, gpu_picker_get_backend ()->api, error))
    return NULL;

  add_lookups (self);
  return g_steal_pointer (&self);
}

void
gpu_picker_free (GpuPicker *self)
{
  g_ptr_array_unref (self->lookups);
  g_ptr_array_unref (self->requirements);
  g_hash_table_unref (self->avoided);
  g_clear_pointer (&self->head_start, gpu_channel_free);
  g_object_unref (self->registry);
  g_free (self);
}

/* @problem may be NULL. */
static gboolean
check_not_own (GpuProblem *problem, GError **error)
{
  g_autofree char *message = NULL;

  if (problem == NULL || !gpu_problem_get_is_own (problem))
    return TRUE;

  message = gpu_text_escape (gpu_problem_get_message (problem));
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED, "The cards could not be checked. %s", message);
  return FALSE;
}

gboolean
gpu_picker_read (GpuPicker *self, GError **error)
{
  g_autoptr (GPtrArray) problems = gpu_registry_list_problems (self->registry);
  g_autoptr (GPtrArray) monitors = g_ptr_array_new ();

  for (guint i = 0; self->lookups->len == 0 && i < problems->len; i++)
    if (gpu_problem_get_hides_hardware (problems->pdata[i])
        && !check_not_own (problems->pdata[i], error))
      return FALSE;

  for (guint i = 0; i < self->lookups->len; i++)
    if (gpu_lookup_get_monitor (self->lookups->pdata[i]) != NULL)
      g_ptr_array_add (monitors, gpu_lookup_get_monitor (self->lookups->pdata[i]));

  g_hash_table_remove_all (self->avoided);
  if (!gpu_monitor_sample_all ((GpuMonitor **) monitors->pdata, monitors->len, error))
    return FALSE;
  g_clear_pointer (&self->head_start, gpu_channel_free);

  for (guint i = 0; i < monitors->len; i++)
    if (!check_not_own (gpu_monitor_get_problem (monitors->pdata[i]), error))
      return FALSE;
  return TRUE;
}

/* Candidates */

/* A process of which the driver does not say what it does may compute. */
static char *
describe_user (GpuMonitor *monitor)
{
  g_autoptr (GPtrArray) processes = gpu_monitor_list_processes (monitor);

  for (guint i = 0; i < processes->len; i++)
    {
      const GpuRecord *process = gpu_record_of (processes->pdata[i]);

      if (!gpu_record_has (process, GPU_PROCESS_ROW_COMPUTES)
          || gpu_record_get_uint (process, GPU_PROCESS_ROW_COMPUTES))
        return gpu_text_describe_process (gpu_record_get_uint (process, GPU_PROCESS_ROW_PID),
                                          gpu_record_get_pointer (process, GPU_PROCESS_ROW_NAME),
                                          gpu_record_get_pointer (process, GPU_PROCESS_ROW_USER));
    }
  return gpu_record_has_word (gpu_record_of (monitor), GPU_MONITOR_ROW_FAILED_READINGS, "processes")
             ? g_strdup ("unknown processes, if any: the driver failed to list them")
             : NULL;
}

static Candidate
candidate_make (GpuPicker *picker, GpuLookup *lookup)
{
  GpuDevice *device = gpu_lookup_get_device (lookup);
  Candidate self = {
    .lookup = lookup,
    .device = device,
    .monitor = gpu_lookup_get_monitor (lookup),
    .id = gpu_record_get_pointer (gpu_record_of (device), gpu_picker_get_backend ()->job_row),
    .key = gpu_registry_dup_key (picker->registry, device) ?: g_strdup ("a device that has gone"),
    .verdict = GPU_VERDICT_UNKNOWN,
  };

  if (self.id != NULL && device->parent_instance.live)
    {
      self.claim = gpu_claim_make_name (self.id, &self.own);
      self.holder = gpu_claim_describe_holder (self.claim);
      if (self.holder == NULL && g_hash_table_contains (picker->avoided, self.claim))
        self.holder = g_strdup ("a process that seems to be stopped");
    }

  if (self.monitor != NULL)
    {
      self.user = describe_user (self.monitor);
      self.verdict = gpu_monitor_get_verdict (self.monitor);
    }
  return self;
}

static void
candidate_clear (Candidate *self)
{
  g_free (self->key);
  g_free (self->claim);
  g_free (self->holder);
  g_free (self->user);
}

/* The message of its gravest finding, or else of its problem; or NULL. */
static char *
explain_verdict (const Candidate *self)
{
  g_autoptr (GPtrArray) findings = NULL;
  GpuProblem *problem;

  if (self->monitor == NULL)
    return NULL;

  findings = gpu_monitor_list_findings (self->monitor);
  if (findings->len > 0)
    return gpu_text_escape (gpu_finding_get_message (findings->pdata[0]));

  problem = gpu_monitor_get_problem (self->monitor);
  return problem != NULL ? gpu_text_escape (gpu_problem_get_message (problem)) : NULL;
}

/* Objections. Each function returns NULL if it has none. */

static char *
find_unmet (GpuPicker *self, const Candidate *candidate, gboolean passing)
{
  char *objection = NULL;

  for (guint i = 0; objection == NULL && i < self->requirements->len; i++)
    if (gpu_requirement_is_passing (self->requirements->pdata[i], candidate->lookup) == passing)
      objection =
          gpu_requirement_check (self->requirements->pdata[i], self->registry, candidate->lookup);
  return objection;
}

static char *
find_misfit (GpuPicker *self, const Candidate *candidate)
{
  const GpuBackend *backend = gpu_picker_get_backend ();
  const GpuRecord *record = gpu_record_of (candidate->device);

  if (candidate->id == NULL)
    return g_strconcat (record->table->rows[backend->job_row].name,
                        " is missing, so no job can be sent to it", NULL);
  if (backend->get_max_users (record) == 0)
    return g_strdup ("its compute mode allows no process");
  if (self->n > 1 && gpu_backend_is_instance (record, FALSE))
    return g_strdup ("it is a MIG instance, and a job can use only one of those");
  return find_unmet (self, candidate, FALSE);
}

static char *
find_occupant (GpuPicker *self, const Candidate *candidate)
{
  if (candidate->holder != NULL)
    return g_strconcat ("it is held by ", candidate->holder, NULL);
  if (candidate->user == NULL)
    return NULL;
  if (gpu_picker_get_backend ()->get_max_users (gpu_record_of (candidate->device)) == 1)
    return g_strconcat ("its compute mode allows one process, and it has ", candidate->user, NULL);
  return self->share || candidate->own ? NULL
                                       : g_strconcat ("it is used by ", candidate->user, NULL);
}

static char *
find_fault (const Candidate *candidate)
{
  g_autofree char *cause = NULL;

  if (candidate->verdict != GPU_VERDICT_FAULT)
    return NULL;

  cause = explain_verdict (candidate);
  return g_strconcat ("its card has a fault. ", cause, NULL);
}

/* @passing tells whether to wait for the device. A fault such as heat may end with the job that is
 * on the card, and one on an idle card will not. */
static char *
find_objection (GpuPicker *self, const Candidate *candidate, gboolean *passing)
{
  g_autofree char *misfit = find_misfit (self, candidate);
  g_autofree char *occupant = find_occupant (self, candidate);
  char *fault = find_fault (candidate);

  *passing = misfit == NULL && (fault == NULL || occupant != NULL);
  return fault ?: g_steal_pointer (&misfit) ?: g_steal_pointer (&occupant) ?: find_unmet (self, candidate, TRUE);
}

/* Choosing */

/* -1 where it is missing. */
static double
get_bytes (const Candidate *candidate, const char *name)
{
  GpuAttributes *owner = gpu_lookup_find (candidate->lookup, name, NULL);
  g_auto (GpuHeldCell) held = {};

  return owner != NULL && gpu_attributes_hold_value (owner, name, &held, NULL)
             ? (double) held.cell.value.u
             : -1;
}

static gboolean
was_checked (const Candidate *candidate)
{
  return candidate->verdict == GPU_VERDICT_HEALTHY || candidate->verdict == GPU_VERDICT_WARNING;
}

static GpuContender
make_contender (const Candidate *candidate)
{
  double spare = get_bytes (candidate, "memory-free");
  const gboolean drawbacks[] = {
    !candidate->own,
    !was_checked (candidate),
    candidate->user != NULL || spare <= get_bytes (candidate, "memory-total") / 2,
    candidate->verdict == GPU_VERDICT_WARNING,
  };
  GpuContender contender = { .card = gpu_device_get_card (candidate->device), .merit = spare };

  /* Each outweighs all that follow it, on however many devices. */
  for (guint i = 0; i < G_N_ELEMENTS (drawbacks); i++)
    contender.penalty = contender.penalty * (GPU_MAX_DEVICES + 1) + drawbacks[i];
  return contender;
}

static void
add_chosen (GpuChoice *choice, GString *caveats, const Candidate *candidate)
{
  g_autofree char *cause = was_checked (candidate) ? NULL : explain_verdict (candidate);

  g_ptr_array_add (choice->devices, g_object_ref (candidate->device));
  g_ptr_array_add (choice->ids, g_strdup (candidate->id));
  g_ptr_array_add (choice->claims, g_strdup (candidate->claim));
  if (!was_checked (candidate))
    g_string_append_printf (caveats, "%s%s is taken, though its card was not checked.%s%s",
                            caveats->len > 0 ? "\n" : "", candidate->key, cause != NULL ? " " : "",
                            cause ?: "");
}

static GpuChoice
choose_among (const GArray *fit, guint n)
{
  g_autofree GpuContender *contenders = g_new (GpuContender, fit->len);
  GString *caveats = g_string_new (NULL);
  GpuChoice choice = { g_ptr_array_new_with_free_func (g_object_unref),
                       g_ptr_array_new_with_free_func (g_free),
                       g_ptr_array_new_with_free_func (g_free) };

  for (guint i = 0; i < fit->len; i++)
    contenders[i] = make_contender (&g_array_index (fit, Candidate, i));

  gpu_choose_closest (contenders, fit->len, n);
  for (guint i = 0; i < fit->len; i++)
    if (contenders[i].chosen)
      add_chosen (&choice, caveats, &g_array_index (fit, Candidate, i));
  choice.caveats = g_string_free (caveats, caveats->len == 0);
  return choice;
}

gboolean
gpu_picker_choose (GpuPicker *self, GpuChoice *choice, GError **error)
{
  g_autoptr (GArray) fit = g_array_new (FALSE, FALSE, sizeof (Candidate));
  g_autoptr (GString) refusals = g_string_new (NULL);
  guint awaited = 0;
  gboolean busy;

  g_array_set_clear_func (fit, (GDestroyNotify) candidate_clear);
  for (guint i = 0; i < self->lookups->len; i++)
    {
      Candidate candidate = candidate_make (self, self->lookups->pdata[i]);
      gboolean passing;
      g_autofree char *objection = find_objection (self, &candidate, &passing);

      if (objection == NULL)
        {
          g_array_append_val (fit, candidate);
          continue;
        }

      awaited += passing;
      g_string_append_printf (refusals, "\n%s: %s", candidate.key, objection);
      candidate_clear (&candidate);
    }

  if (fit->len >= self->n)
    {
      *choice = choose_among (fit, self->n);
      return TRUE;
    }

  busy = fit->len + awaited >= self->n;
  g_set_error (error, busy ? G_IO_ERROR : GPU_ERROR, busy ? G_IO_ERROR_BUSY : GPU_ERROR_NOT_FOUND,
               "Too few %s devices: %u wanted, %u found, %u suitable%s",
               gpu_picker_get_backend ()->label, self->n, self->lookups->len, fit->len,
               refusals->str);
  return FALSE;
}

void
gpu_picker_avoid (GpuPicker *self, const char *claim)
{
  g_hash_table_add (self->avoided, g_strdup (claim));
}

guint
gpu_picker_count_unheld (GpuPicker *self)
{
  guint count = 0;

  for (guint i = 0; i < self->lookups->len; i++)
    {
      const GpuRecord *record = gpu_record_of (gpu_lookup_get_device (self->lookups->pdata[i]));
      const char *id = gpu_record_get_pointer (record, gpu_picker_get_backend ()->job_row);
      g_autofree char *claim = id != NULL ? gpu_claim_make_name (id, &(gboolean){ FALSE }) : NULL;

      count += claim != NULL && !gpu_claim_is_held (claim);
    }
  return count;
}
