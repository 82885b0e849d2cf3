#include "gpu-sysfs-private.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gpu-text-private.h"

static _Thread_local guint failures;
static _Thread_local int read_error;

static void
note_errno (void)
{
  if (errno == EMFILE || errno == ENFILE || errno == ENOMEM)
    failures++;
}

guint
gpu_sysfs_count_failures (void)
{
  return failures;
}

gboolean
gpu_sysfs_can_open_files (void)
{
  int fd = open ("/", O_PATH | O_CLOEXEC);

  return fd >= 0 && close (fd) == 0;
}

static int
open_file (const char *folder, const char *name)
{
  char path[PATH_MAX];
  int fd;

  if (folder == NULL || strlen (folder) + strlen (name) + 2 > sizeof path)
    return -1;

  g_stpcpy (g_stpcpy (g_stpcpy (path, folder), "/"), name);
  fd = TEMP_FAILURE_RETRY (open (path, O_RDONLY | O_CLOEXEC));
  if (fd < 0)
    note_errno ();
  return fd;
}

static const char *
trim (char buffer[GPU_SYSFS_MAX], gssize length)
{
  buffer[MAX (length, 0)] = '\0';
  return *g_strstrip (buffer) != '\0' ? buffer : NULL;
}

gssize
gpu_sysfs_read_bytes (const char *folder, const char *name, gpointer buffer, gsize size)
{
  int fd = open_file (folder, name);
  gssize length;

  read_error = 0;
  if (fd < 0)
    return -1;

  length = TEMP_FAILURE_RETRY (read (fd, buffer, size));
  read_error = length < 0 ? errno : 0;
  close (fd);
  return length;
}

int
gpu_sysfs_get_read_error (void)
{
  /* With these, drivers say that this model lacks what the file is for. */
  return read_error == EOPNOTSUPP || read_error == EINVAL || read_error == ENODATA ? 0 : read_error;
}

const char *
gpu_sysfs_read (const char *folder, const char *name, char buffer[GPU_SYSFS_MAX])
{
  return trim (buffer, gpu_sysfs_read_bytes (folder, name, buffer, GPU_SYSFS_MAX - 1));
}

GStrv
gpu_sysfs_read_lines (const char *folder, const char *name)
{
  char buffer[GPU_SYSFS_MAX];

  return g_strsplit (gpu_sysfs_read (folder, name, buffer) ?: "", "\n", -1);
}

gboolean
gpu_sysfs_exists (const char *folder, const char *name)
{
  g_autofree char *path = g_build_filename (folder, name, NULL);

  return access (path, F_OK) == 0;
}

void
gpu_sysfs_file_close (GpuSysfsFile *self)
{
  if (self->fd >= 0)
    close (self->fd);
  self->fd = -1;
}

const char *
gpu_sysfs_file_read (GpuSysfsFile *self, const char *folder, char buffer[GPU_SYSFS_MAX])
{
  struct stat status;
  gssize length;

  /* The file of a device that has gone can't be read, and another may have its name by now. */
  if (self->fd >= 0 && fstat (self->fd, &status) == 0 && status.st_nlink > 0
      && (length = pread (self->fd, buffer, GPU_SYSFS_MAX - 1, 0)) >= 0)
    return trim (buffer, length);

  gpu_sysfs_file_close (self);
  self->fd = open_file (folder, self->name);
  return self->fd >= 0 ? trim (buffer, pread (self->fd, buffer, GPU_SYSFS_MAX - 1, 0)) : NULL;
}

gboolean
gpu_sysfs_read_int (const char *folder, const char *name, gint64 *value)
{
  char buffer[GPU_SYSFS_MAX];
  const char *text = gpu_sysfs_read (folder, name, buffer);
  gboolean hex = text != NULL && g_str_has_prefix (text, "0x");

  return text != NULL
         && g_ascii_string_to_signed (hex ? text + 2 : text, hex ? 16 : 10, G_MININT64, G_MAXINT64,
                                      value, NULL);
}

gboolean
gpu_sysfs_read_bounded (const char *folder, const char *name, gint64 lowest, gint64 highest,
                        gint64 *value)
{
  return gpu_sysfs_read_int (folder, name, value) && *value >= lowest && *value <= highest;
}

