#pragma once

#include "record/gpu-problem-record-private.h"

/* A back end is one API. This is the half of it that the probe links, so it makes no object. Its
 * classes are those that its tables name. To add one:
 *
 * 1. Add a member to GpuApi in record/tables/gpu.enums.
 * 2. Make a folder here with a table whose first line is `class GpuThingDevice GpuDevice`, a
 *    GpuBackend, the subclass, and a meson.build.
 * 3. Add it to gpu-backend-list.c, its public header to gpudev.h, and its folder to meson.build.
 *
 * Scans, keys, snapshots, the bindings and the command then work with the new API. */
typedef struct _GpuBackend GpuBackend;

/* The most devices that one driver is believed to have. */
#define GPU_MAX_DEVICES 4096

/* One driver, which the probe reads in a process of its own. */
typedef struct
{
  const GpuBackend *backend;
  char *source;     /* what problems are blamed on: the file that names the driver, or a library */
  char *library;    /* what to load; NULL where the source is all that is known */
  const char *hint; /* from dup_hint() */
  GpuRecord *problem; /* why there is nothing to read */
} GpuDriver;

/* Takes each record that a driver yields: problems, and devices after any that they refer to. */
typedef void (*GpuRecordFunc) (GpuRecord *record, gpointer data);

struct _GpuBackend
{
  GpuApi api;
  const char *label;  /* its name, for people */
  const char *prefix; /* of its devices' keys and ids, with the colon */
  const GpuTable *device_table;
  guint number_row; /* holds the N of a device's key; with 0, devices are counted */
  guint node_row;   /* holds the minor number of its DRM render node; or 0 */
  guint job_row;    /* holds the id by which a job is told of a device; 0 if none can be picked */

  /* For an API with a job_row. */
  const char *job_variable;                         /* lists those ids */
  guint (*get_max_users) (const GpuRecord *device); /* how many processes may use it at once */

  /* For an API whose start is a part of a check: the kernel driver of its cards, and whether an
   * error of its driver's is the machine's, and can't be of the caller's environment. */
  const char *kernel_driver;
  gboolean (*blames_machine) (gint64 code);

  /* For an API whose devices belong to platforms. */
  const GpuTable *platform_table;
  const char *platform_prefix; /* of their ids */
  guint platform_row;          /* of a device */

  /* Optional. It runs in the caller, and tells the probe what only the caller can know. */
  char *(*dup_hint) (void);

  /* Adds the drivers in a fixed order, without loading any. */
  void (*find_drivers) (GPtrArray *drivers);

  /* Loads the driver and reads it. */
  void (*read_driver) (const GpuDriver *driver, GpuRecordFunc take, gpointer data);

  /* Optional. It runs in the caller, and puts the records of all drivers' devices in the order in
   * which the API lists them. */
  void (*sort_devices) (GPtrArray *devices);
};

/* In the order in which their devices are listed, with NULL at the end. */
extern const GpuBackend *const gpu_backends[];

/* The position in that list of the one API; for several or none, the length of the list. */
guint gpu_backend_get_position (GpuApi api);

/* The back end whose devices or platforms have the table, or NULL. */
const GpuBackend *gpu_backend_find_for_table (const GpuTable *table);

/* Whether starting the API opens the cards that have this kernel driver, which may be NULL. */
gboolean gpu_backend_opens (const GpuBackend *self, const char *kernel_driver);

/* Whether the device is a MIG instance; @otherwise where its API does not tell. */
gboolean gpu_backend_is_instance (const GpuRecord *device, gboolean otherwise);

/* Those of the APIs that have a back end. */
GpuApi gpu_backend_filter_apis (GpuApi apis);

/* Whether a record from the probe has the rows that the registry relies on. */
gboolean gpu_backend_accepts (const GpuRecord *record);

/* For find_drivers(). The first adds a library once. The second takes the problem, and stands
 * for a driver that can't be read. */
void gpu_backend_add_driver (GPtrArray *drivers, const char *source, const char *library);
void gpu_backend_add_problem (GPtrArray *drivers, GpuRecord *problem);

/* Ends a list of ICDs with their loader or, if it is empty, with the problem that @source registers
 * no @wanted. That text goes on with the remedy. */
void gpu_backend_add_loader (GPtrArray *drivers, GpuApi api, const char *loader, const char *source,
                             const char *wanted);

/* The problems with a loader that dlopen() has just refused, and with an ICD's call. */
GpuRecord *gpu_backend_explain_no_loader (GpuApi api, const char *loader, const char *remedy);
GpuRecord *gpu_backend_explain_failure (GpuApi api, const char *source, const char *step, int code);

/* The value of an environment variable, or NULL if it is unset or empty. */
const char *gpu_backend_get_setting (const char *variable);

/* Tells equal ids apart by their position. NULL items are left alone. */
void gpu_backend_make_ids_unique (GPtrArray *ids);

/* Whether a record has one of the versions or extensions in a row's needs. A version that is
 * missing counts as any. */
gboolean gpu_backend_meets_needs (const GpuRecord *record, guint version_row, guint extensions_row,
                                  const char *needs);
