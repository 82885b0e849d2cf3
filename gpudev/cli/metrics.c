/* gpudev metrics: Prometheus's text format. */

#include "metrics.h"

/* A monitor or a process, with its labels. */
typedef struct
{
  GpuAttributes *object;
  char *labels;
} Labelled;

static void
clear_labelled (gpointer data)
{
  g_object_unref (((Labelled *) data)->object);
  g_free (((Labelled *) data)->labels);
}

/* The text has its control characters spelled out already. A missing value gives no label. */
static void
add_label (GString *labels, const char *label, gpointer object, const char *attribute)
{
  g_autofree char *text = gpu_attributes_query_text (object, attribute, NULL);
  g_autoptr (GString) value = g_string_new (text);

  g_string_replace (value, "\\", "\\\\", 0);
  g_string_replace (value, "\"", "\\\"", 0);
  if (text != NULL)
    g_string_append_printf (labels, "%s%s=\"%s\"", labels->len > 0 ? "," : "", label, value->str);
}

static void
add_heading (GString *out, const char *metric, const char *help)
{
  g_string_append_printf (out, "# HELP %s %s\n# TYPE %s %s\n", metric, help, metric,
                          g_str_has_suffix (metric, "_total") ? "counter" : "gauge");
}

/* A series for each member of an enumeration or of flags: 1 where it applies, else 0. */
static void
add_members (GString *out, const char *metric, const GpuAttributeInfo *info, const Labelled *item,
             const GValue *value)
{
  g_autofree char *label = cli_metric_dup_label (info);
  g_autoptr (GTypeClass) class = g_type_class_ref (G_VALUE_TYPE (value));
  gboolean flags = G_VALUE_HOLDS_FLAGS (value);
  guint count = flags ? G_FLAGS_CLASS (class)->n_values : G_ENUM_CLASS (class)->n_values;

  for (guint i = 0; i < count; i++)
    {
      const char *nick = flags ? G_FLAGS_CLASS (class)->values[i].value_nick
                               : G_ENUM_CLASS (class)->values[i].value_nick;
      gboolean applies =
          flags ? (g_value_get_flags (value) & G_FLAGS_CLASS (class)->values[i].value) != 0
                : g_value_get_enum (value) == G_ENUM_CLASS (class)->values[i].value;

      /* That is the default of a value that is missing, which has no series. */
      if (!g_str_equal (nick, "unknown"))
        g_string_append_printf (out, "%s{%s,%s=\"%s\"} %d\n", metric, item->labels, label, nick,
                                applies);
    }
}

static void
add_metric (GString *out, const char *prefix, const GpuAttributeInfo *info, const GArray *objects)
{
  double divisor;
  g_autofree char *metric = cli_metric_dup_name (prefix, info, &divisor);
  gboolean headed = FALSE;

  for (guint i = 0; i < objects->len; i++)
    {
      const Labelled *item = &g_array_index (objects, Labelled, i);
      g_auto (GValue) value = G_VALUE_INIT;
      g_auto (GValue) number = G_VALUE_INIT;
      char text[G_ASCII_DTOSTR_BUF_SIZE];

      if (!gpu_attributes_query (item->object, gpu_attribute_info_get_name (info), &value, NULL)
          || G_VALUE_HOLDS_STRING (&value) || G_VALUE_HOLDS_OBJECT (&value))
        continue;

      if (!headed)
        add_heading (out, metric, gpu_attribute_info_get_description (info));
      headed = TRUE;

      if (G_VALUE_HOLDS_ENUM (&value) || G_VALUE_HOLDS_FLAGS (&value))
        {
          add_members (out, metric, info, item, &value);
          continue;
        }

      g_value_init (&number, G_TYPE_DOUBLE);
      if (G_VALUE_HOLDS_BOOLEAN (&value))
        g_value_set_double (&number, g_value_get_boolean (&value));
      else
        g_value_transform (&value, &number);
      g_ascii_formatd (text, sizeof text, "%.15g", g_value_get_double (&number) / divisor);
      g_string_append_printf (out, "%s{%s} %s\n", metric, item->labels, text);
    }
}

static void
add_metrics (GString *out, const char *prefix, const GArray *objects)
{
  /* These numbers are labels. */
  static const char *const labels[] = { "pid", "uid", NULL };
  g_autoptr (GPtrArray) infos = NULL;

  if (objects->len == 0)
    return;

  infos = gpu_attributes_list (g_array_index (objects, Labelled, 0).object);
  for (guint i = 0; i < infos->len; i++)
    if (!g_strv_contains (labels, gpu_attribute_info_get_name (infos->pdata[i])))
      add_metric (out, prefix, infos->pdata[i], objects);
}

