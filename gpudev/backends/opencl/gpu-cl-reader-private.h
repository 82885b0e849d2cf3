#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>

#include "backends/gpu-backend-private.h"
#include "util/gpu-library-private.h"

/* The table of its own driver that every handle starts with. Calls go through this, because the
 * loader's entry points load all the other ICDs first, and one of those may crash. */
#define GPU_CL_DISPATCH(handle) (*(const cl_icd_dispatch *const *) (handle))

#define GPU_CL_LOADER "libOpenCL.so.1"

typedef cl_int (*GpuClListPlatforms) (cl_uint room, cl_platform_id *platforms, cl_uint *count);

/* Opens the loader for good, and returns its clGetPlatformIDs(); or NULL, with a problem. */
GpuClListPlatforms gpu_cl_open_loader (GpuRecord **problem);

/* One ICD's platforms and root devices, with the ids that every process gives them. */
typedef struct
{
  char *library;
  GPtrArray *platforms;
  GArray *codes; /* for each platform, what listing its devices returned */
  GPtrArray *devices;
  GPtrArray *owners; /* for each device, its platform */
  GPtrArray *ids;
} GpuClDriver;

/* Lists the ICD that the platform belongs to, and loads no other. */
GpuClDriver *gpu_cl_driver_new (cl_platform_id platform);
void gpu_cl_driver_free (GpuClDriver *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GpuClDriver, gpu_cl_driver_free)

/* NULL for a device that is not one of the ICD's root devices. */
const char *gpu_cl_find_device_id (const GpuClDriver *driver, cl_device_id device);

/* The real path of the platform's ICD. */
char *gpu_cl_find_library (cl_platform_id platform);

/* Loads every ICD that the loader knows. */
GPtrArray *gpu_cl_list_platforms (GpuClListPlatforms loader, cl_int *code);

/* Asks the driver for one row of a device's or a platform's record, whatever the row needs. */
void gpu_cl_query (const GpuClDriver *driver, gpointer handle, GpuRecord *record, guint row);

/* Reads a device's handle-valued attribute. NULL where there is none. */
gpointer gpu_cl_query_object (cl_device_id device, guint row);

/* Reads the few rows that a device's id is made from. */
GpuRecord *gpu_cl_read_identity (cl_device_id device);

/* A sub-device's id, and the rows that hold objects, are left to the caller. */
GpuRecord *gpu_cl_read_device (const GpuClDriver *driver, cl_device_id device);
GpuRecord *gpu_cl_read_platform (const GpuClDriver *driver, cl_platform_id platform);

/* Reads all that the loader finds; @source is the ICD that problems are blamed on. */
void gpu_cl_read_all (GpuClListPlatforms loader, const char *source, GpuRecordFunc take,
                      gpointer data);

void gpu_cl_find_icds (GPtrArray *drivers);
