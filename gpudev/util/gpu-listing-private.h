#pragma once

#include <gio/gio.h>

/* For list models that swap one array of items for another. */

/* Emits the change from the old items to the new, if they differ. A change that a signal handler
 * makes is emitted once that signal has reached every handler, so that all see them in order. */
void gpu_listing_announce (GListModel *model, GPtrArray *before, GPtrArray *after);

/* The items that the model has to show: @latest, unless this thread is still announcing others. */
const GPtrArray *gpu_listing_get_shown (GListModel *model, const GPtrArray *latest);
gpointer gpu_listing_get_item (GListModel *model, const GPtrArray *latest, guint position);

gboolean gpu_listing_equal (const GPtrArray *a, const GPtrArray *b);

/* A new array with a reference to each object, which it drops when it is freed. */
GPtrArray *gpu_listing_copy_objects (const GPtrArray *objects);
