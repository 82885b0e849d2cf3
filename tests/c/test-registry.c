/* Identity, lifetime and the registry's own API. */

#include "support.h"

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <dlfcn.h>
#include <math.h>

static cl_device_id native;

static cl_device_id
first_native_device (void)
{
  cl_platform_id platform;
  cl_device_id device;

  g_assert_cmpint (clGetPlatformIDs (1, &platform, NULL), ==, CL_SUCCESS);
  g_assert_cmpint (clGetDeviceIDs (platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), ==, CL_SUCCESS);
  return device;
}

static guint
count_native_references (cl_device_id device)
{
  cl_uint count = 0;

  clGetDeviceInfo (device, CL_DEVICE_REFERENCE_COUNT, sizeof count, &count, NULL);
  return count;
}

static void
test_getters (void)
{
  GpuDevice *device = test_find ("cuda:0");
  GpuCudaDevice *cuda = GPU_CUDA_DEVICE (device);
  GpuClDevice *cl = GPU_CL_DEVICE (test_find ("cl:0"));
  g_autofree char *lines = gpu_device_to_string (device);
  g_autofree char *name = NULL;
  int warp_size;

  g_object_get (device, "name", &name, "warp-size", &warp_size, NULL);
  g_assert_cmpstr (name, ==, gpu_device_get_name (device));
  g_assert_cmpint (warp_size, ==, 32);
  g_assert_cmpuint (gpu_device_get_total_memory (device), ==, 85017493504);
  g_assert_nonnull (strstr (lines, "\nwarp-size=32\n"));
  g_assert_null (strstr (lines, "atomic-reduction-supported"));

  g_assert_true (gpu_cuda_device_check_compute_capability (cuda, 8, 9));
  g_assert_false (gpu_cuda_device_check_compute_capability (cuda, 9, 1));
  g_assert_false (gpu_cuda_device_can_access_peer (cuda, cuda));
  g_assert_true (gpu_cl_device_check_version (cl, 3, 0) && !gpu_cl_device_check_version (cl, 3, 1));
  g_assert_true (gpu_cl_device_has_extension (cl, "cl_khr_fp64"));
  g_assert_false (gpu_cl_device_has_extension (cl, "cl_khr_fp"));
}

static void
test_lists (void)
{
  GpuRegistry *registry = gpu_registry_get_default ();
  g_autoptr (GPtrArray) cpus =
      gpu_registry_list_devices (registry, GPU_API_ALL, GPU_DEVICE_TYPE_CPU);
  g_autoptr (GPtrArray) cl =
      gpu_registry_list_devices (registry, GPU_API_OPENCL, GPU_DEVICE_TYPE_GPU);
  g_autoptr (GPtrArray) first = gpu_registry_list_devices_for_card (registry, test_card (0));
  g_autoptr (GPtrArray) second = gpu_registry_list_devices_for_card (registry, test_card (1));

  g_assert_true (cpus->len == 0 && cl->len == 1 && first->len == 2 && second->len == 0);
  g_assert_true (g_list_model_get_item_type (G_LIST_MODEL (registry)) == GPU_TYPE_DEVICE);
  g_assert_null (g_list_model_get_item (G_LIST_MODEL (registry), 2));
}

static void
test_query (void)
{
  GpuAttributes *device = GPU_ATTRIBUTES (test_find ("cuda:0"));
  g_autoptr (GPtrArray) infos = gpu_attributes_list (device);
  g_auto (GValue) value = G_VALUE_INIT;
  g_autoptr (GError) error = NULL;

  for (guint i = 0; i < infos->len; i++)
    {
      const char *name = gpu_attribute_info_get_name (infos->pdata[i]);
      const char *constant = gpu_attribute_info_get_constant (infos->pdata[i]);

      g_assert_true (gpu_attributes_query (device, constant ?: name, &value, NULL)
                     == gpu_attributes_has (device, name));
      g_assert_cmpstr (gpu_attribute_info_get_description (infos->pdata[i]), !=, "");
    }

  g_assert_false (gpu_attributes_query (device, "atomic-reduction-supported", &value, &error));
  g_assert_error (error, GPU_ERROR, GPU_ERROR_DRIVER);
  g_assert_true (G_IS_VALUE (&value));
  g_clear_error (&error);
  g_assert_false (gpu_attributes_query (device, "nonsense", &value, &error));
  g_assert_error (error, GPU_ERROR, GPU_ERROR_UNKNOWN_ATTRIBUTE);
}

