/* Reads an ICD's manifest. */

#include "gpu-vk-reader-private.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

#include "util/gpu-json-text-private.h"
#include "util/gpu-sysfs-private.h"

constexpr int MAX_SIZE = 65536;
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Returns the number of bytes read, which is 0 for anything but a readable, regular file. */
static gsize
read_start (const char *path, gpointer buffer, gsize room)
{
  const char *folder = g_path_is_absolute (path) ? "" : ".";
  gssize size = g_file_test (path, G_FILE_TEST_IS_REGULAR)
                    ? gpu_sysfs_read_bytes (folder, path, buffer, room)
                    : 0;

  return MAX (size, 0);
}

char *
gpu_vk_manifest_check_syntax (const char *path)
{
  g_autofree char *text = g_malloc0 (MAX_SIZE + 1);
  gsize size = read_start (path, text, MAX_SIZE), end, line = 1;
  enum json_tokener_error code;
  json_tokener *tokener;

  if (g_str_has_prefix (text, BYTE_ORDER_MARK))
    return g_strdup ("starts with a byte order mark, which the Vulkan loader may refuse");

  /* Strict parsing in json-c 0.18 refuses every character beyond ASCII. */
  for (gsize i = 0; i < size; i++)
    if (text[i] & 0x80)
      text[i] = '?';

  tokener = json_tokener_new ();
  json_tokener_set_flags (tokener, JSON_TOKENER_STRICT);
  json_object_put (json_tokener_parse_ex (tokener, text, (int) size + 1));
  code = json_tokener_get_error (tokener);
  end = MIN (json_tokener_get_parse_end (tokener), size);
  json_tokener_free (tokener);
  if (code == json_tokener_success)
    return NULL;

  for (gsize i = 0; i < end; i++)
    line += text[i] == '\n';
  text[end + (end < size)] = '\0';
  return g_strdup_printf ("is not JSON at line %zu: %s", line,
                          g_regex_match_simple (",\\s*[]}]$", text, 0, 0)
                              ? "a comma comes before the closing bracket"
                              : json_tokener_error_desc (code));
}

/* The fields that tell the architecture are in the same place in every kind of ELF file. */
static gboolean
is_foreign_library (const char *path)
{
  static const char inside_this_program;
  const ElfW (Ehdr) * own;
  ElfW (Ehdr) header;
  Dl_info info;

  if (read_start (path, &header, sizeof header) != sizeof header
      || memcmp (header.e_ident, ELFMAG, SELFMAG) != 0 || dladdr (&inside_this_program, &info) == 0)
    return FALSE;

  own = info.dli_fbase;
  return header.e_ident[EI_CLASS] != own->e_ident[EI_CLASS] || header.e_machine != own->e_machine;
}

/* A bare name is left to the dynamic linker, and a relative path starts at the manifest. */
static char *
locate_library (const char *manifest, const char *library)
{
  g_autofree char *folder = g_path_get_dirname (manifest);

  if (strchr (library, '/') == NULL || g_path_is_absolute (library))
    return g_strdup (library);
  return g_build_filename (folder, library, NULL);
}

static char *
take_library (json_object *root, const char *path, char **flaw)
{
  json_object *icd = json_object_object_get (root, "ICD");
  const char *name = gpu_json_get_string (icd, "library_path");
  const char *bits = gpu_json_get_string (icd, "library_arch");
  g_autofree char *library = NULL;

  if (name == NULL || *name == '\0')
    *flaw = g_strdup ("names no library in \"ICD\", \"library_path\"");
  else if (gpu_json_get_string (root, "file_format_version") == NULL)
    *flaw = g_strdup ("has no \"file_format_version\"");
  else if (gpu_json_get_string (icd, "api_version") == NULL)
    *flaw = g_strdup ("has no \"api_version\"");

  if (name == NULL || *flaw != NULL || g_strcmp0 (bits, sizeof (gpointer) == 8 ? "32" : "64") == 0)
    return NULL;

  library = locate_library (path, name);
  if (strchr (library, '/') != NULL && is_foreign_library (library))
    return NULL;
  return g_steal_pointer (&library);
}

char *
gpu_vk_manifest_read_library (const char *path, char **flaw)
{
  g_autofree char *text = g_malloc (MAX_SIZE + 1);
  gsize size = read_start (path, text, MAX_SIZE);
  json_object *root;
  char *library;

  if (size == 0 || size == MAX_SIZE)
    {
      *flaw = g_strdup (size == 0 ? "is absent, empty or unreadable" : "is too large to be one");
      return NULL;
    }

  text[size] = '\0';
  root = json_tokener_parse (
      g_str_has_prefix (text, BYTE_ORDER_MARK) ? text + strlen (BYTE_ORDER_MARK) : text);
  *flaw = root == NULL ? gpu_vk_manifest_check_syntax (path) ?: g_strdup ("is no object") : NULL;
  if (root == NULL)
    return NULL;

  library = take_library (root, path, flaw);
  json_object_put (root);
  return library;
}

GpuRecord *
gpu_vk_manifest_blame (const char *path, const char *flaw)
{
  return gpu_problem_record_new (
      GPU_API_VULKAN, path, GPU_PROBLEM_CODE_FAILED,
      "%s should be the manifest of a Vulkan driver, but %s. Mend or remove it.", path, flaw);
}
