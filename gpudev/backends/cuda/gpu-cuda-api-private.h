#pragma once

#include "backends/gpu-backend-private.h"
#include "util/gpu-library-private.h"

#define GPU_CUDA_LIBRARY "libcuda.so.1"

/* The part of the CUDA driver API that gpudev calls. A CUresult and a CUdevice are ints. */
typedef struct
{
  int (*Init) (unsigned int flags);
  int (*DriverGetVersion) (int *version);
  int (*DeviceGetCount) (int *count);
  int (*DeviceGet) (int *device, int ordinal);
  int (*DeviceGetName) (char *name, int length, int device);
  int (*DeviceGetAttribute) (int *value, int attribute, int device);

  /* Old drivers may lack these. */
  int (*DeviceTotalMem) (size_t *bytes, int device);
  int (*DeviceGetPCIBusId) (char *id, int length, int device);
  int (*DeviceCanAccessPeer) (int *can, int device, int peer);
  int (*DeviceGetUuid) (guint8 *uuid, int device);
  int (*DeviceGetBoardUuid) (guint8 *uuid, int device); /* differs for a MIG instance */
  int (*GetErrorName) (int code, const char **name);

  char *path;
} GpuCudaApi;

/* Loads and initialises the driver in this process, or gives the problem with that. */
const GpuCudaApi *gpu_cuda_api_get (GpuRecord **problem);

/* The problem that a call's result means. */
GpuRecord *gpu_cuda_api_explain (const GpuCudaApi *api, const char *call, int code);

/* The path of the libcudart that this process has loaded, or NULL. */
char *gpu_cuda_runtime_find_loaded (void);

/* The version of that libcudart or, for NULL, of one that the loader finds. 0 for none. */
int gpu_cuda_runtime_read_version (const char *path);