static void
test_inert (void)
{
  const GType types[] = { GPU_TYPE_CUDA_DEVICE, GPU_TYPE_CL_DEVICE, GPU_TYPE_CL_PLATFORM,
                          GPU_TYPE_PROBLEM,     GPU_TYPE_CARD,      GPU_TYPE_MONITOR,
                          GPU_TYPE_PROCESS,     GPU_TYPE_REGISTRY,  GPU_TYPE_CARD_LIST };

  for (guint t = 0; t < G_N_ELEMENTS (types); t++)
    {
      GObject *object = g_object_new (types[t], NULL);
      g_autofree GParamSpec **pspecs =
          g_object_class_list_properties (G_OBJECT_GET_CLASS (object), NULL);

      for (GParamSpec **pspec = pspecs; *pspec != NULL; pspec++)
        {
          g_auto (GValue) value = G_VALUE_INIT;

          g_object_get_property (object, (*pspec)->name, &value);
          if (G_VALUE_HOLDS_DOUBLE (&value) && !((*pspec)->flags & G_PARAM_WRITABLE))
            g_assert_true (isnan (g_value_get_double (&value)));
          else if ((*pspec)->value_type != G_TYPE_LIST_MODEL && !G_IS_LIST_MODEL (object))
            g_assert_true (g_param_value_defaults (*pspec, &value));
        }

      if (GPU_IS_CL_DEVICE (object))
        g_assert_null (gpu_cl_device_partition_equally (GPU_CL_DEVICE (object), 1, NULL));
      if (GPU_IS_CUDA_DEVICE (object))
        g_assert_cmpint (gpu_cuda_device_query_handle (GPU_CUDA_DEVICE (object), NULL), ==, -1);
      if (GPU_IS_MONITOR (object))
        gpu_monitor_sample (GPU_MONITOR (object));
      g_assert_finalize_object (object);
    }
}

static void
test_null_handles (void)
{
  g_autoptr (GError) error = NULL;

  g_assert_null (gpu_cl_device_from_address (0, &error));
  g_assert_null (gpu_cl_platform_from_address (0, &error));
  g_assert_no_error (error);
}

static void
test_handle_first (void)
{
  cl_device_id handle = first_native_device ();
  g_autoptr (GpuClDevice) device = gpu_cl_device_from_handle (handle, NULL);
  GpuClPlatform *platform = gpu_cl_device_get_platform (device);
  g_autoptr (GpuClPlatform) same =
      gpu_cl_platform_from_address (gpu_cl_platform_query_address (platform, NULL), NULL);
  g_autoptr (GPtrArray) platforms = NULL;

  g_assert_cmpuint (test_count_devices (), ==, 0);
  g_assert_true (test_find ("cl:0") == GPU_DEVICE (device));
  g_assert_true (gpu_cl_device_query_address (device, NULL) == (guintptr) handle);
  platforms = gpu_registry_list_platforms (gpu_registry_get_default ());
  g_assert_true (platforms->pdata[0] == platform && same == platform);
}

/* The handle comes from the ICD itself. Going through the loader would load the one that hangs. */
static void
test_handle_loads_no_other_driver (void)
{
  gpointer (*get_address) (const char *name) =
      dlsym (dlopen ("libnvidia-opencl.so", RTLD_LAZY), "clGetExtensionFunctionAddress");
  typeof (&clGetPlatformIDs) list = get_address ("clIcdGetPlatformIDsKHR");
  g_autoptr (GpuClPlatform) platform = NULL;
  cl_platform_id handle;

  list (1, &handle, NULL);
  platform = gpu_cl_platform_from_handle (handle, NULL);
  g_assert_cmpstr (gpu_cl_platform_get_name (platform), ==, "NVIDIA CUDA");
  g_assert_false (test_is_mapped ("libhanging"));
}

