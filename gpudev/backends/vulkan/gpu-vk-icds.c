/* Finds the drivers that the loader would, without loading any. */

#include "gpu-vk-reader-private.h"

#include <string.h>

#include "util/gpu-sysfs-private.h"

#define SUBFOLDER "vulkan/icd.d"

/* A filter is a list of patterns for a manifest's file name, with commas between them. */
static gboolean
matches_filter (const char *filter, const char *path)
{
  g_autofree char *name = g_path_get_basename (path);
  g_autofree char *lower_name = g_ascii_strdown (name, -1);
  g_autofree char *lower_filter = g_ascii_strdown (filter, -1);
  g_auto (GStrv) patterns = g_strsplit (lower_filter, ",", -1);

  for (GStrv pattern = patterns; *pattern != NULL; pattern++)
    if (g_str_equal (*pattern, "~all~") || g_pattern_match_simple (*pattern, lower_name))
      return TRUE;
  return FALSE;
}

/* As in the loader, selecting a driver outweighs disabling it. */
static gboolean
is_wanted (const char *path)
{
  const char *selected = gpu_backend_get_setting ("VK_LOADER_DRIVERS_SELECT");
  const char *disabled = gpu_backend_get_setting ("VK_LOADER_DRIVERS_DISABLE");

  if (selected != NULL)
    return matches_filter (selected, path);
  return disabled == NULL || !matches_filter (disabled, path);
}

static gboolean
has_source (gconstpointer driver, gconstpointer path)
{
  return g_str_equal (((const GpuDriver *) driver)->source, path);
}

static void
add_manifest (GPtrArray *drivers, const char *path)
{
  g_autofree char *flaw = NULL;
  g_autofree char *library = is_wanted (path) ? gpu_vk_manifest_read_library (path, &flaw) : NULL;

  if (g_ptr_array_find_with_equal_func (drivers, path, has_source, NULL))
    return;

  if (library != NULL)
    gpu_backend_add_driver (drivers, path, library);
  else if (flaw != NULL)
    gpu_backend_add_problem (drivers, gpu_vk_manifest_blame (path, flaw));
}

static void
add_folder (GPtrArray *drivers, const char *folder)
{
  g_autoptr (GPtrArray) names = gpu_sysfs_list (folder, "");

  for (guint i = 0; i < names->len; i++)
    {
      g_autofree char *path = g_build_filename (folder, names->pdata[i], NULL);

      if (g_str_has_suffix (path, ".json"))
        add_manifest (drivers, path);
    }
}

/* Takes manifests and folders of them, with colons between. */
static void
add_paths (GPtrArray *drivers, const char *list)
{
  g_auto (GStrv) paths = g_strsplit (list, ":", -1);

  for (GStrv path = paths; *path != NULL; path++)
    if (g_str_has_suffix (*path, ".json"))
      add_manifest (drivers, *path);
    else if (**path != '\0')
      add_folder (drivers, *path);
}

/* Takes the folders that may have a SUBFOLDER, with colons between. */
static void
add_bases (GPtrArray *drivers, const char *list)
{
  g_auto (GStrv) bases = g_strsplit (list, ":", -1);

  for (GStrv base = bases; *base != NULL; base++)
    {
      g_autofree char *folder = g_build_filename (*base, SUBFOLDER, NULL);

      if (**base != '\0')
        add_folder (drivers, folder);
    }
}

static void
add_user_base (GPtrArray *drivers, const char *variable, const char *below_home)
{
  const char *home = gpu_backend_get_setting ("HOME");
  g_autofree char *usual = home != NULL ? g_build_filename (home, below_home, NULL) : g_strdup ("");

  add_bases (drivers, gpu_backend_get_setting (variable) ?: usual);
}

static void
add_usual_places (GPtrArray *drivers)
{
  add_paths (drivers, gpu_backend_get_setting ("VK_ADD_DRIVER_FILES") ?: "");
  add_user_base (drivers, "XDG_CONFIG_HOME", ".config");
  add_bases (drivers, gpu_backend_get_setting ("XDG_CONFIG_DIRS") ?: "/etc/xdg");
  add_bases (drivers, "/etc");
  add_user_base (drivers, "XDG_DATA_HOME", ".local/share");
  add_bases (drivers, gpu_backend_get_setting ("XDG_DATA_DIRS") ?: "/usr/local/share:/usr/share");
}

void
gpu_vk_find_icds (GPtrArray *drivers)
{
  const char *chosen =
      gpu_backend_get_setting ("VK_DRIVER_FILES") ?: gpu_backend_get_setting ("VK_ICD_FILENAMES");

  if (chosen != NULL)
    add_paths (drivers, chosen);
  else
    add_usual_places (drivers);

  gpu_backend_add_loader (
      drivers, GPU_API_VULKAN, GPU_VK_LOADER, chosen ?: "/usr/share/" SUBFOLDER,
      "Vulkan driver to use. Install your GPU's; Mesa has those for AMD and Intel.");
}
