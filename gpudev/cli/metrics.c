/* gpudev metrics: Prometheus's text format. */

#include "metrics.h"

#include "instances.h"

typedef struct
{
  GString *text;
  const char *metric; /* interned; of the last series */
  GHashTable *labels; /* for each monitor and process */
} Output;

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

static GString *
copy_labels (const Output *out, gpointer object)
{
  return g_string_new (g_hash_table_lookup (out->labels, object));
}

/* A metric's series must come together. The labels may be NULL. */
static void
add_series (Output *out, const char *metric, const char *help, const GString *labels, double value)
{
  char number[G_ASCII_DTOSTR_BUF_SIZE];

  if (g_strcmp0 (out->metric, metric) != 0)
    g_string_append_printf (out->text, "# HELP %s %s\n# TYPE %s %s\n", metric, help, metric,
                            g_str_has_suffix (metric, "_total") ? "counter" : "gauge");
  out->metric = g_intern_string (metric);

  g_string_append (out->text, metric);
  if (labels != NULL)
    g_string_append_printf (out->text, "{%s}", labels->str);
  g_string_append_printf (out->text, " %s\n",
                          g_ascii_formatd (number, sizeof number, "%.15g", value));
}

/* A series for each member of an enumeration or of flags: 1 where it applies, else 0. */
static void
add_members (Output *out, const char *metric, const GpuAttributeInfo *info, gpointer object,
             const GValue *value)
{
  g_autofree char *label = cli_metric_dup_label (info);
  g_autoptr (GTypeClass) class = g_type_class_ref (G_VALUE_TYPE (value));
  gboolean flags = G_VALUE_HOLDS_FLAGS (value);
  guint count = flags ? G_FLAGS_CLASS (class)->n_values : G_ENUM_CLASS (class)->n_values;

  for (guint i = 0; i < count; i++)
    {
      g_autoptr (GString) labels = copy_labels (out, object);
      const char *nick = flags ? G_FLAGS_CLASS (class)->values[i].value_nick
                               : G_ENUM_CLASS (class)->values[i].value_nick;
      gboolean applies =
          flags ? (g_value_get_flags (value) & G_FLAGS_CLASS (class)->values[i].value) != 0
                : g_value_get_enum (value) == G_ENUM_CLASS (class)->values[i].value;

      /* That is the default of a value that is missing, which has no series. */
      g_string_append_printf (labels, ",%s=\"%s\"", label, nick);
      if (!g_str_equal (nick, "unknown"))
        add_series (out, metric, gpu_attribute_info_get_description (info), labels, applies);
    }
}

static void
add_reading (Output *out, const char *prefix, const GpuAttributeInfo *info, gpointer object)
{
  const char *help = gpu_attribute_info_get_description (info);
  double divisor;
  g_autofree char *metric = cli_metric_dup_name (prefix, info, &divisor);
  g_autoptr (GString) labels = copy_labels (out, object);
  g_auto (GValue) value = G_VALUE_INIT;
  g_auto (GValue) number = G_VALUE_INIT;

  if (!gpu_attributes_query (object, gpu_attribute_info_get_name (info), &value, NULL))
    return;

  /* Text and objects turn into no number. */
  g_value_init (&number, G_TYPE_DOUBLE);
  if (G_VALUE_HOLDS_ENUM (&value) || G_VALUE_HOLDS_FLAGS (&value))
    add_members (out, metric, info, object, &value);
  else if (G_VALUE_HOLDS_BOOLEAN (&value))
    add_series (out, metric, help, labels, g_value_get_boolean (&value));
  else if (g_value_transform (&value, &number))
    add_series (out, metric, help, labels, g_value_get_double (&number) / divisor);
}

static void
add_readings (Output *out, const char *prefix, const GPtrArray *objects)
{
  /* These numbers are labels. */
  static const char *const labels[] = { "pid", "uid", NULL };
  g_autoptr (GPtrArray) infos = objects->len > 0 ? gpu_attributes_list (objects->pdata[0]) : NULL;

  for (guint i = 0; infos != NULL && i < infos->len; i++)
    if (!g_strv_contains (labels, gpu_attribute_info_get_name (infos->pdata[i])))
      for (guint j = 0; j < objects->len; j++)
        add_reading (out, prefix, infos->pdata[i], objects->pdata[j]);
}

