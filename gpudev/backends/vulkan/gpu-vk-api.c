/* Finds the loader's functions, and makes an instance. */

#include "gpu-vk-api-private.h"

#include <dlfcn.h>

#include "backends/gpu-backend-private.h"

/* VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR, which the oldest headers lack. */
constexpr int ENUMERATE_PORTABILITY = 1;

static PFN_vkVoidFunction
find_function (gpointer loader, VkInstance instance, const char *name)
{
  PFN_vkGetInstanceProcAddr get_address = dlsym (loader, "vkGetInstanceProcAddr");

  return get_address != NULL ? get_address (instance, name) : NULL;
}

VkResult
gpu_vk_create_instance (gpointer loader, VkInstance *instance)
{
  PFN_vkCreateInstance create =
      (PFN_vkCreateInstance) find_function (loader, NULL, "vkCreateInstance");

  /* A loader of Vulkan 1.0 lacks this function, and refuses any later version. */
  gboolean is_recent = find_function (loader, NULL, "vkEnumerateInstanceVersion") != NULL;
  const VkApplicationInfo application = {
    .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
    .pApplicationName = "gpudev",
    .apiVersion = is_recent ? VK_MAKE_API_VERSION (0, 1, 4, 0) : VK_API_VERSION_1_0,
  };
  const VkInstanceCreateInfo info = {
    .sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
    .pApplicationInfo = &application,
  };
  VkInstanceCreateInfo with_portability = info;
  VkResult code;

  if (create == NULL)
    return VK_ERROR_UNKNOWN;

  /* A loader that has this extension hides the drivers that don't fully conform, unless asked. */
  with_portability.flags = ENUMERATE_PORTABILITY;
  with_portability.enabledExtensionCount = 1;
  with_portability.ppEnabledExtensionNames = (const char *[]){ "VK_KHR_portability_enumeration" };
  code = create (&with_portability, NULL, instance);
  return code == VK_ERROR_EXTENSION_NOT_PRESENT ? create (&info, NULL, instance) : code;
}

#define FIND(name) ((PFN_##name) find_function (loader, instance, #name))

/* Returns FALSE if the loader lacks a function of Vulkan 1.0. */
static gboolean
find_functions (GpuVkApi *self, gpointer loader, VkInstance instance)
{
  self->EnumeratePhysicalDevices = FIND (vkEnumeratePhysicalDevices);
  self->EnumerateExtensions = FIND (vkEnumerateDeviceExtensionProperties);
  self->GetProperties = FIND (vkGetPhysicalDeviceProperties);
  self->GetFeatures = FIND (vkGetPhysicalDeviceFeatures);
  self->GetMemoryProperties = FIND (vkGetPhysicalDeviceMemoryProperties);
  self->GetQueueFamilies = FIND (vkGetPhysicalDeviceQueueFamilyProperties);
  self->GetProperties2 = FIND (vkGetPhysicalDeviceProperties2);
  self->GetFeatures2 = FIND (vkGetPhysicalDeviceFeatures2);
  self->GetMemoryProperties2 = FIND (vkGetPhysicalDeviceMemoryProperties2);
  self->GetQueueFamilies2 = FIND (vkGetPhysicalDeviceQueueFamilyProperties2);
  self->GetMatrices = (gpointer) find_function (
      loader, instance, "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR");
  self->GetFlexibleMatrices = (gpointer) find_function (
      loader, instance, "vkGetPhysicalDeviceCooperativeMatrixFlexibleDimensionsPropertiesNV");
  self->GetVectors = (gpointer) find_function (loader, instance,
                                               "vkGetPhysicalDeviceCooperativeVectorPropertiesNV");

  /* The reader takes this one to stand for all four. */
  if (!self->GetFeatures2 || !self->GetMemoryProperties2 || !self->GetQueueFamilies2)
    self->GetProperties2 = NULL;

  return self->EnumeratePhysicalDevices && self->EnumerateExtensions && self->GetProperties
         && self->GetFeatures && self->GetMemoryProperties && self->GetQueueFamilies;
}

VkResult
gpu_vk_api_init (GpuVkApi *self, gpointer loader, VkInstance instance, GPtrArray *devices)
{
  g_autofree VkPhysicalDevice *found = NULL;
  uint32_t room = 0, count;
  VkResult code = find_functions (self, loader, instance)
                      ? self->EnumeratePhysicalDevices (instance, &room, NULL)
                      : VK_ERROR_UNKNOWN;

  if (code < VK_SUCCESS || room == 0)
    return code;
  if (room > GPU_MAX_DEVICES)
    return VK_ERROR_TOO_MANY_OBJECTS;

  found = g_new0 (VkPhysicalDevice, room);
  count = room;
  code = self->EnumeratePhysicalDevices (instance, &count, found);
  if (code < VK_SUCCESS)
    return code;

  for (uint32_t i = 0; i < MIN (count, room); i++)
    if (found[i] != NULL)
      g_ptr_array_add (devices, found[i]);
  return VK_SUCCESS;
}