static gpointer
race_for_opencl (gpointer number)
{
  GpuClDevice *device = NULL;

  for (guint i = 0; i < 200; i++)
    {
      GpuClDevice *again = GPOINTER_TO_UINT (number) % 2 && i == 0
                               ? g_object_ref (GPU_CL_DEVICE (test_find ("cl:0")))
                               : gpu_cl_device_from_handle (native, NULL);

      g_assert_true (again != NULL && (device == NULL || again == device));
      g_assert_true (gpu_cl_device_query_handle (again, NULL) == native);
      g_object_unref (device = again);
    }
  return device;
}

static gpointer
race_for_cuda (gpointer number)
{
  g_autoptr (GpuCudaDevice) device = GPOINTER_TO_UINT (number) % 2
                                         ? g_object_ref (GPU_CUDA_DEVICE (test_find ("cuda:0")))
                                         : gpu_cuda_device_from_handle (0, NULL);

  g_assert_cmpint (gpu_cuda_device_query_handle (device, NULL), ==, 0);
  for (guint i = 0; i < 3; i++)
    {
      g_autofree char *json = gpu_registry_to_json (gpu_registry_peek_default ());

      g_assert_true (gpu_device_refresh (GPU_DEVICE (device), NULL));
      gpu_registry_scan (gpu_registry_peek_default (), GPU_API_CUDA);
      g_assert_nonnull (strstr (json, "devices"));
      g_assert_true (gpu_device_get_card (GPU_DEVICE (device)) == test_card (0));
    }
  return device;
}

static void
test_race (gconstpointer key)
{
  g_autoptr (GPtrArray) results = NULL;

  native = first_native_device ();
  results = test_run_threads (g_str_equal (key, "cl:0") ? race_for_opencl : race_for_cuda);
  for (guint i = 0; i < results->len; i++)
    g_assert_true (results->pdata[i] == test_find (key));
}

static gpointer
look_up_and_drop (gpointer number)
{
  for (guint i = 0; i < 300; i++)
    {
      g_autoptr (GpuClDevice) first = gpu_cl_device_from_handle (native, NULL);
      g_autoptr (GpuClDevice) second = gpu_cl_device_from_handle (native, NULL);

      g_assert_true (first != NULL && first == second);
      g_assert_nonnull (gpu_cl_device_get_parent_device (first));
    }
  return NULL;
}

static void
test_sub_device_references (void)
{
  const cl_device_partition_property counts[] = { CL_DEVICE_PARTITION_BY_COUNTS, 1, 0, 0 };
  cl_device_id parts[2] = { NULL, NULL };
  GpuClDevice *device;
  cl_uint n_parts;

  g_assert_cmpint (clCreateSubDevices (first_native_device (), counts, 0, NULL, &n_parts), ==, 0);
  clCreateSubDevices (first_native_device (), counts, n_parts, parts, NULL);
  native = parts[0];
  g_assert_cmpuint (count_native_references (native), ==, 1);

  device = gpu_cl_device_from_handle (native, NULL);
  g_assert_cmpuint (count_native_references (native), ==, 2);
  g_assert_true (GPU_DEVICE (gpu_cl_device_get_parent_device (device)) == test_find ("cl:0"));
  g_assert_null (gpu_registry_dup_key (gpu_registry_get_default (), GPU_DEVICE (device)));
  g_assert_finalize_object (device);
  g_assert_cmpuint (count_native_references (native), ==, 1);

  g_ptr_array_unref (test_run_threads (look_up_and_drop));
  g_assert_cmpuint (count_native_references (native), ==, 1);
  for (guint i = 0; i < n_parts; i++)
    clReleaseDevice (parts[i]);
}