static void
add_findings (GString *out, const GArray *cards)
{
  gboolean headed = FALSE;

  for (guint i = 0; i < cards->len; i++)
    {
      const Labelled *card = &g_array_index (cards, Labelled, i);
      g_autoptr (GPtrArray) findings = gpu_monitor_list_findings (GPU_MONITOR (card->object));

      for (guint j = 0; j < findings->len; j++)
        {
          g_autoptr (GString) labels = g_string_new (card->labels);

          if (!headed)
            add_heading (out, "gpudev_finding", "What is wrong with the card, in its labels.");
          headed = TRUE;
          add_label (labels, "code", findings->pdata[j], "code");
          add_label (labels, "severity", findings->pdata[j], "severity");
          g_string_append_printf (out, "gpudev_finding{%s} 1\n", labels->str);
        }
    }
}

static void
add_owners (GString *out, const GArray *processes)
{
  if (processes->len > 0)
    add_heading (out, "gpudev_process_info", "Whose the process is, in its labels.");

  for (guint i = 0; i < processes->len; i++)
    {
      const Labelled *process = &g_array_index (processes, Labelled, i);
      g_autoptr (GString) labels = g_string_new (process->labels);

      add_label (labels, "uid", process->object, "uid");
      add_label (labels, "user", process->object, "user");
      add_label (labels, "cgroup", process->object, "cgroup");
      g_string_append_printf (out, "gpudev_process_info{%s} 1\n", labels->str);
    }
}

static void
add_labelled (GArray *objects, GpuMonitor *monitor, GpuProcess *process)
{
  GString *labels = g_string_new (NULL);
  Labelled item = { g_object_ref (process ?: (gpointer) monitor) };

  add_label (labels, "card", monitor, "id");
  if (process != NULL)
    {
      add_label (labels, "pid", process, "pid");
      add_label (labels, "process", process, "name");
    }
  item.labels = g_string_free (labels, FALSE);
  g_array_append_val (objects, item);
}

static GString *
make_text (const GPtrArray *monitors)
{
  g_autoptr (GArray) cards = g_array_new (FALSE, FALSE, sizeof (Labelled));
  g_autoptr (GArray) processes = g_array_new (FALSE, FALSE, sizeof (Labelled));
  GString *out = g_string_new (NULL);

  g_array_set_clear_func (cards, clear_labelled);
  g_array_set_clear_func (processes, clear_labelled);

  add_heading (out, "gpudev_cards", "The number of GPUs that the kernel shows.");
  g_string_append_printf (out, "gpudev_cards %u\n", monitors->len);
  if (monitors->len > 0)
    add_heading (out, "gpudev_card_info", "What the card is, in its labels.");

  for (guint i = 0; i < monitors->len; i++)
    {
      GpuMonitor *monitor = monitors->pdata[i];
      g_autoptr (GPtrArray) list = gpu_monitor_list_processes (monitor);
      g_autoptr (GString) labels = g_string_new (NULL);

      add_label (labels, "card", monitor, "id");
      add_label (labels, "name", monitor, "name");
      add_label (labels, "vendor", gpu_monitor_get_card (monitor), "vendor");
      add_label (labels, "driver", gpu_monitor_get_card (monitor), "kernel-driver");
      g_string_append_printf (out, "gpudev_card_info{%s} 1\n", labels->str);

      add_labelled (cards, monitor, NULL);
      for (guint j = 0; j < list->len; j++)
        add_labelled (processes, monitor, list->pdata[j]);
    }

  add_metrics (out, "gpudev_", cards);
  add_findings (out, cards);
  add_owners (out, processes);
  add_metrics (out, "gpudev_process_", processes);
  return out;
}

int
cli_metrics (const CliOptions *options, char **words)
{
  const char *output = options->output;
  g_autoptr (GPtrArray) monitors = cli_sample_cards (
      options, GPU_READINGS_BASIC | GPU_READINGS_PROCESSES | GPU_READINGS_ENERGY
                   | GPU_READINGS_TRAFFIC | GPU_READINGS_PROFILE | GPU_READINGS_HEALTH);
  g_autoptr (GString) text = make_text (monitors);
  g_autoptr (GError) error = NULL;

  if (output == NULL || g_str_equal (output, "-"))
    {
      cli_print ("%s", text->str);
      return CLI_OK;
    }

  if (!gpu_save_text (output, text->str, &error))
    return cli_fail (CLI_FAILED, "%s", error->message);
  return CLI_OK;
}
