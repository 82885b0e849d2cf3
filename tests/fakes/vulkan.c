/* A Vulkan ICD, for the real loader. vulkan_driver.py writes its key file.
 *
 * In a device's group, each structure member and each list is its bytes in hexadecimal, and
 * "extensions" is names with spaces between. "count.LIST" makes it claim another number of items.
 * The log gets "structure-N" for each sType in a chain, and "sees-NAME" for a display's variable.
 */

#include "fake.h"

#include <string.h>

#include "backends/vulkan/gpu-vk-structures-private.h"

#include <vulkan/vk_icd.h>

#define MAX_DEVICES 8

typedef struct
{
  VK_LOADER_DATA loader_data;
  const char *group;
} Device;

typedef struct
{
  VK_LOADER_DATA loader_data;
  Device devices[MAX_DEVICES];
} Instance;

#define GROUP(device) (((Device *) (device))->group)

#define STRUCTURE(type, number, needs) { #type, number },
static const struct
{
  const char *name;
  guint number;
} structures[] = { GPU_VK_DEVICE_STRUCTURES (STRUCTURE) };

#define MEMBER(row, type, member) \
  { #type, #member, offsetof (type, member), sizeof ((type *) NULL)->member },
static const struct
{
  const char *structure, *name;
  gsize offset, size;
} members[] = { GPU_VK_DEVICE_MEMBERS (MEMBER) };

/* Returns the number of bytes. */
static gsize
fill (VkPhysicalDevice device, const char *key, gpointer bytes, gsize room)
{
  return fake_unhex (fake_get (GROUP (device), key) ?: "", bytes, room);
}

static void
fill_structure (VkPhysicalDevice device, const char *name, gpointer structure)
{
  for (guint i = 0; i < G_N_ELEMENTS (members); i++)
    if (g_str_equal (members[i].structure, name))
      fill (device, members[i].name, G_STRUCT_MEMBER_P (structure, members[i].offset),
            members[i].size);
}

static uint32_t
claim_count (VkPhysicalDevice device, const char *list, gsize count)
{
  g_autofree char *key = g_strconcat ("count.", list, NULL);

  return fake_get_int (GROUP (device), key, (gint64) count);
}

/* Answers either step of a listing. */
static void
fill_list (VkPhysicalDevice device, const char *key, uint32_t *count, gpointer items, gsize size)
{
  if (items == NULL)
    *count = claim_count (device, key, strlen (fake_get (GROUP (device), key) ?: "") / 2 / size);
  else
    *count = fill (device, key, items, *count * size) / size;
}

static void
fill_layouts (VkPhysicalDevice device, GpuVkPhysicalDeviceHostImageCopyProperties *copies)
{
  fill_list (device, "sources", &copies->copySrcLayoutCount, copies->pCopySrcLayouts,
             sizeof (uint32_t));
  fill_list (device, "destinations", &copies->copyDstLayoutCount, copies->pCopyDstLayouts,
             sizeof (uint32_t));
}

static void
fill_chain (VkPhysicalDevice device, VkBaseOutStructure *link)
{
  for (; link != NULL; link = link->pNext)
    {
      g_autofree char *line = g_strdup_printf ("structure-%u", link->sType);

      fake_enter (GROUP (device), line);
      for (guint i = 0; i < G_N_ELEMENTS (structures); i++)
        if (structures[i].number == link->sType)
          {
            if (g_str_has_suffix (structures[i].name, "HostImageCopyProperties"))
              fill_layouts (device, (gpointer) link);
            fill_structure (device, structures[i].name, link);
          }
    }
}

static VkResult
vkCreateInstance (const VkInstanceCreateInfo *info, const void *allocator, Instance **instance)
{
  fake_reload ();
  FAKE_ENTER ("driver");
  if (g_getenv ("DISPLAY") != NULL)
    fake_enter ("driver", "sees-DISPLAY");
  if (g_getenv ("WAYLAND_DISPLAY") != NULL)
    fake_enter ("driver", "sees-WAYLAND_DISPLAY");

  *instance = g_new0 (Instance, 1);
  set_loader_magic_value (*instance);
  for (int i = 0; i < MAX_DEVICES; i++)
    {
      set_loader_magic_value (&(*instance)->devices[i]);
      (*instance)->devices[i].group = fake_device (i);
    }
  return VK_SUCCESS;
}

static void
vkDestroyInstance (Instance *instance, const void *allocator)
{
  g_free (instance);
}

static VkResult
vkEnumerateInstanceVersion (uint32_t *version)
{
  *version = VK_API_VERSION_1_3;
  return VK_SUCCESS;
}

static VkResult
vkEnumerateInstanceExtensionProperties (const char *layer, uint32_t *count, void *extensions)
{
  *count = 0;
  return VK_SUCCESS;
}

static VkResult
vkEnumeratePhysicalDevices (Instance *instance, uint32_t *count, Device **devices)
{
  uint32_t present = MIN (fake_count ("device"), MAX_DEVICES);

  FAKE_ENTER ("driver");
  *count = devices != NULL ? MIN (*count, present) : present;
  for (uint32_t i = 0; devices != NULL && i < *count; i++)
    devices[i] = &instance->devices[i];
  return VK_SUCCESS;
}

static VkResult
vkEnumerateDeviceExtensionProperties (VkPhysicalDevice device, const char *layer, uint32_t *count,
                                      VkExtensionProperties *extensions)
{
  g_auto (GStrv) names = g_strsplit (fake_get (GROUP (device), "extensions") ?: "", " ", -1);

  FAKE_ENTER (GROUP (device));
  *count = extensions != NULL ? MIN (*count, g_strv_length (names)) : g_strv_length (names);
  for (uint32_t i = 0; extensions != NULL && i < *count; i++)
    {
      g_strlcpy (extensions[i].extensionName, names[i], VK_MAX_EXTENSION_NAME_SIZE);
      extensions[i].specVersion = fake_get_int (GROUP (device), names[i], 1);
    }
  return VK_SUCCESS;
}

static void
vkGetPhysicalDeviceProperties (VkPhysicalDevice device, VkPhysicalDeviceProperties *properties)
{
  fake_enter (GROUP (device), G_STRFUNC);
  *properties = (VkPhysicalDeviceProperties){ 0 };
  fill (device, "apiVersion", &properties->apiVersion, sizeof properties->apiVersion);
  fill (device, "driverVersion", &properties->driverVersion, sizeof properties->driverVersion);
  fill (device, "deviceType", &properties->deviceType, sizeof properties->deviceType);
  fill_structure (device, "VkPhysicalDeviceProperties", properties);
  fill_structure (device, "VkPhysicalDeviceLimits", &properties->limits);
  fill_structure (device, "VkPhysicalDeviceSparseProperties", &properties->sparseProperties);
}

static void
vkGetPhysicalDeviceProperties2 (VkPhysicalDevice device, VkPhysicalDeviceProperties2 *properties)
{
  vkGetPhysicalDeviceProperties (device, &properties->properties);
  fill_chain (device, properties->pNext);
}

static void
vkGetPhysicalDeviceFeatures (VkPhysicalDevice device, VkPhysicalDeviceFeatures *features)
{
  fake_enter (GROUP (device), G_STRFUNC);
  fill_structure (device, "VkPhysicalDeviceFeatures", features);
}

static void
vkGetPhysicalDeviceFeatures2 (VkPhysicalDevice device, VkPhysicalDeviceFeatures2 *features)
{
  vkGetPhysicalDeviceFeatures (device, &features->features);
  fill_chain (device, features->pNext);
}

static void
vkGetPhysicalDeviceMemoryProperties (VkPhysicalDevice device,
                                     VkPhysicalDeviceMemoryProperties *memory)
{
  gsize heaps = fill (device, "heaps", memory->memoryHeaps, sizeof memory->memoryHeaps);
  gsize types = fill (device, "types", memory->memoryTypes, sizeof memory->memoryTypes);

  memory->memoryHeapCount = claim_count (device, "heaps", heaps / sizeof (VkMemoryHeap));
  memory->memoryTypeCount = claim_count (device, "types", types / sizeof (VkMemoryType));
}

static void
vkGetPhysicalDeviceMemoryProperties2 (VkPhysicalDevice device,
                                      VkPhysicalDeviceMemoryProperties2 *memory)
{
  VkPhysicalDeviceMemoryBudgetPropertiesEXT *budget = memory->pNext;

  vkGetPhysicalDeviceMemoryProperties (device, &memory->memoryProperties);
  fill_chain (device, memory->pNext);
  if (budget != NULL)
    {
      fill (device, "heapBudget", budget->heapBudget, sizeof budget->heapBudget);
      fill (device, "heapUsage", budget->heapUsage, sizeof budget->heapUsage);
    }
}

static void
vkGetPhysicalDeviceQueueFamilyProperties (VkPhysicalDevice device, uint32_t *count,
                                          VkQueueFamilyProperties *families)
{
  fill_list (device, "families", count, families, sizeof *families);
}

/* This one answers about video alone. */
static void
vkGetPhysicalDeviceQueueFamilyProperties2 (VkPhysicalDevice device, uint32_t *count,
                                           VkQueueFamilyProperties2 *families)
{
  g_autofree guint32 *codecs = g_new0 (guint32, *count);

  fill (device, "codecs", codecs, *count * sizeof *codecs);
  for (uint32_t i = 0; i < *count; i++)
    {
      fill_chain (device, families[i].pNext);
      ((GpuVkQueueFamilyVideoPropertiesKHR *) families[i].pNext)->videoCodecOperations = codecs[i];
    }
}

static VkResult
vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR (VkPhysicalDevice device, uint32_t *count,
                                                   GpuVkCooperativeMatrixPropertiesKHR *matrices)
{
  FAKE_ENTER (GROUP (device));
  fill_list (device, "matrices", count, matrices, sizeof *matrices);
  return VK_SUCCESS;
}

static VkResult
vkGetPhysicalDeviceCooperativeMatrixFlexibleDimensionsPropertiesNV (
    VkPhysicalDevice device, uint32_t *count,
    GpuVkCooperativeMatrixFlexibleDimensionsPropertiesNV *matrices)
{
  fill_list (device, "flexibles", count, matrices, sizeof *matrices);
  return VK_SUCCESS;
}

static VkResult
vkGetPhysicalDeviceCooperativeVectorPropertiesNV (VkPhysicalDevice device, uint32_t *count,
                                                  GpuVkCooperativeVectorPropertiesNV *vectors)
{
  fill_list (device, "vectors", count, vectors, sizeof *vectors);
  return VK_SUCCESS;
}

/* Stands for the functions that the loader demands, and that gpudev has no business calling. */
static void
forbidden (void)
{
  g_error ("The fake Vulkan driver was asked to do more than describe its devices");
}

#define ENTRY(function) { #function, (PFN_vkVoidFunction) function }
static const struct
{
  const char *name;
  PFN_vkVoidFunction function;
} entries[] = {
  ENTRY (vkCreateInstance),
  ENTRY (vkDestroyInstance),
  ENTRY (vkEnumerateInstanceVersion),
  ENTRY (vkEnumerateInstanceExtensionProperties),
  ENTRY (vkEnumeratePhysicalDevices),
  ENTRY (vkEnumerateDeviceExtensionProperties),
  ENTRY (vkGetPhysicalDeviceProperties),
  ENTRY (vkGetPhysicalDeviceProperties2),
  ENTRY (vkGetPhysicalDeviceFeatures),
  ENTRY (vkGetPhysicalDeviceFeatures2),
  ENTRY (vkGetPhysicalDeviceMemoryProperties),
  ENTRY (vkGetPhysicalDeviceMemoryProperties2),
  ENTRY (vkGetPhysicalDeviceQueueFamilyProperties),
  ENTRY (vkGetPhysicalDeviceQueueFamilyProperties2),
  ENTRY (vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR),
  ENTRY (vkGetPhysicalDeviceCooperativeMatrixFlexibleDimensionsPropertiesNV),
  ENTRY (vkGetPhysicalDeviceCooperativeVectorPropertiesNV),
  { "vkCreateDevice", forbidden },
  { "vkGetDeviceProcAddr", forbidden },
  { "vkGetPhysicalDeviceFormatProperties", forbidden },
  { "vkGetPhysicalDeviceImageFormatProperties", forbidden },
  { "vkGetPhysicalDeviceSparseImageFormatProperties", forbidden },
};

FAKE_EXPORT PFN_vkVoidFunction
vk_icdGetInstanceProcAddr (VkInstance instance, const char *name)
{
  for (guint i = 0; i < G_N_ELEMENTS (entries); i++)
    if (g_str_equal (entries[i].name, name))
      return entries[i].function;
  return NULL;
}

FAKE_EXPORT PFN_vkVoidFunction
vk_icdGetPhysicalDeviceProcAddr (VkInstance instance, const char *name)
{
  return g_str_has_prefix (name, "vkGetPhysicalDevice") ? vk_icdGetInstanceProcAddr (instance, name)
                                                        : NULL;
}

FAKE_EXPORT VkResult
vk_icdNegotiateLoaderICDInterfaceVersion (uint32_t *version)
{
  *version = MIN (*version, 5);
  return VK_SUCCESS;
}
