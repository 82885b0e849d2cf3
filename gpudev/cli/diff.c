/* gpudev diff. */

#include "cli.h"

#include <string.h>

typedef struct
{
  gboolean json;
  GHashTable *ignored; /* names */
  guint count;
  char *heading; /* printed before the first difference of a device or card */
} Report;

/* One snapshot's devices or cards, and for each the other snapshot's that it is the same as. */
typedef struct
{
  GpuRegistry *registry;
  GPtrArray *objects;
  gpointer *partners;
} Side;

static GpuRegistry *
open_snapshot (const char *filename)
{
  g_autoptr (GError) error = NULL;
  GpuRegistry *registry = gpu_registry_new_from_snapshot (filename, &error);

  if (registry == NULL)
    cli_fail (CLI_FAILED, "%s", error->message);
  return registry;
}

static Side
make_side (GpuRegistry *registry, gboolean cards)
{
  GPtrArray *objects = cards
                           ? gpu_card_list_list_cards (gpu_registry_get_cards (registry))
                           : gpu_registry_list_devices (registry, GPU_API_ALL, GPU_DEVICE_TYPE_ALL);

  return (Side){ registry, objects, g_new0 (gpointer, objects->len) };
}

static void
clear_side (Side *side)
{
  g_clear_pointer (&side->objects, g_ptr_array_unref);
  g_free (side->partners);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Side, clear_side)

/* NULL where the object lacks the attribute. */
static char *
make_match_key (GpuAttributes *object, const char *attribute)
{
  g_autofree char *value = gpu_attributes_query_text (object, attribute, NULL);
  g_autofree char *platform = gpu_attributes_query_text (object, "platform", NULL);

  return value != NULL ? g_strconcat (platform ?: "", "\n", value, NULL) : NULL;
}

/* An update changes an OpenCL id, which holds the driver's path, and another machine has other
 * UUIDs. So devices are paired by the best evidence first, and at last by their order. A card
 * has no API, so its name is the last. */
static void
pair (Side *a, Side *b)
{
  static const char *const evidence[] = { "id", "uuid", "pci-address", "name", "api" };

  for (guint e = 0; e < G_N_ELEMENTS (evidence); e++)
    {
      g_autoptr (GHashTable) waiting =
          g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_queue_free);

      for (guint j = 0; j < b->objects->len; j++)
        {
          g_autofree char *key = make_match_key (b->objects->pdata[j], evidence[e]);

          if (b->partners[j] != NULL || key == NULL)
            continue;
          if (!g_hash_table_contains (waiting, key))
            g_hash_table_insert (waiting, g_strdup (key), g_queue_new ());
          g_queue_push_tail (g_hash_table_lookup (waiting, key), GUINT_TO_POINTER (j));
        }

      for (guint i = 0; i < a->objects->len; i++)
        {
          g_autofree char *key = make_match_key (a->objects->pdata[i], evidence[e]);
          GQueue *queue = key != NULL ? g_hash_table_lookup (waiting, key) : NULL;
          guint j;

          if (a->partners[i] != NULL || queue == NULL || g_queue_is_empty (queue))
            continue;

          j = GPOINTER_TO_UINT (g_queue_peek_head (queue));
          if (G_OBJECT_TYPE (a->objects->pdata[i]) != G_OBJECT_TYPE (b->objects->pdata[j]))
            continue;

          g_queue_pop_head (queue);
          a->partners[i] = b->objects->pdata[j];
          b->partners[j] = a->objects->pdata[i];
        }
    }
}

static gboolean
is_ignored (const Report *report, const char *attribute)
{
  const char *dot = strchr (attribute, '.');

  return g_hash_table_contains (report->ignored, attribute)
         || (dot != NULL
             && (g_hash_table_contains (report->ignored, dot + 1)
                 || g_hash_table_contains (report->ignored, "platform")));
}

/* The subject is a device's key or a card's id; in JSON, the whole member. The values are JSON or
 * text, as the report is. Any may be NULL. */
