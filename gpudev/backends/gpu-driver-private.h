#pragma once

#include <gpudev/gpudev.h>

#include "record/gpu-record-private.h"

/* What the readers of all drivers share, in the probe and in the library alike. */

#define GPU_VENDOR_NVIDIA 0x10de
#define GPU_VENDOR_NVIDIA_NAME "NVIDIA Corporation"

/* The most devices that one driver is believed to have. */
#define GPU_MAX_DEVICES 4096

typedef struct
{
  const char *name;
  gsize offset;
} GpuSymbol;

/* Takes each record that a driver yields: a platform before its devices, and problems. */
typedef void (*GpuRecordFunc) (GpuRecord *record, gpointer data);

GpuRecord *gpu_problem_record_new (GpuApi api, const char *source, GpuProblemCode code,
                                   const char *format, ...) G_GNUC_PRINTF (4, 5);

/* Opens one of NVIDIA's libraries for good. On failure, dlerror() has the reason. */
gpointer gpu_driver_open_nvidia (const char *soname);

/* Fills a table of function pointers. Where several symbols name one slot, the first that the
 * library has wins. */
void gpu_driver_resolve (gpointer library, const GpuSymbol *symbols, gsize n_symbols,
                         gpointer table);

/* The real path of the library that holds the address, or NULL. */
char *gpu_driver_find_file (gconstpointer address);

/* Tells equal ids apart by their position. NULL items are left alone. */
void gpu_driver_make_ids_unique (GPtrArray *ids);
