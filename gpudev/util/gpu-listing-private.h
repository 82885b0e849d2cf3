#pragma once

#include <gio/gio.h>

#include "gpu-hotplug-private.h"

/* What each list model starts with. Its type is defined with GPU_IMPLEMENT_LISTING, its class calls
 * gpu_listing_class_install(), and each instance calls gpu_listing_set_up(). */
typedef struct
{
  GObject parent_instance;
  GType item_type;
  GPtrArray *items;    /* under the lock; it is never changed, only swapped */
  GpuHotplug *hotplug; /* if that changes the items; whoever reads them has it catch up */
} GpuListing;

void gpu_listing_list_model_init (GListModelInterface *iface);

#define GPU_IMPLEMENT_LISTING G_IMPLEMENT_INTERFACE (G_TYPE_LIST_MODEL, gpu_listing_list_model_init)

/* Installs `item-type` and `n-items`, and sets get_property and finalize. A class that replaces
 * finalize chains up to the function below. */
void gpu_listing_class_install (GObjectClass *object_class);
void gpu_listing_finalize (GObject *object);

void gpu_listing_set_up (gpointer listing, GType item_type);

/* An empty list that is nothing more. */
GpuListing *gpu_listing_new (GType item_type);

/* The latest items, for any thread. Nobody may change the first's array; the second's is a copy. */
GPtrArray *gpu_listing_ref_items (gpointer listing);
GPtrArray *gpu_listing_dup_items (gpointer listing);

/* Takes a reference to the array, and announces it. */
void gpu_listing_set_items (gpointer listing, GPtrArray *items);

/* Emits the change from the old items to the new as one signal, if they differ. A change that a
 * handler makes is emitted once that signal has reached every handler, so all see them in order. */
void gpu_listing_announce (gpointer listing, GPtrArray *before, GPtrArray *after);

gboolean gpu_listing_equal (const GPtrArray *a, const GPtrArray *b);

/* A new array with a reference to each object, which it drops when it is freed. */
GPtrArray *gpu_listing_copy_objects (const GPtrArray *objects);