static void
report_change (Report *report, const char *subject, const char *attribute, const char *before,
               const char *after)
{
  if (attribute != NULL && is_ignored (report, attribute))
    return;

  if (report->json)
    {
      cli_print ("%s{", report->count > 0 ? "," : "");
      if (subject != NULL)
        cli_print ("%s,", subject);
      if (attribute != NULL)
        cli_print ("\"attribute\":\"%s\",", attribute);
      cli_print ("\"before\":%s,\"after\":%s}", before ?: "null", after ?: "null");
    }
  else
    {
      if (report->heading != NULL)
        {
          cli_print_styled (CLI_BOLD, "%s", report->heading);
          cli_print ("\n");
        }
      for (guint i = 0; i < 2; i++)
        if ((i == 0 ? before : after) != NULL)
          {
            cli_print_styled (i == 0 ? CLI_RED : CLI_GREEN, "%c %s: %s", "-+"[i],
                              attribute ?: subject, i == 0 ? before : after);
            cli_print ("\n");
          }
    }

  g_clear_pointer (&report->heading, g_free);
  report->count++;
}

/* The words of one list that the other lacks, or NULL. */
static char *
subtract_words (const char *list, const char *other)
{
  g_auto (GStrv) words = g_strsplit (list, " ", -1);
  g_auto (GStrv) others = g_strsplit (other, " ", -1);
  g_autoptr (GHashTable) known = g_hash_table_new (g_str_hash, g_str_equal);
  GString *rest = g_string_new (NULL);

  for (GStrv word = others; *word != NULL; word++)
    g_hash_table_add (known, *word);
  for (GStrv word = words; *word != NULL; word++)
    if (!g_hash_table_contains (known, *word))
      g_string_append_printf (rest, rest->len > 0 ? " %s" : "%s", *word);
  return g_string_free (rest, rest->len == 0);
}

static char *
query (const Report *report, gpointer object, const char *name)
{
  if (object == NULL)
    return NULL;
  return report->json ? gpu_attributes_query_json (object, name, NULL)
                      : gpu_attributes_query_text (object, name, NULL);
}

static void
compare_attribute (Report *report, const char *subject, const char *prefix, const char *name,
                   gpointer a, gpointer b)
{
  g_autofree char *before = query (report, a, name);
  g_autofree char *after = query (report, b, name);
  g_autofree char *full_name = NULL;
  g_autofree char *lost = NULL;
  g_autofree char *gained = NULL;

  if (g_strcmp0 (before, after) == 0)
    return;

  /* Of a hundred extensions, people want to see the one that came or went. */
  if (!report->json && before != NULL && after != NULL && g_str_has_prefix (name, "extensions"))
    {
      lost = subtract_words (before, after);
      gained = subtract_words (after, before);
    }

  full_name = g_strconcat (prefix, name, NULL);
  if (lost != NULL || gained != NULL)
    report_change (report, subject, full_name, lost, gained);
  else
    report_change (report, subject, full_name, before, after);
}

static void
compare (Report *report, const char *subject, const char *prefix, gpointer a, gpointer b)
{
  g_autoptr (GPtrArray) infos = gpu_attributes_list (a ?: b);

  for (guint i = 0; i < infos->len; i++)
    {
      const char *name = gpu_attribute_info_get_name (infos->pdata[i]);

      if (!g_str_equal (name, "platform"))
        compare_attribute (report, subject, prefix, name, a, b);
    }
}

static void
compare_devices (Report *report, const char *subject, gpointer a, gpointer b)
{
  compare (report, subject, "", a, b);
  if (GPU_IS_CL_DEVICE (a)
      && (gpu_cl_device_get_platform (a) != NULL || gpu_cl_device_get_platform (b) != NULL))
    compare (report, subject, "platform.", gpu_cl_device_get_platform (a),
             gpu_cl_device_get_platform (b));
}

