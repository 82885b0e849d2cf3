/* Uses the library on command, so that a test can change the machine between two calls. Each line
 * of input is "COMMAND [DEVICE [WORD]]", and gets one line of JSON. */

#include <dlfcn.h>
#include <gpudev/gpudev.h>
#include <json.h>
#include <stdio.h>

static GpuRegistry *registry;
static GPtrArray *monitors;
static json_object *events;

static json_object *
take_json (char *text)
{
  g_autofree char *owned = text;

  return json_tokener_parse (owned);
}

/* The address tells whether an object is the same from one answer to the next. */
static json_object *
describe (gpointer object)
{
  json_object *json = object != NULL ? take_json (gpu_attributes_to_json (object)) : NULL;

  if (json != NULL)
    json_object_object_add (json, "@", json_object_new_uint64 ((guintptr) object));
  return json;
}

static json_object *
describe_all (gpointer model)
{
  json_object *list = json_object_new_array ();

  for (guint i = 0; i < g_list_model_get_n_items (model); i++)
    {
      g_autoptr (GObject) item = g_list_model_get_item (model, i);

      json_object_array_add (list, describe (item));
    }
  return list;
}

static void
on_notify (GObject *object, GParamSpec *pspec)
{
  json_object_array_add (events, json_object_new_string (pspec->name));
}

static void
on_items_changed (GListModel *model, guint position, guint removed, guint added)
{
  json_object_array_add (events,
                         take_json (g_strdup_printf ("[%u,%u,%u]", position, removed, added)));

  for (guint i = position; i < position + added; i++)
    {
      g_autoptr (GObject) item = g_list_model_get_item (model, i);

      g_signal_handlers_disconnect_by_func (item, on_notify, NULL);
      g_signal_connect (item, "notify", G_CALLBACK (on_notify), NULL);
    }
}

static json_object *
sample (void)
{
  g_autoptr (GPtrArray) cards = gpu_card_list_list_cards (gpu_card_list_get_default ());
  json_object *list = json_object_new_array ();

  for (guint i = monitors->len; i < cards->len; i++)
    {
      g_ptr_array_add (monitors, gpu_monitor_new (cards->pdata[i]));
      g_signal_connect (monitors->pdata[i], "notify", G_CALLBACK (on_notify), NULL);
    }

  for (guint i = 0; i < monitors->len; i++)
    {
      json_object *json;

      gpu_monitor_sample (monitors->pdata[i]);
      json = describe (monitors->pdata[i]);
      json_object_object_add (json, "processes",
                              describe_all (gpu_monitor_get_processes (monitors->pdata[i])));
      json_object_array_add (list, json);
    }
  return list;
}

/* To the handle and back. */
static json_object *
round_trip (GpuDevice *device, GError **error)
{
  g_autoptr (GObject) back = NULL;
  gpointer handle;
  int ordinal;

  if (GPU_IS_CL_DEVICE (device)
      && (handle = gpu_cl_device_query_handle (GPU_CL_DEVICE (device), error)) != NULL)
    back = G_OBJECT (gpu_cl_device_from_handle (handle, error));
  else if (GPU_IS_CUDA_DEVICE (device)
           && (ordinal = gpu_cuda_device_query_handle (GPU_CUDA_DEVICE (device), error)) >= 0)
    back = G_OBJECT (gpu_cuda_device_from_handle (ordinal, error));
  return describe (back);
}

static json_object *
run_on_device (const char *command, GpuDevice *device, const char *word, GError **error)
{
  g_autoptr (GPtrArray) parts = NULL;

  if (g_str_equal (command, "handle"))
    return round_trip (device, error);
  if (g_str_equal (command, "card"))
    return describe (gpu_device_get_card (device));
  if (g_str_equal (command, "free"))
    return json_object_new_uint64 (gpu_device_query_free_memory (device, error));
  if (g_str_equal (command, "refresh"))
    return gpu_device_refresh (device, error) ? describe (device) : NULL;
  if (g_str_equal (command, "partition"))
    parts = gpu_cl_device_partition_equally (GPU_CL_DEVICE (device),
                                             g_ascii_strtoull (word, NULL, 10), error);
  return describe (parts != NULL ? parts->pdata[0] : device);
}