char *
gpu_sysfs_find_value (const char *text, const char *start)
{
  for (const char *line = text; line != NULL && *line != '\0';)
    {
      const char *end = strchrnul (line, '\n');

      if (g_str_has_prefix (line, start))
        return gpu_text_from_bytes (line + strlen (start), end - line - strlen (start));
      line = *end != '\0' ? end + 1 : end;
    }
  return NULL;
}

char *
gpu_sysfs_read_value (const char *folder, const char *name, const char *start)
{
  char buffer[GPU_SYSFS_MAX];

  return gpu_sysfs_find_value (gpu_sysfs_read (folder, name, buffer), start);
}

gboolean
gpu_sysfs_find_number (const char *text, const char *start, guint base, guint64 highest,
                       guint64 *number)
{
  g_autofree char *value = gpu_sysfs_find_value (text, start);

  return value != NULL && g_ascii_string_to_unsigned (value, base, 0, highest, number, NULL);
}

gboolean
gpu_sysfs_holds (const char *folder, const char *name, const char *text)
{
  char buffer[GPU_SYSFS_MAX];

  return g_strcmp0 (gpu_sysfs_read (folder, name, buffer), text) == 0;
}

static int
compare_names (gconstpointer a, gconstpointer b)
{
  return strcmp (*(const char *const *) a, *(const char *const *) b);
}

GPtrArray *
gpu_sysfs_list (const char *folder, const char *prefix)
{
  GPtrArray *names = g_ptr_array_new_with_free_func (g_free);
  DIR *dir = opendir (folder);
  const struct dirent *entry;

  if (dir == NULL)
    {
      note_errno ();
      return names;
    }

  while ((entry = readdir (dir)) != NULL)
    if (g_str_has_prefix (entry->d_name, prefix) && !g_str_equal (entry->d_name, ".")
        && !g_str_equal (entry->d_name, ".."))
      g_ptr_array_add (names, g_strdup (entry->d_name));
  closedir (dir);

  g_ptr_array_sort (names, compare_names);
  return names;
}

char *
gpu_sysfs_find_first (const char *folder, const char *child, const char *prefix)
{
  g_autofree char *parent = g_build_filename (folder, child, NULL);
  g_autoptr (GPtrArray) names = gpu_sysfs_list (parent, prefix);

  return names->len > 0 ? g_build_filename (parent, names->pdata[0], NULL) : NULL;
}

gboolean
gpu_sysfs_parse_pci (const char *uevent, GpuPciDevice *device)
{
  g_autofree char *class = gpu_sysfs_find_value (uevent, "PCI_CLASS=");
  g_autofree char *ids = gpu_sysfs_find_value (uevent, "PCI_ID=");
  char *rest;

  if (class == NULL || ids == NULL)
    return FALSE;

  device->base_class = g_ascii_strtoull (class, NULL, 16) >> 16;
  device->vendor_id = g_ascii_strtoull (ids, &rest, 16) & 0xffff;
  device->device_id = *rest == ':' ? g_ascii_strtoull (rest + 1, NULL, 16) & 0xffff : 0;
  return device->vendor_id != 0 && *rest == ':';
}

gboolean
gpu_sysfs_is_pci_gpu (const GpuPciDevice *device)
{
  return device->base_class == GPU_PCI_CLASS_DISPLAY
         || device->base_class == GPU_PCI_CLASS_ACCELERATOR;
}

GArray *
gpu_sysfs_list_pci_gpus (void)
{
  g_autoptr (GPtrArray) addresses = gpu_sysfs_list (GPU_SYSFS_PCI, "");
  GArray *gpus = g_array_new (FALSE, FALSE, sizeof (GpuPciDevice));

  for (guint i = 0; i < addresses->len; i++)
    {
      g_autofree char *folder = g_strconcat (GPU_SYSFS_PCI "/", addresses->pdata[i], NULL);
      char buffer[GPU_SYSFS_MAX];
      GpuPciDevice gpu;

      g_strlcpy (gpu.address, addresses->pdata[i], sizeof gpu.address);
      if (gpu_sysfs_parse_pci (gpu_sysfs_read (folder, "uevent", buffer), &gpu)
          && gpu_sysfs_is_pci_gpu (&gpu))
        g_array_append_val (gpus, gpu);
    }
  return gpus;
}