static GpuMonitor *
replay_reading (GpuCard *card)
{
  GpuMonitor *monitor = gpu_monitor_new (card);

  gpu_monitor_set_readings (monitor,
                            GPU_READINGS_BASIC | GPU_READINGS_TRAFFIC | GPU_READINGS_HEALTH);
  gpu_monitor_sample (monitor);
  return monitor;
}

/* Whether the card's driver was asked, which it is not while the card sleeps. */
static gboolean
was_read (GpuMonitor *monitor)
{
  GpuMonitorState state = gpu_monitor_get_state (monitor);

  return state != GPU_MONITOR_STATE_UNKNOWN && state != GPU_MONITOR_STATE_SUSPENDED;
}

static gboolean
has_failed (GpuMonitor *monitor)
{
  return was_read (monitor) && gpu_monitor_get_state (monitor) != GPU_MONITOR_STATE_ACTIVE;
}

/* Whether the snapshot lacks the fact for a reason that says nothing about the card. */
static gboolean
was_left_out (GpuMonitor *monitor, const char *name)
{
  return !gpu_attributes_has (GPU_ATTRIBUTES (gpu_monitor_get_card (monitor)), name)
         && (g_str_equal (name, "serial")
             || gpu_card_get_power_state (gpu_monitor_get_card (monitor))
                    == GPU_POWER_STATE_SUSPENDED);
}

static void
compare_facts (Report *report, const char *subject, GpuMonitor *a, GpuMonitor *b)
{
  /* These follow what the card is doing. */
  static const char *const passing[] = { "link-speed", "power-state", "drives-display", NULL };
  g_autoptr (GPtrArray) infos = gpu_attributes_list (GPU_ATTRIBUTES (gpu_monitor_get_card (a)));

  for (guint i = 0; i < infos->len; i++)
    {
      const char *name = gpu_attribute_info_get_name (infos->pdata[i]);

      if (!g_strv_contains (passing, name) && !was_left_out (a, name) && !was_left_out (b, name))
        compare_attribute (report, subject, "", name, gpu_monitor_get_card (a),
                           gpu_monitor_get_card (b));
    }
}

/* The other reasons come and go with the load. */
static GpuThrottleReasons
get_hardware_slowdown (GpuMonitor *monitor)
{
  GpuThrottleReasons reasons;

  g_object_get (monitor, "throttle-reasons", &reasons, NULL);
  return reasons
         & (GPU_THROTTLE_REASONS_HARDWARE_SLOWDOWN | GPU_THROTTLE_REASONS_HARDWARE_THERMAL
            | GPU_THROTTLE_REASONS_POWER_BRAKE);
}

static void
compare_health (Report *report, const char *subject, GpuMonitor *a, GpuMonitor *b)
{
  static const char *const lasting[] = {
    "memory-total",
    "power-limit",
    "ecc-corrected-errors",
    "ecc-uncorrected-errors",
    "lifetime-ecc-corrected-errors",
    "lifetime-ecc-uncorrected-errors",
    "remapped-rows",
    "remap-pending",
    "remap-failed",
    "link-replays",
    "recovery-action",
  };

  for (guint i = 0; i < G_N_ELEMENTS (lasting); i++)
    compare_attribute (report, subject, "", lasting[i], a, b);
  if (get_hardware_slowdown (a) != get_hardware_slowdown (b))
    compare_attribute (report, subject, "", "throttle-reasons", a, b);
}

static void
compare_cards (Report *report, const char *subject, GpuCard *card_a, GpuCard *card_b)
{
  g_autoptr (GpuMonitor) a = replay_reading (card_a);
  g_autoptr (GpuMonitor) b = replay_reading (card_b);

  compare_facts (report, subject, a, b);
  if (has_failed (a) || has_failed (b))
    {
      g_autofree char *before = query (report, gpu_monitor_get_problem (a), "message");
      g_autofree char *after = query (report, gpu_monitor_get_problem (b), "message");

      compare_attribute (report, subject, "", "state", a, b);
      if (g_strcmp0 (before, after) != 0)
        report_change (report, subject, "problem", before, after);
    }
  else if (was_read (a) && was_read (b))
    compare_health (report, subject, a, b);
}

