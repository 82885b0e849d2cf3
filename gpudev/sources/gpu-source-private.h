#pragma once

#include <sys/types.h>

#include "gpu-reading-private.h"
#include "sources/pci/gpu-found-card-private.h"

/* Under WSL, the kernel's driver for each of the host's GPUs, of which it tells nothing. */
#define GPU_WSL_DRIVER "dxgkrnl"

/* A source is one place that knows something of cards. Several may serve one card. It fills in
 * records, and makes no object. read_facts() is optional, and only a source with a
 * library has serves() and the functions for the sleep policy.
 *
 * To add one, give it a folder in sources/, add it to gpu-source.c, and add its files to
 * sources/meson.build. */
typedef struct
{
  /* The driver's library that it loads, which gets a worker of its own and is the only source of
   * its cards' readings; NULL where it reads only the kernel's files. */
  const char *library;

  /* A source with a library says which cards it knows; the others serve each card in sysfs. For
   * one device, the card has that device's UUID, and may have no folder. */
  gboolean (*serves) (const GpuFoundCard *card);

  /* This runs in the caller, so it reads only files, at once, and wakes no card. It leaves a name
   * that is there already. */
  void (*read_facts) (GpuFoundCard *card);

  /* The rest run in the probe, on a card that is awake, and may hang or crash. */

  /* For the sleep policy: whether the driver keeps the card from sleeping, and the device number of
   * the node through which it is used, where that is no DRM node. */
  gboolean (*forbids_sleep) (const GpuFoundCard *card);
  dev_t (*find_node) (const GpuFoundCard *card);

  /* Returns what the next three are given. Where that fails, it fails the reading and returns NULL.
   * The card outlives the result. */
  gpointer (*open) (const GpuFoundCard *card, GpuReading *reading);
  /* A reading is `unsupported` until a source finds something and makes it `active`. That,
   * and whether it fails, must not depend on what is wanted. */
  void (*read) (gpointer state, GpuReading *reading);
  void (*close) (gpointer state);

  /* Optional. It adds what the kernel has logged of the card, whether or not that can be opened. */
  void (*read_log) (const GpuFoundCard *card, GpuReading *reading);

  /* Fills the driver's rows of a card's record. Optional. */
  void (*read_driver_facts) (gpointer state, GpuRecord *facts);
  /* Adds the GPUs that the card stands for, such as MIG instances. Optional. */
  void (*read_parts) (gpointer state, GpuReading *reading);
  /* Whether the card may have instances among those. Optional. */
  gboolean (*is_divided) (gpointer state);
} GpuSource;

/* The source that reads the card through a vendor's library, and so alone; or NULL. */
const GpuSource *gpu_sources_find_vendors (const GpuFoundCard *card);
const char *gpu_sources_get_library (const GpuFoundCard *card);

/* Asks each source that serves the card. */
void gpu_sources_read_facts (GpuFoundCard *card);

void gpu_sources_read_log (const GpuFoundCard *card, GpuReading *reading);

/* After a file of sysfs gave no value for the row: notes it there if the driver failed the read. */
void gpu_source_note_read_error (GpuRecord *record, guint row);

/* The open sources of one card. */
typedef struct _GpuSourceSet GpuSourceSet;

GpuSourceSet *gpu_source_set_open (const GpuFoundCard *card, GpuReading *reading);
void gpu_source_set_read (GpuSourceSet *self, GpuReading *reading);
void gpu_source_set_read_facts (GpuSourceSet *self, GpuRecord *facts);
void gpu_source_set_read_parts (GpuSourceSet *self, GpuReading *reading);
gboolean gpu_source_set_is_divided (GpuSourceSet *self);
void gpu_source_set_close (GpuSourceSet *self);