static void
test_a_handle_is_refused (gconstpointer cause)
{
  g_autoptr (GError) error = NULL;
  cl_device_id parts[2];

  clCreateSubDevices (first_native_device (), (cl_device_partition_property[]){ 0 }, 2, parts,
                      NULL);
  g_assert_null (gpu_cl_device_from_handle (parts[0], &error));
  g_assert_error (error, GPU_ERROR, GPU_ERROR_DRIVER);
  g_assert_nonnull (strstr (error->message, cause));

  /* The fake makes them with g_malloc(), and its 1.1 table has no release. */
  g_free (parts[0]);
  g_free (parts[1]);
}

static void
test_partitions (void)
{
  GpuClDevice *root = GPU_CL_DEVICE (test_find ("cl:0"));
  g_autoptr (GPtrArray) equal = gpu_cl_device_partition_equally (root, 1, NULL);
  g_autoptr (GPtrArray) counted = gpu_cl_device_partition_by_counts (root, (guint[]){ 1 }, 1, NULL);
  g_autoptr (GError) error = NULL;
  g_autofree char *type = gpu_attributes_query_text (counted->pdata[0], "partition-type", NULL);

  g_assert_cmpuint (equal->len, ==, gpu_device_get_compute_units (GPU_DEVICE (root)));
  g_assert_cmpuint (gpu_device_get_compute_units (equal->pdata[0]), ==, 1);
  g_assert_cmpuint (count_native_references (gpu_cl_device_query_handle (equal->pdata[0], NULL)),
                    ==, 1);
  g_assert_cmpstr (type, ==, "by-counts 1");

  g_assert_null (gpu_cl_device_partition_by_counts (root, (guint[]){ 1, 0, 1 }, 3, &error));
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT);
  g_clear_error (&error);
  g_assert_null (gpu_cl_device_partition_by_affinity (root, GPU_CL_AFFINITY_DOMAIN_NUMA, &error));
  g_assert_error (error, GPU_ERROR, GPU_ERROR_DRIVER);
}

static void
test_a_sub_device_holds_its_parent (void)
{
  GPtrArray *halves = gpu_cl_device_partition_by_affinity (GPU_CL_DEVICE (test_find ("cl:0")),
                                                           GPU_CL_AFFINITY_DOMAIN_NUMA, NULL);
  GPtrArray *quarters = gpu_cl_device_partition_equally (halves->pdata[0], 1, NULL);
  gpointer half = halves->pdata[0];

  g_object_add_weak_pointer (half, &half);
  g_ptr_array_unref (halves);
  g_assert_true (half != NULL && gpu_cl_device_get_parent_device (quarters->pdata[1]) == half);
  g_ptr_array_unref (quarters);
  g_assert_null (half);
}

static void
count_signal (guint *count)
{
  (*count)++;
}

static void
test_async_does_not_wait_for_a_hang (void)
{
  GpuRegistry *registry = gpu_registry_peek_default ();
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  g_autoptr (GAsyncResult) result = NULL;
  g_autoptr (GError) error = NULL;

  g_setenv ("GPUDEV_TIMEOUT", "3600", TRUE);
  gpu_registry_scan_async (registry, GPU_API_ALL, cancellable, test_store_result, &result);
  test_iterate_until (test_count_devices () == 2);
  g_assert_null (result);

  g_cancellable_cancel (cancellable);
  test_iterate_until (result != NULL);
  g_assert_false (gpu_registry_scan_finish (registry, result, &error));
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
  g_assert_cmpuint (test_count_devices (), ==, 2);
  test_eventually (test_count_threads ("gpudev") == 0);
}