static char *
make_subject (const Report *report, const Side *side, gpointer object)
{
  gboolean card = GPU_IS_CARD (object);
  g_autofree char *key =
      card ? query (report, object, "id") : gpu_registry_dup_key (side->registry, object);

  if (!report->json)
    return g_steal_pointer (&key);
  return card ? g_strdup_printf ("\"card\":%s", key) : g_strdup_printf ("\"device\":\"%s\"", key);
}

/* Two devices or two cards, of which one may be NULL. */
static void
compare_pair (Report *report, const Side *side, gpointer a, gpointer b)
{
  g_autofree char *subject = make_subject (report, side, b ?: a);
  g_autofree char *name = query (report, b ?: a, "name") ?: g_strdup ("\"\"");

  if (a == NULL || b == NULL)
    {
      report_change (report, subject, NULL, a != NULL ? name : NULL, b != NULL ? name : NULL);
      return;
    }

  report->heading = g_strconcat (subject, "  ", name, NULL);
  if (GPU_IS_CARD (a))
    compare_cards (report, subject, a, b);
  else
    compare_devices (report, subject, a, b);
  g_clear_pointer (&report->heading, g_free);
}

/* The problems' messages, or else the platforms' names. */
static GPtrArray *
list_others (const Report *report, GpuRegistry *registry, gboolean problems)
{
  g_autoptr (GPtrArray) objects =
      problems ? gpu_registry_list_problems (registry) : gpu_registry_list_platforms (registry);
  GPtrArray *texts = g_ptr_array_new_with_free_func (g_free);

  for (guint i = 0; i < objects->len; i++)
    {
      char *text = query (report, objects->pdata[i], problems ? "message" : "name");

      if (text != NULL)
        g_ptr_array_add (texts, text);
    }
  return texts;
}

static void
compare_others (Report *report, const Side *a, const Side *b, gboolean problems)
{
  g_autoptr (GPtrArray) before = list_others (report, a->registry, problems);
  g_autoptr (GPtrArray) after = list_others (report, b->registry, problems);
  const char *what = problems ? "problem" : "platform";

  for (guint i = 0; i < before->len; i++)
    if (!g_ptr_array_find_with_equal_func (after, before->pdata[i], g_str_equal, NULL))
      report_change (report, NULL, what, before->pdata[i], NULL);
  for (guint i = 0; i < after->len; i++)
    if (!g_ptr_array_find_with_equal_func (before, after->pdata[i], g_str_equal, NULL))
      report_change (report, NULL, what, NULL, after->pdata[i]);
}

static void
report_unpaired (Report *report, const Side *a, const Side *b)
{
  for (guint i = 0; i < a->objects->len; i++)
    if (a->partners[i] == NULL)
      compare_pair (report, a, a->objects->pdata[i], NULL);
  for (guint j = 0; j < b->objects->len; j++)
    if (b->partners[j] == NULL)
      compare_pair (report, b, NULL, b->objects->pdata[j]);
}

static void
report_paired (Report *report, const Side *b)
{
  for (guint j = 0; j < b->objects->len; j++)
    if (b->partners[j] != NULL)
      compare_pair (report, b, b->partners[j], b->objects->pdata[j]);
}

/* A snapshot from gpudev 0.1 does not. */
static gboolean
tells_of_cards (const Side *cards)
{
  g_autoptr (GDateTime) time = gpu_registry_dup_time (cards->registry);

  return time != NULL || cards->objects->len > 0;
}

