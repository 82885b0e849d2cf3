/* An OpenCL loader with fewer functions than the oldest real one. It offers the platforms of the
 * one ICD in OCL_ICD_FILENAMES. */

#define CL_TARGET_OPENCL_VERSION 100
#include <CL/cl_ext.h>
#include <dlfcn.h>
#include <stdlib.h>

cl_int
clGetPlatformIDs (cl_uint num_entries, cl_platform_id *platforms, cl_uint *num_platforms)
{
  void *icd = dlopen (getenv ("OCL_ICD_FILENAMES"), RTLD_LAZY);
  void *(*get_address) (const char *name) = dlsym (icd, "clGetExtensionFunctionAddress");
  clIcdGetPlatformIDsKHR_fn list = get_address ("clIcdGetPlatformIDsKHR");

  return list (num_entries, platforms, num_platforms);
}
