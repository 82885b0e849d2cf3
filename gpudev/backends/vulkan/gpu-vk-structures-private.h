/* Declares the structures that the table marks "declared", so the build needs no newer headers. */

#pragma once

#include "gpu-tables-private.h"
#include "gpu-vk-api-private.h"

/* The C type of a member, by its answer. */
typedef VkBool32 GpuVkDeviceBool;
typedef uint32_t GpuVkDeviceUint;
typedef uint32_t GpuVkDeviceEnum;
typedef VkFlags GpuVkDeviceFlags;
typedef uint64_t GpuVkDeviceUint64;
typedef uint32_t GpuVkDeviceUints[3];
typedef uint8_t GpuVkDeviceUuid[VK_UUID_SIZE];
typedef uint32_t *GpuVkDeviceLayouts;

#define GPU_VK_DECLARE(type, members) \
  typedef struct                      \
  {                                   \
    VkStructureType sType;            \
    void *pNext;                      \
    members                           \
  } type;
GPU_VK_DEVICE_DECLARATIONS (GPU_VK_DECLARE)

/* The other members of these two are read from smaller structures, which older drivers know too. */
typedef struct
{
  VkStructureType sType;
  void *pNext;
  VkBool32 others[20];
  VkBool32 pushDescriptor;
} GpuVkPhysicalDeviceVulkan14Features;

typedef struct
{
  VkStructureType sType;
  void *pNext;
  uint32_t others[4];
  VkBool32 dynamicRenderingLocalReadDepthStencilAttachments;
  VkBool32 dynamicRenderingLocalReadMultisampledAttachments;
  uint32_t more[14];
  uint32_t *pCopySrcLayouts;
  uint32_t copyDstLayoutCount;
  uint32_t *pCopyDstLayouts;
  uint32_t last[5];
} GpuVkPhysicalDeviceVulkan14Properties;

#ifndef VK_VERSION_1_4
typedef GpuVkPhysicalDeviceVulkan14Properties VkPhysicalDeviceVulkan14Properties;
typedef GpuVkPhysicalDeviceVulkan14Features VkPhysicalDeviceVulkan14Features;
#endif
