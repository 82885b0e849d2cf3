#pragma once

#include <glib.h>

/* English text in the user's language, for people alone: what a program may read is never
 * translated. po/extract.py collects the literals that these are given. */
[[gnu::format_arg (1)]] const char *gpu_translate (const char *text);
const char *gpu_translate_in (const char *context, const char *text);
[[gnu::format_arg (1), gnu::format_arg (2)]] const char *
gpu_translate_count (const char *one, const char *several, gulong count);

/* For a message, which programs read: g_strerror() is in the user's language. */
char *gpu_errno_to_english (int code);
