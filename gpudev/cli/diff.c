/* gpudev diff. */

#include "diff.h"

#include <string.h>

static void
compare (Report *report, const char *prefix, gpointer a, gpointer b)
{
  g_autoptr (GPtrArray) infos = gpu_attributes_list (a ?: b);

  for (guint i = 0; i < infos->len; i++)
    {
      const char *name = gpu_attribute_info_get_name (infos->pdata[i]);

      if (!g_str_equal (name, "platform"))
        diff_compare_attribute (report, prefix, name, a, b);
    }
}

static void
compare_devices (Report *report, gpointer a, gpointer b)
{
  compare (report, "", a, b);
  if (GPU_IS_CL_DEVICE (a)
      && (gpu_cl_device_get_platform (a) != NULL || gpu_cl_device_get_platform (b) != NULL))
    compare (report, "platform.", gpu_cl_device_get_platform (a), gpu_cl_device_get_platform (b));
}

/* Two devices or two cards, of which one may be NULL. */
static void
compare_pair (Report *report, const Side *side, gpointer a, gpointer b)
{
  gboolean cards = GPU_IS_CARD (b ?: a);
  g_autofree char *key =
      cards ? g_strdup (gpu_card_get_id (b ?: a)) : gpu_registry_dup_key (side->registry, b ?: a);
  g_autofree char *name = diff_query (report, b ?: a, "name") ?: g_strdup ("\"\"");

  report->kind = cards ? "card" : "device";
  report->key = key;
  report->name = a != NULL && b != NULL ? name : NULL;
  if (a == NULL || b == NULL)
    diff_report_change (report, NULL, a != NULL ? name : NULL, b != NULL ? name : NULL);
  else if (cards)
    diff_compare_cards (report, a, b);
  else
    compare_devices (report, a, b);
  report->key = report->name = NULL;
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
      char *text = diff_query (report, objects->pdata[i], problems ? "message" : "name");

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
      diff_report_change (report, what, before->pdata[i], NULL);
  for (guint i = 0; i < after->len; i++)
    if (!g_ptr_array_find_with_equal_func (before, after->pdata[i], g_str_equal, NULL))
      diff_report_change (report, what, NULL, after->pdata[i]);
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
  g_auto (Side) a = diff_side_make (before, FALSE);
  g_auto (Side) b = diff_side_make (after, FALSE);
  g_auto (Side) cards_a = diff_side_make (before, TRUE);
  g_auto (Side) cards_b = diff_side_make (after, TRUE);

  diff_pair (&a, &b);
  diff_pair (&cards_a, &cards_b);

  if (tells_of_cards (&cards_a) && tells_of_cards (&cards_b))
    report_unpaired (report, &cards_a, &cards_b);
  report_unpaired (report, &a, &b);
  compare_others (report, &a, &b, FALSE);
  compare_others (report, &a, &b, TRUE);
  report_paired (report, &cards_b);
  report_paired (report, &b);
}

/* A platform's attribute is reported as “platform.NAME”. */
static gboolean
ignore_name (GHashTable *ignored, const char *word)
{
  g_autoptr (GError) error = NULL;
  const char *name = g_str_has_prefix (word, "platform.") ? word + strlen ("platform.") : word;
  const char *prefix = name != word || g_str_has_prefix (name, "CL_PLATFORM_") ? "platform." : "";
  const GpuAttributeInfo *info = gpu_attribute_info_find (name, &error);

  if (info == NULL)
    cli_fail (CLI_USAGE, "%s", error->message);
  else
    g_hash_table_add (ignored, g_strconcat (prefix, gpu_attribute_info_get_name (info), NULL));
  return info != NULL;
}

int
cli_diff (const CliOptions *options, char **words)
{
  g_autoptr (GHashTable) ignored = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autofree char *joined = options->ignore != NULL ? g_strjoinv (",", options->ignore) : NULL;
  g_auto (GStrv) names = g_strsplit (joined ?: "", ",", -1);
  g_autoptr (GpuRegistry) before = NULL;
  g_autoptr (GpuRegistry) after = NULL;
  Report report = { .ignored = ignored };

  for (GStrv name = names; *name != NULL; name++)
    if (!ignore_name (ignored, *name))
      return CLI_USAGE;

  /* With --exit-code, 1 says that they differ, so trouble is 2, as for diff(1). */
  before = cli_open_registry (words[0]);
  after = before != NULL ? cli_open_registry (words[1]) : NULL;
  if (after == NULL)
    return options->exit_code ? CLI_USAGE : CLI_FAILED;

  report.json = options->json ? json_object_new_array () : NULL;
  compare_snapshots (&report, before, after);
  if (options->json)
    cli_print_json_member ("differences", report.json);
  return options->exit_code && report.count > 0 ? CLI_FAILED : CLI_OK;
}
