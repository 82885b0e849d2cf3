#pragma once

#include <glib.h>

/* English text in the user's language, for labels alone: what a program may read is never
 * translated. po/extract.py collects the literals that the first is given. */
const char *gpu_translate (const char *text);
const char *gpu_translate_in (const char *context, const char *text);

/* For a message, which programs read: g_strerror() is in the user's language. */
char *gpu_errno_to_english (int code);
