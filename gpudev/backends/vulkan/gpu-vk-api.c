/* Finds the loader's functions, and makes an instance. */

#include "gpu-vk-api-private.h"

#include <dlfcn.h>

#include "backends/gpu-backend-private.h"
#include "util/gpu-library-private.h"

#define SYMBOL(name, slot)                 \
  {                                        \
    name, G_STRUCT_OFFSET (GpuVkApi, slot) \
  }

static const GpuSymbol required_symbols[] = {
  SYMBOL ("vkEnumeratePhysicalDevices", EnumeratePhysicalDevices),
  SYMBOL ("vkEnumerateDeviceExtensionProperties", EnumerateExtensions),
  SYMBOL ("vkGetPhysicalDeviceProperties", GetProperties),
  SYMBOL ("vkGetPhysicalDeviceFeatures", GetFeatures),
  SYMBOL ("vkGetPhysicalDeviceMemoryProperties", GetMemoryProperties),
  SYMBOL ("vkGetPhysicalDeviceQueueFamilyProperties", GetQueueFamilies),
};

static const GpuSymbol symbols_of_1_1[] = {
  SYMBOL ("vkGetPhysicalDeviceProperties2", GetProperties2),
  SYMBOL ("vkGetPhysicalDeviceFeatures2", GetFeatures2),
  SYMBOL ("vkGetPhysicalDeviceMemoryProperties2", GetMemoryProperties2),
  SYMBOL ("vkGetPhysicalDeviceQueueFamilyProperties2", GetQueueFamilies2),
};

static const GpuSymbol extension_symbols[] = {
  SYMBOL ("vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR", GetMatrices),
};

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
    .apiVersion = is_recent ? VK_API_VERSION_1_3 : VK_API_VERSION_1_0,
  };
  const VkInstanceCreateInfo info = {
    .sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
    .pApplicationInfo = &application,
  };

  return create != NULL ? create (&info, NULL, instance) : VK_ERROR_UNKNOWN;
}

/* Returns whether all of them are there. */
static gboolean
resolve (GpuVkApi *self, gpointer loader, const GpuSymbol *symbols, gsize n_symbols)
{
  gboolean complete = TRUE;

  for (gsize i = 0; i < n_symbols; i++)
    {
      PFN_vkVoidFunction function = find_function (loader, self->instance, symbols[i].name);

      G_STRUCT_MEMBER (PFN_vkVoidFunction, self, symbols[i].offset) = function;
      complete = complete && function != NULL;
    }
  return complete;
}

gboolean
gpu_vk_api_init (GpuVkApi *self, gpointer loader, VkInstance instance)
{
  *self = (GpuVkApi){ .instance = instance };

  /* The reader takes this one to stand for all four. */
  if (!resolve (self, loader, symbols_of_1_1, G_N_ELEMENTS (symbols_of_1_1)))
    self->GetProperties2 = NULL;

  resolve (self, loader, extension_symbols, G_N_ELEMENTS (extension_symbols));
  return resolve (self, loader, required_symbols, G_N_ELEMENTS (required_symbols));
}

VkResult
gpu_vk_api_list_devices (const GpuVkApi *self, GPtrArray *devices)
{
  g_autofree VkPhysicalDevice *found = NULL;
  uint32_t room = 0, count;
  VkResult code = self->EnumeratePhysicalDevices (self->instance, &room, NULL);

  if (code < VK_SUCCESS || room == 0)
    return code;
  if (room > GPU_MAX_DEVICES)
    return VK_ERROR_TOO_MANY_OBJECTS;

  found = g_new0 (VkPhysicalDevice, room);
  count = room;
  code = self->EnumeratePhysicalDevices (self->instance, &count, found);
  if (code < VK_SUCCESS)
    return code;

  for (uint32_t i = 0; i < MIN (count, room); i++)
    if (found[i] != NULL)
      g_ptr_array_add (devices, found[i]);
  return VK_SUCCESS;
}
