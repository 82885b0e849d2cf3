#pragma once

#include <glib.h>

/* Each fake driver takes its answers from the key file LIBRARY.ini beside it.
 *
 * In any group, "fault.CALL" makes that call misbehave: it is a code to return, or one of abort,
 * segv, exit, hang, print, scribble, fork, babble:SEED and sleep:MS. "fault.load" does so at load.
 * With "log" in [driver], each call's name is appended to that file. */

#define FAKE_EXPORT __attribute__ ((visibility ("default")))

/* Reads the file again if it has changed. */
void fake_reload (void);

/* The value, which lasts for good, or NULL. */
const char *fake_get (const char *group, const char *key);
gint64 fake_get_int (const char *group, const char *key, gint64 fallback);

/* The name of a device's group, such as "device 0". */
const char *fake_device (int index);

/* The number of groups "PREFIX 0", "PREFIX 1" and so on. */
int fake_count (const char *prefix);

/* Logs the call and plays its fault. Returns the code that the call should. */
int fake_enter (const char *group, const char *call);

/* Decodes hexadecimal digits, skipping anything else. Returns the number of bytes. */
gsize fake_unhex (const char *text, guint8 *bytes, gsize room);

#define FAKE_ENTER(group)                        \
  G_STMT_START                                   \
  {                                              \
    int fault = fake_enter ((group), G_STRFUNC); \
    if (fault != 0)                              \
      return fault;                              \
  }                                              \
  G_STMT_END
