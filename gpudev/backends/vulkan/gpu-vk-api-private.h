#pragma once

#include <glib.h>

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#define GPU_VK_LOADER "libvulkan.so.1"

/* The items of these lists are newer than the oldest headers that gpudev builds with. */

#define GPU_VK_TYPE_MATRIX ((VkStructureType) 1000506001)
typedef struct
{
  VkStructureType sType;
  void *pNext;
  uint32_t MSize;
  uint32_t NSize;
  uint32_t KSize;
  uint32_t AType;
  uint32_t BType;
  uint32_t CType;
  uint32_t ResultType;
  VkBool32 saturatingAccumulation;
  uint32_t scope;
} GpuVkCooperativeMatrixPropertiesKHR;

#define GPU_VK_TYPE_FLEXIBLE_MATRIX ((VkStructureType) 1000593001)
typedef struct
{
  VkStructureType sType;
  void *pNext;
  uint32_t MGranularity;
  uint32_t NGranularity;
  uint32_t KGranularity;
  uint32_t AType;
  uint32_t BType;
  uint32_t CType;
  uint32_t ResultType;
  VkBool32 saturatingAccumulation;
  uint32_t scope;
  uint32_t workgroupInvocations;
} GpuVkCooperativeMatrixFlexibleDimensionsPropertiesNV;

#define GPU_VK_TYPE_VECTOR ((VkStructureType) 1000491002)
typedef struct
{
  VkStructureType sType;
  void *pNext;
  uint32_t inputType;
  uint32_t inputInterpretation;
  uint32_t matrixInterpretation;
  uint32_t biasInterpretation;
  uint32_t resultType;
  VkBool32 transpose;
} GpuVkCooperativeVectorPropertiesNV;

#define GPU_VK_TYPE_VIDEO_QUEUE ((VkStructureType) 1000023012)
typedef struct
{
  VkStructureType sType;
  void *pNext;
  VkFlags videoCodecOperations;
} GpuVkQueueFamilyVideoPropertiesKHR;

typedef VkResult (*GpuVkListProducts) (VkPhysicalDevice device, uint32_t *count, gpointer items);

/* The functions of one instance. */
typedef struct
{
  PFN_vkEnumeratePhysicalDevices EnumeratePhysicalDevices;
  PFN_vkEnumerateDeviceExtensionProperties EnumerateExtensions;
  PFN_vkGetPhysicalDeviceProperties GetProperties;
  PFN_vkGetPhysicalDeviceFeatures GetFeatures;
  PFN_vkGetPhysicalDeviceMemoryProperties GetMemoryProperties;
  PFN_vkGetPhysicalDeviceQueueFamilyProperties GetQueueFamilies;

  /* These are NULL before Vulkan 1.1. */
  PFN_vkGetPhysicalDeviceProperties2 GetProperties2;
  PFN_vkGetPhysicalDeviceFeatures2 GetFeatures2;
  PFN_vkGetPhysicalDeviceMemoryProperties2 GetMemoryProperties2;
  PFN_vkGetPhysicalDeviceQueueFamilyProperties2 GetQueueFamilies2;

  /* Each of these is NULL where no driver has its extension. */
  GpuVkListProducts GetMatrices;
  GpuVkListProducts GetFlexibleMatrices;
  GpuVkListProducts GetVectors;
} GpuVkApi;

/* Makes an instance through the open loader, with no layer. */
VkResult gpu_vk_create_instance (gpointer loader, VkInstance *instance);

/* Finds the instance's functions, and adds its VkPhysicalDevices to the array. */
VkResult gpu_vk_api_init (GpuVkApi *self, gpointer loader, VkInstance instance, GPtrArray *devices);
