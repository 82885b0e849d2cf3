#pragma once

#include <gpudev/devices/gpu-device.h>

G_BEGIN_DECLS

#define GPU_TYPE_VK_DEVICE (gpu_vk_device_get_type ())

/* What Vulkan's handles point to, so that this header needs none of Vulkan's. */
struct VkInstance_T;
struct VkPhysicalDevice_T;

GPU_PUBLIC
GPU_DECLARE_INTERNAL_TYPE (GpuVkDevice, gpu_vk_device, VK_DEVICE)

GPU_PUBLIC GpuVkDevice *gpu_vk_device_from_handle (struct VkInstance_T *instance,
                                                   struct VkPhysicalDevice_T *physical_device,
                                                   GError **error);
GPU_PUBLIC GpuVkDevice *gpu_vk_device_from_address (guintptr instance, guintptr physical_device,
                                                    GError **error);

GPU_PUBLIC gboolean gpu_vk_device_has_extension (GpuVkDevice *self, const char *extension);
GPU_PUBLIC gboolean gpu_vk_device_check_version (GpuVkDevice *self, guint major, guint minor);

G_END_DECLS
