#pragma once

#include <glib.h>

#define GPU_SYSFS_PCI "/sys/bus/pci/devices"

/* The kernel gives at most a page for one attribute. */
#define GPU_SYSFS_MAX 4096

#define GPU_VENDOR_AMD 0x1002
#define GPU_VENDOR_INTEL 0x8086
#define GPU_VENDOR_NVIDIA 0x10de
#define GPU_VENDOR_NVIDIA_NAME "NVIDIA Corporation"

/* How often this thread could not look at a file or folder, for want of a descriptor or of memory.
 * If that grows over some work, then what the work found absent may well be there. */
guint gpu_sysfs_count_failures (void);

gboolean gpu_sysfs_can_open_files (void);

/* Reads folder/name into the buffer, trimmed. Returns NULL where it is unreadable or empty. */
const char *gpu_sysfs_read (const char *folder, const char *name, char buffer[GPU_SYSFS_MAX]);
/* The lines of that text, or none. */
GStrv gpu_sysfs_read_lines (const char *folder, const char *name);

/* A file that is read at each tick. It stays open, since opening costs more than reading. */
typedef struct
{
  const char *name;
  int fd;
} GpuSysfsFile;

#define GPU_SYSFS_FILE(name) ((GpuSysfsFile) { (name), -1 })

/* Like gpu_sysfs_read(). */
const char *gpu_sysfs_file_read (GpuSysfsFile *self, const char *folder,
                                 char buffer[GPU_SYSFS_MAX]);
void gpu_sysfs_file_close (GpuSysfsFile *self);

/* Reads a binary file. Returns the number of bytes, or -1. */
gssize gpu_sysfs_read_bytes (const char *folder, const char *name, gpointer buffer, gsize size);

/* The errno with which the driver failed this thread's last read of a file that is there, or 0. */
int gpu_sysfs_get_read_error (void);

/* Whether the file or folder is there. This opens nothing. */
gboolean gpu_sysfs_exists (const char *folder, const char *name);

/* The path of the first entry of folder/child that starts with the prefix, or NULL. */
char *gpu_sysfs_find_first (const char *folder, const char *child, const char *prefix);

/* Reads a decimal number, or a hexadecimal one after 0x. */
gboolean gpu_sysfs_read_int (const char *folder, const char *name, gint64 *value);

/* The same, unless the number is outside the limits, which are themselves allowed. */
gboolean gpu_sysfs_read_bounded (const char *folder, const char *name, gint64 lowest,
                                 gint64 highest, gint64 *value);

/* The trimmed rest of the first line that has this start, such as "DRIVER=". @text may be NULL. */
char *gpu_sysfs_find_value (const char *text, const char *start);
char *gpu_sysfs_read_value (const char *folder, const char *name, const char *start);
gboolean gpu_sysfs_find_number (const char *text, const char *start, guint base, guint64 highest,
                                guint64 *number);

/* Whether the file has just this text. */
gboolean gpu_sysfs_holds (const char *folder, const char *name, const char *text);

/* The sorted names in a folder that start with the prefix. Empty where it can't be read. */
GPtrArray *gpu_sysfs_list (const char *folder, const char *prefix);

typedef struct
{
  char address[24];
  guint vendor_id;
  guint device_id;
  guint base_class;
} GpuPciDevice;

#define GPU_PCI_CLASS_DISPLAY 0x03
#define GPU_PCI_CLASS_BRIDGE 0x06
#define GPU_PCI_CLASS_ACCELERATOR 0x12

/* Fills in the ids and the class from the text of a uevent file, which may be NULL. */
gboolean gpu_sysfs_parse_pci (const char *uevent, GpuPciDevice *device);
gboolean gpu_sysfs_is_pci_gpu (const GpuPciDevice *device);

/* The display and accelerator devices on PCI, by address. Reads nothing that wakes one. */
GArray *gpu_sysfs_list_pci_gpus (void);
