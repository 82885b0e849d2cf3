#pragma once

#include <glib-object.h>

/* The process's one object for each card, device and platform, by a text that identifies it.
 *
 * None is ever removed: hardware that comes back is the same object, and a pointer from here can be
 * given a reference after the lock is dropped, which toggle references need. So no function here
 * returns a reference. */

gpointer gpu_intern_lookup (const char *identity);

/* Takes @made. Returns it, or the object that another thread has added meanwhile. */
gpointer gpu_intern_add (const char *identity, gpointer made);

GPtrArray *gpu_intern_list (GType type);
