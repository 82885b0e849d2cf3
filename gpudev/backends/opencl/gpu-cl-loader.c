/* Opens the ICD loader. It is asked for the platforms alone, which every version of it can give:
 * all other calls go through a handle's own table, whichever loader the handle came from. */

#include "gpu-cl-reader-private.h"

#include <dlfcn.h>

#define ENTRY_POINT "clGetPlatformIDs"

GpuClListPlatforms
gpu_cl_open_loader (GpuRecord **problem)
{
  /* A loader that the program links or preloads comes first, whatever its file is called. */
  GpuClListPlatforms list = dlsym (RTLD_DEFAULT, ENTRY_POINT);
  gpointer loader;

  if (list != NULL)
    return list;

  loader = dlopen (GPU_CL_LOADER, RTLD_LAZY);
  if (loader == NULL)
    {
      *problem = gpu_backend_explain_no_loader (
          GPU_API_OPENCL, GPU_CL_LOADER, "Install the OpenCL loader to list OpenCL devices.");
      return NULL;
    }

  list = dlsym (loader, ENTRY_POINT);
  if (list == NULL)
    {
      *problem = gpu_problem_record_new (GPU_API_OPENCL, GPU_CL_LOADER, GPU_PROBLEM_CODE_FAILED,
                                         "%s has no %s. Reinstall the OpenCL loader.",
                                         GPU_CL_LOADER, ENTRY_POINT);
      dlclose (loader);
    }
  return list;
}
