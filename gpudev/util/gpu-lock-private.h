#pragma once

#include <glib.h>

/* The library's one lock. It is held for a few instructions at a time, and never over a callback,
 * a driver's call or an object's last unref. fork() waits for it, so a child finds it free. */
void gpu_lock (void);
void gpu_unlock (void);
