#pragma once

#include <glib.h>

#define GPU_SYSFS_PCI "/sys/bus/pci/devices"

/* The kernel gives at most a page for one attribute. */
#define GPU_SYSFS_MAX 4096

#define GPU_VENDOR_NVIDIA 0x10de
#define GPU_VENDOR_NVIDIA_NAME "NVIDIA Corporation"

/* How often this thread could not look at a file or folder, for want of a descriptor or of memory.
 * If that grows over some work, then what the work found absent may well be there. */
guint gpu_sysfs_count_failures (void);

gboolean gpu_sysfs_can_open_files (void);

/* Reads folder/name into the buffer, trimmed. Returns NULL where it is unreadable or empty. */
const char *gpu_sysfs_read (const char *folder, const char *name, char buffer[GPU_SYSFS_MAX]);

/* A file that is read at each tick. It stays open, since opening costs more than reading. */
typedef struct
{
  const char *name;
  int fd;
} GpuSysfsFile;

#define GPU_SYSFS_FILE(name) ((GpuSysfsFile){ (name), -1 })

/* Like gpu_sysfs_read(). */
const char *gpu_sysfs_file_read (GpuSysfsFile *self, const char *folder,
                                 char buffer[GPU_SYSFS_MAX]);
void gpu_sysfs_file_close (GpuSysfsFile *self);

/* Reads a decimal number, or a hexadecimal one after 0x. */
gboolean gpu_sysfs_read_int (const char *folder, const char *name, gint64 *value);

/* The value of KEY in the KEY=value lines of a uevent file, which may be NULL. */
char *gpu_sysfs_uevent_value (const char *uevent, const char *key);

/* The sorted names in a folder that start with the prefix. Empty where it can't be read. */
GPtrArray *gpu_sysfs_list (const char *folder, const char *prefix);

typedef struct
{
  char address[24];
  guint vendor_id;
  guint device_id;
} GpuPciDevice;

/* Fills in the ids, if the uevent file is a display or accelerator device's. */
gboolean gpu_sysfs_parse_pci_gpu (const char *uevent, GpuPciDevice *gpu);

/* The display and accelerator devices on PCI, by address. Reads nothing that wakes one. */
GArray *gpu_sysfs_list_pci_gpus (void);
