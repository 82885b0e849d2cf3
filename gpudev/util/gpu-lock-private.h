#pragma once

#include <glib-object.h>

/* The library's one lock. It is held for a few instructions at a time, and never over a callback,
 * a driver's call or an object's last unref. fork() waits for it, so a child finds it free. */
void gpu_lock (void);
void gpu_unlock (void);

/* Returns the object in @slot, and makes it at first. This stands in for g_once_init_enter(), on
 * which a child that another thread forks meanwhile would wait for good. */
gpointer gpu_lock_ensure_object (gpointer *slot, gpointer (*make) (void));
