#pragma once

#include <sys/types.h>

#include "record/gpu-record-private.h"

/* A card's DRM and accel nodes. The kernel puts a node's minor number at the end of its name. */

/* Sets the rows of the nodes that belong to the device in the folder. */
void gpu_nodes_read (GpuRecord *record, const char *folder, const char *driver);

gboolean gpu_nodes_exist (const GpuRecord *record);
gboolean gpu_nodes_include_accel (const GpuRecord *record);

/* Whether the device number is that of one of the card's nodes. */
gboolean gpu_nodes_include (const GpuRecord *record, dev_t device);

/* Adds the folder of each device that owns a node; for one on PCI, under its address. */
void gpu_nodes_find_owners (GPtrArray *folders);

/* Adds the folder of each GPU on a system-on-chip that has no node of its own. */
void gpu_nodes_find_nodeless (GPtrArray *folders);
gboolean gpu_nodes_is_nodeless_driver (const char *driver);
gboolean gpu_nodes_is_jetson_driver (const char *driver);

/* Whether the device is a display controller whose nodes are those of a GPU beside it. */
gboolean gpu_nodes_are_lent_by (const char *driver);