static void
test_async_uses_the_callers_context (void)
{
  GpuRegistry *registry = gpu_registry_peek_default ();
  g_autoptr (GMainContext) context = g_main_context_new ();
  guint changes = 0, problem_changes = 0;

  g_setenv ("GPUDEV_TIMEOUT", "2", TRUE);
  g_signal_connect_swapped (registry, "items-changed", G_CALLBACK (count_signal), &changes);
  g_signal_connect_swapped (registry, "problems-changed", G_CALLBACK (count_signal),
                            &problem_changes);

  /* The second scan finds the same, and says nothing. */
  for (guint scan = 0; scan < 2; scan++)
    {
      g_autoptr (GAsyncResult) result = NULL;

      g_main_context_push_thread_default (context);
      gpu_registry_scan_async (registry, GPU_API_CUDA | GPU_API_OPENCL, NULL, test_store_result,
                               &result);
      g_main_context_pop_thread_default (context);

      test_iterate_for (200);
      g_assert_cmpuint (changes, ==, 2 * scan);
      while (result == NULL)
        g_main_context_iteration (context, TRUE);
      g_assert_true (gpu_registry_scan_finish (registry, result, NULL));
      g_assert_true (changes == 2 && problem_changes == 1);
    }
}

static void
test_a_handler_may_ask_for_the_default (void)
{
  g_signal_connect (gpu_registry_peek_default (), "items-changed",
                    G_CALLBACK (gpu_registry_get_default), NULL);
  g_assert_nonnull (test_find ("cuda:0"));
}

static void
test_types_are_final (void)
{
#if GLIB_CHECK_VERSION(2, 70, 0)
  const GType types[] = { GPU_TYPE_REGISTRY, GPU_TYPE_CARD,        GPU_TYPE_CARD_LIST,
                          GPU_TYPE_MONITOR,  GPU_TYPE_CUDA_DEVICE, GPU_TYPE_PROCESS };

  G_GNUC_BEGIN_IGNORE_DEPRECATIONS
  for (guint i = 0; i < G_N_ELEMENTS (types); i++)
    g_assert_true (g_type_test_flags (types[i], G_TYPE_FLAG_FINAL));
  G_GNUC_END_IGNORE_DEPRECATIONS
#else
  g_test_skip ("GLib has final types from 2.70 on");
#endif
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/fake/getters", test_getters);
  g_test_add_func ("/fake/final", test_types_are_final);
  g_test_add_func ("/fake/lists", test_lists);
  g_test_add_func ("/fake/query", test_query);
  g_test_add_func ("/fake/inert", test_inert);
  g_test_add_func ("/fake/null-handles", test_null_handles);
  g_test_add_func ("/fake/handle-first", test_handle_first);
  g_test_add_func ("/pocl/handle-first", test_handle_first);
  g_test_add_func ("/hanging/handle-loads-no-other-driver", test_handle_loads_no_other_driver);
  g_test_add_data_func ("/fake/threads/cuda", "cuda:0", test_race);
  g_test_add_data_func ("/fake/threads/opencl", "cl:0", test_race);
  g_test_add_data_func ("/pocl/threads/opencl", "cl:0", test_race);
  g_test_add_func ("/fake/threads/sub-device-references", test_sub_device_references);
  g_test_add_func ("/pocl/threads/sub-device-references", test_sub_device_references);
  g_test_add_func ("/opencl-1.1/handle-first", test_handle_first);
  g_test_add_data_func ("/opencl-1.1/refused", "need OpenCL 1.2", test_a_handle_is_refused);
  g_test_add_data_func ("/no-retain/refused", "error -5", test_a_handle_is_refused);
  g_test_add_data_func ("/no-answers/refused", "no platform", test_a_handle_is_refused);
  g_test_add_func ("/pocl/partitions", test_partitions);
  g_test_add_func ("/fake/a-sub-device-holds-its-parent", test_a_sub_device_holds_its_parent);
  g_test_add_func ("/hanging/threads/async-does-not-wait", test_async_does_not_wait_for_a_hang);
  g_test_add_func ("/hanging/threads/async-context", test_async_uses_the_callers_context);
  g_test_add_func ("/fake/a-handler-may-ask", test_a_handler_may_ask_for_the_default);
  return g_test_run ();
}
