#pragma once

#include "backends/gpu-backend-private.h"
#include "gpu-vk-api-private.h"

#define ROW(name) GPU_VK_DEVICE_ROW_##name

/* One physical device, while it is read into its record. */
typedef struct
{
  const GpuVkApi *api;
  VkPhysicalDevice handle;
  VkPhysicalDeviceProperties properties;
  GpuRecord *record;
} GpuVkReader;

/* Reads every row but the id and the manifest, which only a scan knows. */
GpuRecord *gpu_vk_read_device (const GpuVkApi *api, VkPhysicalDevice handle);

/* Whether the device has one of the versions or extensions, and can be asked about it. */
gboolean gpu_vk_reader_may_ask (const GpuVkReader *self, const char *needs);

/* The steps of a reading. The extensions come first, since they allow the other questions. */
void gpu_vk_read_extensions (const GpuVkReader *self);
void gpu_vk_read_members (const GpuVkReader *self);
void gpu_vk_read_memory (const GpuVkReader *self);
void gpu_vk_read_queues (const GpuVkReader *self);
void gpu_vk_read_matrices (const GpuVkReader *self);
void gpu_vk_derive (const GpuVkReader *self);

/* The text in a driver's array of characters; NULL unless it ends there and is UTF-8. */
char *gpu_vk_dup_text (const char *bytes, gsize size);

void gpu_vk_sort_devices (GPtrArray *devices);

/* An ICD is a driver. Its manifest is the JSON file that names its library. */
void gpu_vk_find_icds (GPtrArray *drivers);

/* Returns the library that the manifest names. Without one, @flaw says what is wrong with the
 * file, or is NULL where the driver is for another architecture. */
char *gpu_vk_manifest_read_library (const char *path, char **flaw);

/* Reading forgives what a loader may refuse. This returns such a flaw, or NULL. */
char *gpu_vk_manifest_check_syntax (const char *path);
GpuRecord *gpu_vk_manifest_blame (const char *path, const char *flaw);
