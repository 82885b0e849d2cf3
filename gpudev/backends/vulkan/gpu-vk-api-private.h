#pragma once

#include <glib.h>

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#define GPU_VK_LOADER "libvulkan.so.1"

/* These structures are newer than the oldest headers that gpudev builds with. */

#ifndef VK_ARM_shader_core_properties
typedef struct
{
  VkStructureType sType;
  void *pNext;
  uint32_t pixelRate;
  uint32_t texelRate;
  uint32_t fmaRate;
} VkPhysicalDeviceShaderCorePropertiesARM;
#endif

#ifndef VK_KHR_shader_bfloat16
typedef struct
{
  VkStructureType sType;
  void *pNext;
  VkBool32 shaderBFloat16Type;
  VkBool32 shaderBFloat16DotProduct;
  VkBool32 shaderBFloat16CooperativeMatrix;
} VkPhysicalDeviceShaderBfloat16FeaturesKHR;
#endif

#ifndef VK_EXT_shader_float8
typedef struct
{
  VkStructureType sType;
  void *pNext;
  VkBool32 shaderFloat8;
  VkBool32 shaderFloat8CooperativeMatrix;
} VkPhysicalDeviceShaderFloat8FeaturesEXT;
#endif

#ifndef VK_KHR_cooperative_matrix
#define VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR ((VkStructureType) 1000506001)

typedef struct
{
  VkStructureType sType;
  void *pNext;
  VkBool32 cooperativeMatrix;
  VkBool32 cooperativeMatrixRobustBufferAccess;
} VkPhysicalDeviceCooperativeMatrixFeaturesKHR;

typedef struct
{
  VkStructureType sType;
  void *pNext;
  VkShaderStageFlags cooperativeMatrixSupportedStages;
} VkPhysicalDeviceCooperativeMatrixPropertiesKHR;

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
} VkCooperativeMatrixPropertiesKHR;
#endif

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

  /* This is NULL where no driver has the extension. */
  VkResult (*GetMatrices) (VkPhysicalDevice device, uint32_t *count,
                           VkCooperativeMatrixPropertiesKHR *matrices);
} GpuVkApi;

/* Makes an instance through the open loader, with no layer. */
VkResult gpu_vk_create_instance (gpointer loader, VkInstance *instance);

/* Finds the instance's functions, and adds its VkPhysicalDevices to the array. */
VkResult gpu_vk_api_init (GpuVkApi *self, gpointer loader, VkInstance instance, GPtrArray *devices);
