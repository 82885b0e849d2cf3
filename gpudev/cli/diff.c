/* gpudev diff. */

#include "cli.h"

#include <string.h>

typedef struct
{
  gboolean json;
  guint count;
  char *heading; /* printed before the device's first difference */
} Report;

/* One snapshot's devices, and for each the other snapshot's that it is the same as. */
typedef struct
{
  GpuRegistry *registry;
  GPtrArray *devices;
  GpuDevice **partners;
} Side;

static gboolean
open_side (Side *side, const char *filename)
{
  g_autoptr (GError) error = NULL;

  side->registry = gpu_registry_new_from_snapshot (filename, &error);
  if (side->registry == NULL)
    {
      cli_fail (CLI_FAILED, "%s", error->message);
      return FALSE;
    }

  side->devices = gpu_registry_list_devices (side->registry, GPU_API_ALL, GPU_DEVICE_TYPE_ALL);
  side->partners = g_new0 (GpuDevice *, side->devices->len);
  return TRUE;
}

static void
clear_side (Side *side)
{
  g_clear_object (&side->registry);
  g_clear_pointer (&side->devices, g_ptr_array_unref);
  g_free (side->partners);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Side, clear_side)

/* NULL where the device lacks the attribute. */
static char *
make_match_key (GpuDevice *device, const char *attribute)
{
  g_autofree char *value = gpu_attributes_query_text (GPU_ATTRIBUTES (device), attribute, NULL);
  g_autofree char *platform = gpu_attributes_query_text (GPU_ATTRIBUTES (device), "platform", NULL);

  return value != NULL ? g_strconcat (platform ?: "", "\n", value, NULL) : NULL;
}

/* An update changes an OpenCL id, which holds the driver's path, and another machine has other
 * UUIDs. So devices are paired by the best evidence first, and at last by their order. */
static void
pair_devices (Side *a, Side *b)
{
  static const char *const evidence[] = { "id", "uuid", "pci-address", "name", "api" };

  for (guint e = 0; e < G_N_ELEMENTS (evidence); e++)
    {
      g_autoptr (GHashTable) waiting =
          g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_queue_free);

      for (guint j = 0; j < b->devices->len; j++)
        {
          g_autofree char *key = make_match_key (b->devices->pdata[j], evidence[e]);

          if (b->partners[j] != NULL || key == NULL)
            continue;
          if (!g_hash_table_contains (waiting, key))
            g_hash_table_insert (waiting, g_strdup (key), g_queue_new ());
          g_queue_push_tail (g_hash_table_lookup (waiting, key), GUINT_TO_POINTER (j));
        }

      for (guint i = 0; i < a->devices->len; i++)
        {
          g_autofree char *key = make_match_key (a->devices->pdata[i], evidence[e]);
          GQueue *queue = key != NULL ? g_hash_table_lookup (waiting, key) : NULL;
          guint j;

          if (a->partners[i] != NULL || queue == NULL || g_queue_is_empty (queue))
            continue;

          j = GPOINTER_TO_UINT (g_queue_peek_head (queue));
          if (gpu_device_get_api (a->devices->pdata[i])
              != gpu_device_get_api (b->devices->pdata[j]))
            continue;

          g_queue_pop_head (queue);
          a->partners[i] = b->devices->pdata[j];
          b->partners[j] = a->devices->pdata[i];
        }
    }
}

/* The values are JSON or text, as the report is. Either may be NULL. */
static void
report_change (Report *report, const char *device, const char *attribute, const char *before,
               const char *after)
{
  if (report->json)
    {
      cli_print ("%s{", report->count > 0 ? "," : "");
      if (device != NULL)
        cli_print ("\"device\":\"%s\",", device);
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
                              attribute ?: device, i == 0 ? before : after);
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
compare (Report *report, const char *device, const char *prefix, gpointer a, gpointer b)
{
  g_autoptr (GPtrArray) infos = gpu_attributes_list (a ?: b);

  for (guint i = 0; i < infos->len; i++)
    {
      const char *name = gpu_attribute_info_get_name (infos->pdata[i]);
      g_autofree char *before = query (report, a, name);
      g_autofree char *after = query (report, b, name);
      g_autofree char *full_name = NULL;
      g_autofree char *lost = NULL;
      g_autofree char *gained = NULL;

      if (g_strcmp0 (before, after) == 0 || g_str_equal (name, "platform"))
        continue;

      /* Of a hundred extensions, people want to see the one that came or went. */
      if (!report->json && before != NULL && after != NULL && g_str_has_prefix (name, "extensions"))
        {
          lost = subtract_words (before, after);
          gained = subtract_words (after, before);
        }

      full_name = g_strconcat (prefix, name, NULL);
      if (lost != NULL || gained != NULL)
        report_change (report, device, full_name, lost, gained);
      else
        report_change (report, device, full_name, before, after);
    }
}

static void
compare_device (Report *report, const Side *side, GpuDevice *a, GpuDevice *b)
{
  GpuDevice *device = b ?: a;
  g_autofree char *key = gpu_registry_dup_key (side->registry, device);
  g_autofree char *name = query (report, device, "name") ?: g_strdup ("\"\"");

  if (a == NULL || b == NULL)
    {
      report_change (report, key, NULL, a != NULL ? name : NULL, b != NULL ? name : NULL);
      return;
    }

  report->heading = g_strconcat (key, "  ", name, NULL);
  compare (report, key, "", a, b);
  if (GPU_IS_CL_DEVICE (a)
      && (gpu_cl_device_get_platform (GPU_CL_DEVICE (a)) != NULL
          || gpu_cl_device_get_platform (GPU_CL_DEVICE (b)) != NULL))
    compare (report, key, "platform.", gpu_cl_device_get_platform (GPU_CL_DEVICE (a)),
             gpu_cl_device_get_platform (GPU_CL_DEVICE (b)));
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

int
cli_diff (const CliOptions *options, char **words)
{
  g_auto (Side) a = { NULL };
  g_auto (Side) b = { NULL };
  Report report = { options->json };

  if (!open_side (&a, words[0]) || !open_side (&b, words[1]))
    return CLI_FAILED;

  pair_devices (&a, &b);
  cli_print ("%s", options->json ? "{\"differences\":[" : "");

  for (guint i = 0; i < a.devices->len; i++)
    if (a.partners[i] == NULL)
      compare_device (&report, &a, a.devices->pdata[i], NULL);
  for (guint j = 0; j < b.devices->len; j++)
    if (b.partners[j] == NULL)
      compare_device (&report, &b, NULL, b.devices->pdata[j]);
  compare_others (&report, &a, &b, FALSE);
  compare_others (&report, &a, &b, TRUE);

  for (guint j = 0; j < b.devices->len; j++)
    if (b.partners[j] != NULL)
      compare_device (&report, &b, b.partners[j], b.devices->pdata[j]);

  cli_print ("%s", options->json ? "]}\n" : "");
  return CLI_OK;
}
