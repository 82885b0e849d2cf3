/* Finds the drivers that the ICD loaders would, without loading any. */

#include "probe/program/probe.h"

#include <string.h>

#include "config.h"
#include "backends/cuda/gpu-cuda-api-private.h"
#include "util/gpu-sysfs-private.h"

#define MAX_DRIVERS 256

static void
add_problem (GArray *workers, const char *source, GpuRecord *problem)
{
  Worker worker = { .api = GPU_API_OPENCL, .source = g_strdup (source), .problem = problem };

  g_array_append_val (workers, worker);
}

static void
add_library (GArray *workers, const char *source, const char *library)
{
  Worker worker = { .api = GPU_API_OPENCL };

  for (guint i = 0; i < workers->len; i++)
    if (g_strcmp0 (g_array_index (workers, Worker, i).library, library) == 0)
      return;

  worker.source = g_strdup (source);
  worker.library = g_strdup (library);
  g_array_append_val (workers, worker);
}

static void
add_icd_file (GArray *workers, const char *folder, const char *name)
{
  g_autofree char *path = g_build_filename (folder, name, NULL);
  char buffer[GPU_SYSFS_MAX];
  char *library = buffer;

  if (!g_file_test (path, G_FILE_TEST_IS_REGULAR) || gpu_sysfs_read (folder, name, buffer) == NULL)
    {
      add_problem (workers, path,
                   gpu_problem_record_new (GPU_API_OPENCL, path, GPU_PROBLEM_CODE_FAILED,
                                           "%s is empty or unreadable. It should hold the name of "
                                           "a driver's library; mend or remove it.",
                                           path));
      return;
    }

  if (g_str_has_prefix (library, "\xef\xbb\xbf"))
    library += 3;
  library[strcspn (library, "\r\n")] = '\0';
  add_library (workers, path, library);
}

static void
add_icd_folder (GArray *workers, const char *folder)
{
  g_autoptr (GPtrArray) names = gpu_sysfs_list (folder, "");

  for (guint i = 0; i < names->len; i++)
    if (g_str_has_suffix (names->pdata[i], ".icd"))
      add_icd_file (workers, folder, names->pdata[i]);
}

static const char *
setting (const char *variable)
{
  const char *value = g_getenv (variable);

  return value != NULL && *value != '\0' ? value : NULL;
}

static void
find_icds (GArray *workers)
{
  g_auto (GStrv) libraries = g_strsplit (setting ("OCL_ICD_FILENAMES") ?: "", ":", -1);
  const char *folder = setting ("OPENCL_VENDOR_PATH") ?: ICD_FOLDER;
  const char *vendors = setting ("OCL_ICD_VENDORS");
  guint before = workers->len;
  GpuRecord *problem;

  for (GStrv library = libraries; *library != NULL; library++)
    if (**library != '\0')
      add_library (workers, *library, *library);

  /* OCL_ICD_VENDORS is a folder, one ICD file, or one library. */
  if (vendors == NULL || g_file_test (vendors, G_FILE_TEST_IS_DIR))
    add_icd_folder (workers, vendors ?: folder);
  else if (g_str_has_suffix (vendors, ".icd"))
    {
      g_autofree char *usual = g_build_filename (folder, vendors, NULL);
      g_autofree char *parent = g_path_get_dirname (vendors);
      g_autofree char *name = g_path_get_basename (vendors);
      gboolean is_usual = strchr (vendors, '/') == NULL && g_file_test (usual, G_FILE_TEST_EXISTS);

      add_icd_file (workers, is_usual ? folder : parent, name);
    }
  else
    add_library (workers, vendors, vendors);

  if (workers->len > before)
    return;

  problem =
      gpu_problem_record_new (GPU_API_OPENCL, vendors ?: folder, GPU_PROBLEM_CODE_NOT_INSTALLED,
                              "%s registers no OpenCL driver. Install your GPU's, or PoCL to "
                              "compute on the CPU.",
                              vendors ?: folder);
  gpu_record_set_uint (problem, GPU_PROBLEM_ROW_HIDES_HARDWARE, FALSE);
  add_problem (workers, vendors ?: folder, problem);
}

void
probe_find_drivers (GArray *workers, GpuApi apis, const char *runtime)
{
  if (apis & GPU_API_CUDA)
    {
      Worker worker = { GPU_API_CUDA, g_strdup (GPU_CUDA_LIBRARY), g_strdup (runtime) };

      g_array_append_val (workers, worker);
    }

  if (apis & GPU_API_OPENCL)
    find_icds (workers);

  if (workers->len > MAX_DRIVERS)
    {
      const char *first = g_array_index (workers, Worker, MAX_DRIVERS).source;

      g_array_set_size (workers, MAX_DRIVERS);
      add_problem (workers, first,
                   gpu_problem_record_new (GPU_API_OPENCL, first, GPU_PROBLEM_CODE_FAILED,
                                           "%s and the drivers after it are past the limit of %d. "
                                           "Remove some.",
                                           first, MAX_DRIVERS));
    }
}
