/* Finds the drivers that the ICD loaders would, without loading any. */

#include "gpu-cl-reader-private.h"

#include <string.h>

#include "config.h"
#include "util/gpu-sysfs-private.h"

static void
add_icd_file (GPtrArray *drivers, const char *folder, const char *name)
{
  g_autofree char *path = g_build_filename (folder, name, NULL);
  char buffer[GPU_SYSFS_MAX];
  char *library = buffer;

  if (!g_file_test (path, G_FILE_TEST_IS_REGULAR) || gpu_sysfs_read (folder, name, buffer) == NULL)
    {
      gpu_backend_add_problem (
          drivers, gpu_problem_record_new (GPU_API_OPENCL, path, GPU_PROBLEM_CODE_FAILED,
                                           "%s is empty or unreadable. It should hold the name of "
                                           "a driver's library; mend or remove it.",
                                           path));
      return;
    }

  if (g_str_has_prefix (library, "\xef\xbb\xbf"))
    library += 3;
  library[strcspn (library, "\r\n")] = '\0';
  gpu_backend_add_driver (drivers, path, library);
}

static void
add_icd_folder (GPtrArray *drivers, const char *folder)
{
  g_autoptr (GPtrArray) names = gpu_sysfs_list (folder, "");

  for (guint i = 0; i < names->len; i++)
    if (g_str_has_suffix (names->pdata[i], ".icd"))
      add_icd_file (drivers, folder, names->pdata[i]);
}

void
gpu_cl_find_icds (GPtrArray *drivers)
{
  g_auto (GStrv) libraries =
      g_strsplit (gpu_backend_get_setting ("OCL_ICD_FILENAMES") ?: "", ":", -1);
  const char *folder = gpu_backend_get_setting ("OPENCL_VENDOR_PATH") ?: ICD_FOLDER;
  const char *vendors = gpu_backend_get_setting ("OCL_ICD_VENDORS");

  for (GStrv library = libraries; *library != NULL; library++)
    if (**library != '\0')
      gpu_backend_add_driver (drivers, *library, *library);

  /* OCL_ICD_VENDORS is a folder, one ICD file, or one library. */
  if (vendors == NULL || g_file_test (vendors, G_FILE_TEST_IS_DIR))
    add_icd_folder (drivers, vendors ?: folder);
  else if (g_str_has_suffix (vendors, ".icd"))
    {
      g_autofree char *usual = g_build_filename (folder, vendors, NULL);
      g_autofree char *parent = g_path_get_dirname (vendors);
      g_autofree char *name = g_path_get_basename (vendors);
      gboolean is_usual = strchr (vendors, '/') == NULL && g_file_test (usual, G_FILE_TEST_EXISTS);

      add_icd_file (drivers, is_usual ? folder : parent, name);
    }
  else
    gpu_backend_add_driver (drivers, vendors, vendors);

  gpu_backend_add_loader (drivers, GPU_API_OPENCL, GPU_CL_LOADER, vendors ?: folder,
                          "OpenCL driver. Install your GPU's, or PoCL to compute on the CPU.");
}