/* Reads each card once, with a new monitor that has these flags, such as "basic,health". */
static json_object *
read_cards (const char *nicks)
{
  g_autoptr (GPtrArray) cards = gpu_card_list_list_cards (gpu_card_list_get_default ());
  g_autoptr (GFlagsClass) flags = g_type_class_ref (GPU_TYPE_READINGS);
  g_auto (GStrv) each = g_strsplit (nicks, ",", -1);
  json_object *list = json_object_new_array ();
  GpuReadings readings = 0;

  for (GStrv nick = each; *nick != NULL; nick++)
    readings |= g_flags_get_value_by_nick (flags, *nick)->value;

  for (guint i = 0; i < cards->len; i++)
    {
      g_autoptr (GpuMonitor) monitor = gpu_monitor_new (cards->pdata[i]);

      gpu_monitor_set_readings (monitor, readings);
      gpu_monitor_sample (monitor);
      json_object_array_add (list, describe (monitor));
    }
  return list;
}

static json_object *
run (char **words, GError **error)
{
  g_autoptr (GpuDevice) device = NULL;
  const char *command = words[0];

  if (g_str_equal (command, "events"))
    return g_steal_pointer (&events);
  if (g_str_equal (command, "sample"))
    return sample ();
  if (g_str_equal (command, "setenv"))
    return json_object_new_boolean (g_setenv (words[1], words[2], TRUE));
  if (g_str_equal (command, "dlopen"))
    return json_object_new_boolean (dlopen (words[1], RTLD_LAZY) != NULL);
  if (g_str_equal (command, "save"))
    return json_object_new_boolean (gpu_registry_save_snapshot (registry, words[1], error));

  if (g_str_equal (command, "read"))
    return read_cards (words[1]);
  if (g_str_equal (command, "facts"))
    {
      gpu_card_list_scan (gpu_card_list_get_default ());
      return describe_all (gpu_card_list_get_default ());
    }
  if (g_str_equal (command, "capture"))
    return json_object_new_boolean (gpu_registry_capture (gpu_registry_peek_default (), NULL));
  if (g_str_equal (command, "snapshot"))
    {
      g_autofree char *text = NULL;

      gpu_registry_set_identify (registry, words[1] != NULL);
      text = gpu_registry_to_json (registry);
      return json_object_new_string (text);
    }
  if (g_str_equal (command, "cards"))
    {
      gpu_card_list_refresh (gpu_card_list_get_default ());
      return describe_all (gpu_card_list_get_default ());
    }
  if (g_str_equal (command, "scan"))
    {
      gpu_registry_scan (registry, words[1] ? g_ascii_strtoull (words[1], NULL, 10) : GPU_API_ALL);
      return describe_all (registry);
    }
  if (g_str_equal (command, "open"))
    {
      g_object_unref (registry);
      registry = gpu_registry_new_from_snapshot (words[1], NULL);
      return describe_all (registry);
    }

  if (g_str_equal (command, "from-cuda"))
    {
      device =
          (GpuDevice *) gpu_cuda_device_from_handle (g_ascii_strtoll (words[1], NULL, 10), error);
      return describe (device);
    }

  device = gpu_registry_find (registry, words[1], error);
  return device != NULL ? run_on_device (command, device, words[2], error) : NULL;
}

int
main (void)
{
  char line[4096];

  registry = g_object_ref (gpu_registry_peek_default ());
  monitors = g_ptr_array_new_with_free_func (g_object_unref);
  g_signal_connect (registry, "items-changed", G_CALLBACK (on_items_changed), NULL);

  while (fgets (line, sizeof line, stdin) != NULL)
    {
      g_auto (GStrv) words = g_strsplit (g_strchomp (line), " ", 3);
      g_autoptr (GError) error = NULL;
      json_object *answer;

      events = events ?: json_object_new_array ();
      answer = run (words, &error);
      if (error != NULL)
        {
          json_object_put (answer);
          answer = json_object_new_object ();
          json_object_object_add (answer, "error", json_object_new_string (error->message));
        }

      puts (json_object_to_json_string_ext (answer, JSON_C_TO_STRING_PLAIN));
      fflush (stdout);
      json_object_put (answer);
    }

  g_ptr_array_unref (monitors);
  return 0;
}
