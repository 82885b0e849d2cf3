/* Finds the drivers that the loader would, without loading any. */

#include "gpu-vk-reader-private.h"

#include <string.h>

#include "util/gpu-sysfs-private.h"

#define SUBFOLDER "vulkan/icd.d"

/* The loader ignores any more than these. */
constexpr int MAX_PATTERNS = 16;

/* A star is a wildcard at either end of a pattern, and nowhere else. */
static gboolean
matches_pattern (const char *pattern, const char *name)
{
  gboolean open_start = *pattern == '*';
  const char *rest = pattern + open_start;
  gboolean open_end = g_str_has_suffix (rest, "*");
  g_autofree char *text = g_strndup (rest, strlen (rest) - open_end);

  if (open_start)
    return open_end ? strstr (name, text) != NULL : g_str_has_suffix (name, text);
  if (open_end)
    return g_str_has_prefix (name, text);
  return g_str_equal (name, text) || g_str_equal (text, "~all~");
}

/* The variable has patterns for a manifest's file name, with commas between them. Without any, this
 * returns @otherwise. */
static gboolean
matches_filter (const char *variable, const char *path, gboolean otherwise)
{
  g_autofree char *name = g_path_get_basename (path);
  g_autofree char *lower_name = g_ascii_strdown (name, -1);
  g_autofree char *filter = g_ascii_strdown (g_getenv (variable) ?: "", -1);
  g_auto (GStrv) patterns = g_strsplit (filter, ",", -1);
  guint count = 0;

  for (GStrv pattern = patterns; *pattern != NULL && count < MAX_PATTERNS; pattern++)
    {
      if (matches_pattern (*pattern, lower_name))
        return TRUE;
      count += **pattern != '\0';
    }
  return count == 0 && otherwise;
}

/* As in the loader, selecting a driver outweighs disabling it. */
static gboolean
is_wanted (const char *path)
{
  return matches_filter ("VK_LOADER_DRIVERS_SELECT", path,
                         !matches_filter ("VK_LOADER_DRIVERS_DISABLE", path, FALSE));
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
  /* To the loader, a list that is set and empty names no driver. */
  const char *variable =
      g_getenv ("VK_DRIVER_FILES") != NULL ? "VK_DRIVER_FILES" : "VK_ICD_FILENAMES";
  const char *chosen = g_getenv (variable);

  if (chosen != NULL)
    add_paths (drivers, chosen);
  else
    add_usual_places (drivers);

  if (chosen != NULL && *chosen == '\0')
    gpu_backend_add_loader (drivers, GPU_API_VULKAN, GPU_VK_LOADER, variable,
                            "Vulkan driver, since it is empty. Unset it to use the usual ones.");
  else
    gpu_backend_add_loader (
        drivers, GPU_API_VULKAN, GPU_VK_LOADER, chosen ?: "/usr/share/" SUBFOLDER,
        "Vulkan driver to use. Install your GPU's; Mesa has those for AMD and Intel.");
}
