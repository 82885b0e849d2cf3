#include "gpu-cuda-api-private.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

#include "util/gpu-sysfs-private.h"

#define SYMBOL(name, slot) { name, G_STRUCT_OFFSET (GpuCudaApi, slot) }

static const GpuSymbol symbols[] = {
  SYMBOL ("cuInit", Init),
  SYMBOL ("cuDriverGetVersion", DriverGetVersion),
  SYMBOL ("cuDeviceGetCount", DeviceGetCount),
  SYMBOL ("cuDeviceGet", DeviceGet),
  SYMBOL ("cuDeviceGetName", DeviceGetName),
  SYMBOL ("cuDeviceGetAttribute", DeviceGetAttribute),
  /* The unsuffixed call clamps to 32 bits, so it is no substitute. */
  SYMBOL ("cuDeviceTotalMem_v2", DeviceTotalMem),
  SYMBOL ("cuDeviceGetPCIBusId", DeviceGetPCIBusId),
  SYMBOL ("cuDeviceCanAccessPeer", DeviceCanAccessPeer),
  SYMBOL ("cuDeviceGetUuid_v2", DeviceGetUuid),
  SYMBOL ("cuDeviceGetUuid", DeviceGetUuid),
  SYMBOL ("cuDeviceGetUuid", DeviceGetBoardUuid),
  SYMBOL ("cuGetErrorName", GetErrorName),
};

constexpr int N_REQUIRED = 6;

static const struct
{
  int code;
  GpuProblemCode problem;
  const char *remedy;
} known_failures[] = {
  { 34, GPU_PROBLEM_CODE_STUB,
    "This is the CUDA toolkit's stub, not a driver. Take its “stubs” folder out of "
    "LD_LIBRARY_PATH." },
  { 100, GPU_PROBLEM_CODE_NO_DEVICE,
    "CUDA sees no GPU. Check CUDA_VISIBLE_DEVICES, that the nvidia kernel module is loaded, and "
    "that a container was given the GPU." },
  { 802, GPU_PROBLEM_CODE_FAILED,
    "The system is not ready. Start nvidia-fabricmanager on a machine with NVSwitch, and check "
    "that the nvidia kernel module is loaded." },
  { 803, GPU_PROBLEM_CODE_VERSION_MISMATCH,
    "The library and the nvidia kernel module have different versions. Reboot after a driver "
    "update." },
  { 804, GPU_PROBLEM_CODE_VERSION_MISMATCH,
    "This GPU does not allow a library that is newer than the kernel module. Reboot after a "
    "driver update, or take the cuda-compat package out of the library path." },
};

/* Most machines have no NVIDIA card, and so no use for its driver. */
static gboolean
has_nvidia_card (void)
{
  g_autoptr (GArray) gpus = gpu_sysfs_list_pci_gpus ();

  for (guint i = 0; i < gpus->len; i++)
    if (g_array_index (gpus, GpuPciDevice, i).vendor_id == GPU_VENDOR_NVIDIA)
      return TRUE;
  return FALSE;
}

GpuRecord *
gpu_cuda_api_explain (const GpuCudaApi *api, const char *call, int code)
{
  const char *remedy = "Look for NVRM lines in the kernel's log; a reboot may bring the GPU back.";
  GpuProblemCode kind = GPU_PROBLEM_CODE_FAILED;
  const char *name = NULL;
  GpuRecord *problem;

  for (guint i = 0; i < G_N_ELEMENTS (known_failures); i++)
    if (known_failures[i].code == code)
      {
        kind = known_failures[i].problem;
        remedy = known_failures[i].remedy;
      }

  if (api->GetErrorName == NULL || api->GetErrorName (code, &name) != 0 || name == NULL)
    name = "error";

  problem = gpu_problem_record_new (GPU_API_CUDA, api->path, kind, "%s: %s returned %s (%d). %s",
                                    api->path, call, name, code, remedy);
  gpu_record_set_int (problem, GPU_PROBLEM_ROW_ERROR_CODE, code);
  if (kind == GPU_PROBLEM_CODE_NO_DEVICE)
    gpu_record_set_uint (problem, GPU_PROBLEM_ROW_HIDES_HARDWARE, has_nvidia_card ());
  return problem;
}

