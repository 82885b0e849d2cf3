#pragma once

#include <glib-object.h>

/* Whether a value of the first type can be made one of the second. Numbers, booleans, enumerations
 * and flags convert to each other, and any other type only to itself or its ancestors. */
gboolean gpu_can_convert (GType from, GType to);

/* Unlike g_value_transform(), this rounds, and never wraps. A number that the new type can't hold
 * becomes the nearest that it can, and FALSE is returned. */
gboolean gpu_convert (const GValue *from, GValue *to);