static void
compare_snapshots (Report *report, GpuRegistry *before, GpuRegistry *after)
{
  g_auto (Side) a = make_side (before, FALSE);
  g_auto (Side) b = make_side (after, FALSE);
  g_auto (Side) cards_a = make_side (before, TRUE);
  g_auto (Side) cards_b = make_side (after, TRUE);

  pair (&a, &b);
  pair (&cards_a, &cards_b);

  if (tells_of_cards (&cards_a) && tells_of_cards (&cards_b))
    report_unpaired (report, &cards_a, &cards_b);
  report_unpaired (report, &a, &b);
  compare_others (report, &a, &b, FALSE);
  compare_others (report, &a, &b, TRUE);
  report_paired (report, &cards_b);
  report_paired (report, &b);
}

/* The names that a difference can have. */
static GPtrArray *
list_names (void)
{
  const GType types[] = { GPU_TYPE_CARD,      GPU_TYPE_MONITOR,   GPU_TYPE_CUDA_DEVICE,
                          GPU_TYPE_CL_DEVICE, GPU_TYPE_VK_DEVICE, GPU_TYPE_CL_PLATFORM };
  GPtrArray *names = g_ptr_array_new_with_free_func (g_free);

  for (guint t = 0; t < G_N_ELEMENTS (types); t++)
    {
      g_autoptr (GTypeClass) klass = g_type_class_ref (types[t]);
      guint count;
      g_autofree GParamSpec **pspecs =
          g_object_class_list_properties (G_OBJECT_CLASS (klass), &count);

      for (guint i = 0; i < count; i++)
        {
          g_ptr_array_add (names, g_strdup (pspecs[i]->name));
          if (types[t] == GPU_TYPE_CL_PLATFORM)
            g_ptr_array_add (names, g_strconcat ("platform.", pspecs[i]->name, NULL));
        }
    }
  return names;
}

/* The letters of both words that lie between their common start and their common end. */
static gsize
count_unlike (const char *a, const char *b)
{
  gsize left_a, left_b;

  for (; *a != '\0' && *a == *b; a++)
    b++;
  left_a = strlen (a);
  left_b = strlen (b);
  for (; left_a > 0 && left_b > 0 && a[left_a - 1] == b[left_b - 1]; left_a--)
    left_b--;
  return left_a + left_b;
}

static gboolean
ignore_name (GHashTable *ignored, const char *word)
{
  g_autoptr (GPtrArray) names = list_names ();
  g_autofree char *name = g_strdelimit (g_strdup (word), "_", '-');
  const char *nearest = names->pdata[0];

  for (guint i = 1; i < names->len; i++)
    if (count_unlike (name, names->pdata[i]) < count_unlike (name, nearest))
      nearest = names->pdata[i];

  if (!g_str_equal (name, nearest))
    {
      cli_fail (CLI_USAGE, "There is no attribute “%s” to ignore; the nearest is “%s”", word,
                nearest);
      return FALSE;
    }

  g_hash_table_add (ignored, g_steal_pointer (&name));
  return TRUE;
}

int
cli_diff (const CliOptions *options, char **words)
{
  g_autoptr (GHashTable) ignored = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autofree char *joined = options->ignore != NULL ? g_strjoinv (",", options->ignore) : NULL;
  g_auto (GStrv) names = g_strsplit (joined ?: "", ",", -1);
  g_autoptr (GpuRegistry) before = NULL;
  g_autoptr (GpuRegistry) after = NULL;
  Report report = { options->json, ignored };

  for (GStrv name = names; *name != NULL; name++)
    if (!ignore_name (ignored, *name))
      return CLI_USAGE;

  /* With --exit-code, 1 says that they differ, so trouble is 2, as for diff(1). */
  before = open_snapshot (words[0]);
  after = before != NULL ? open_snapshot (words[1]) : NULL;
  if (after == NULL)
    return options->exit_code ? CLI_USAGE : CLI_FAILED;

  cli_print ("%s", options->json ? "{\"differences\":[" : "");
  compare_snapshots (&report, before, after);
  cli_print ("%s", options->json ? "]}\n" : "");
  return options->exit_code && report.count > 0 ? CLI_FAILED : CLI_OK;
}