static GpuRecord *
explain_absence (void)
{
  gboolean needed = has_nvidia_card ();
  GpuRecord *problem;

  /* Looking for a card may have overwritten the loader's reason. */
  gpu_library_open_nvidia (GPU_CUDA_LIBRARY);
  problem = gpu_problem_record_new_unloadable (
      GPU_API_CUDA, GPU_CUDA_LIBRARY,
      needed ? "To use CUDA on an NVIDIA GPU, install NVIDIA's driver."
             : "No card on this machine needs it.");
  gpu_record_set_uint (problem, GPU_PROBLEM_ROW_HIDES_HARDWARE, needed);
  return problem;
}

static GpuCudaApi *
load (GpuRecord **problem)
{
  gpointer library = gpu_library_open_nvidia (GPU_CUDA_LIBRARY);
  GpuCudaApi api = {};

  if (library == NULL)
    {
      *problem = explain_absence ();
      return NULL;
    }

  gpu_library_resolve (library, symbols, G_N_ELEMENTS (symbols), &api);
  for (guint i = 0; i < N_REQUIRED; i++)
    if (G_STRUCT_MEMBER (gpointer, &api, symbols[i].offset) == NULL)
      {
        *problem = gpu_problem_record_new (GPU_API_CUDA, GPU_CUDA_LIBRARY, GPU_PROBLEM_CODE_FAILED,
                                           "%s has no %s. Reinstall NVIDIA's driver.",
                                           GPU_CUDA_LIBRARY, symbols[i].name);
        return NULL;
      }

  api.path = gpu_library_find_file (api.Init) ?: g_strdup (GPU_CUDA_LIBRARY);
  return g_memdup2 (&api, sizeof api);
}

const GpuCudaApi *
gpu_cuda_api_get (GpuRecord **problem)
{
  static GpuCudaApi *loaded;
  GpuCudaApi *api = g_atomic_pointer_get (&loaded);
  int code;

  if (api == NULL)
    {
      api = load (problem);
      if (api == NULL)
        return NULL;

      if (!g_atomic_pointer_compare_and_exchange (&loaded, NULL, api))
        {
          g_free (api->path);
          g_free (api);
          api = g_atomic_pointer_get (&loaded);
        }
    }

  code = api->Init (0);
  if (code == 0)
    return api;

  *problem = gpu_cuda_api_explain (api, "cuInit", code);
  return NULL;
}

static int
match_runtime (struct dl_phdr_info *info, size_t size, void *data)
{
  const char *slash = strrchr (info->dlpi_name, '/');

  /* Python wheels rename their copy to libcudart-HASH.so. */
  if (slash == NULL || !g_str_has_prefix (slash, "/libcudart"))
    return 0;

  *(char **) data = g_strdup (info->dlpi_name);
  return 1;
}

char *
gpu_cuda_runtime_find_loaded (void)
{
  char *path = NULL;

  dl_iterate_phdr (match_runtime, &path);
  return path;
}

int
gpu_cuda_runtime_read_version (const char *path)
{
  static const char *const sonames[] = { "libcudart.so", "libcudart.so.13", "libcudart.so.12",
                                         "libcudart.so.11.0" };
  gpointer library = path != NULL ? dlopen (path, RTLD_LAZY) : NULL;
  int (*get_version) (int *version);
  int version = 0;

  for (guint i = 0; path == NULL && library == NULL && i < G_N_ELEMENTS (sonames); i++)
    library = dlopen (sonames[i], RTLD_LAZY);
  if (library == NULL)
    return 0;

  get_version = dlsym (library, "cudaRuntimeGetVersion");
  if (get_version == NULL || get_version (&version) != 0)
    version = 0;

  dlclose (library);
  return version;
}