static void
add_card (Output *out, GpuMonitor *monitor)
{
  g_autoptr (GString) labels = g_string_new (NULL);

  add_label (labels, "card", monitor, "id");
  g_hash_table_insert (out->labels, monitor, g_strdup (labels->str));
  add_label (labels, "name", monitor, "name");
  add_label (labels, "vendor", gpu_monitor_get_card (monitor), "vendor");
  add_label (labels, "driver", gpu_monitor_get_card (monitor), "kernel-driver");
  add_label (labels, "uuid", gpu_monitor_get_card (monitor), "uuid");
  add_label (labels, "index", gpu_monitor_get_card (monitor), "driver-index");
  add_label (labels, "driver_version", gpu_monitor_get_card (monitor), "driver-version");
  add_series (out, "gpudev_card_info", "What the card is, in its labels.", labels, 1);
}

/* Not the label "instance", which Prometheus gives to each series itself. */
static void
add_instance (Output *out, GpuMonitor *monitor)
{
  g_autoptr (GString) labels = g_string_new (NULL);

  add_label (labels, "card", gpu_monitor_get_card (monitor), "parent-card");
  add_label (labels, "mig", gpu_monitor_get_card (monitor), "uuid");
  g_hash_table_insert (out->labels, monitor, g_strdup (labels->str));
  add_label (labels, "name", monitor, "name");
  add_series (out, "gpudev_instance_info", "What the MIG instance is, in its labels.", labels, 1);
}

static void
label_processes (Output *out, GpuMonitor *monitor, const GPtrArray *instances, GPtrArray *processes)
{
  g_autoptr (GPtrArray) own = cli_list_own_processes (monitor, instances);

  for (guint i = 0; i < own->len; i++)
    {
      GString *process = copy_labels (out, monitor);

      add_label (process, "pid", own->pdata[i], "pid");
      add_label (process, "process", own->pdata[i], "name");
      g_hash_table_insert (out->labels, own->pdata[i], g_string_free (process, FALSE));
      g_ptr_array_add (processes, own->pdata[i]);
    }
}

static void
add_findings (Output *out, GpuMonitor *monitor)
{
  g_autoptr (GPtrArray) findings = gpu_monitor_list_findings (monitor);

  for (guint i = 0; i < findings->len; i++)
    {
      g_autoptr (GString) labels = copy_labels (out, monitor);

      add_label (labels, "code", findings->pdata[i], "code");
      add_label (labels, "severity", findings->pdata[i], "severity");
      add_series (out, "gpudev_finding", "What is wrong with the card, in its labels.", labels, 1);
    }
}

static void
add_owner (Output *out, GpuProcess *process)
{
  g_autoptr (GString) labels = copy_labels (out, process);

  add_label (labels, "uid", process, "uid");
  add_label (labels, "user", process, "user");
  add_label (labels, "cgroup", process, "cgroup");
  add_series (out, "gpudev_process_info", "Whose the process is, in its labels.", labels, 1);
}

static GString *
make_text (const GPtrArray *monitors, gboolean with_processes)
{
  g_autoptr (GPtrArray) instances = cli_sample_instances (monitors);
  g_autoptr (GHashTable) labels = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  g_autoptr (GPtrArray) processes = g_ptr_array_new ();
  Output out = { g_string_new (NULL), .labels = labels };

  add_series (&out, "gpudev_cards", "The number of GPUs that the kernel shows.", NULL,
              monitors->len);
  for (guint i = 0; i < monitors->len; i++)
    add_card (&out, monitors->pdata[i]);
  add_readings (&out, "gpudev_", monitors);
  for (guint i = 0; i < monitors->len; i++)
    add_findings (&out, monitors->pdata[i]);

  for (guint i = 0; i < instances->len; i++)
    add_instance (&out, instances->pdata[i]);
  add_readings (&out, "gpudev_instance_", instances);

  for (guint i = 0; with_processes && i < monitors->len; i++)
    label_processes (&out, monitors->pdata[i], instances, processes);
  for (guint i = 0; with_processes && i < instances->len; i++)
    label_processes (&out, instances->pdata[i], instances, processes);
  for (guint i = 0; i < processes->len; i++)
    add_owner (&out, processes->pdata[i]);
  add_readings (&out, "gpudev_process_", processes);
  return out.text;
}

int
cli_metrics (const CliOptions *options, char **words)
{
  const char *output = options->output;
  g_autoptr (GPtrArray) monitors =
      cli_sample_cards (options, GPU_READINGS_BASIC | GPU_READINGS_PROCESSES | GPU_READINGS_ENERGY
                                     | GPU_READINGS_TRAFFIC | GPU_READINGS_PROFILE
                                     | GPU_READINGS_HEALTH | GPU_READINGS_FACTS);
  g_autoptr (GString) text = make_text (monitors, !options->no_processes);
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
