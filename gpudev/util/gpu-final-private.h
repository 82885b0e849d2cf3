#pragma once

#include <glib-object.h>

/* G_TYPE_FLAG_FINAL came with GLib 2.70, and an older GLib refuses a type that has it. The one that
 * runs is asked, since it may be newer than the one of the build. A final type passes this to
 * G_DEFINE_TYPE_EXTENDED. */
#define GPU_TYPE_FLAG_FINAL (glib_check_version (2, 70, 0) == NULL ? 1 << 6 : 0)
