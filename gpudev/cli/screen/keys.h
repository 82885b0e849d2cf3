/* Turns a terminal's bytes into keys. */

#pragma once

#include <glib.h>

/* Any other key is its byte. */
enum
{
  CLI_KEY_NONE = 0,
  CLI_KEY_ESCAPE = '\033',
  CLI_KEY_UP = 0x100,
  CLI_KEY_DOWN,
  CLI_KEY_RIGHT,
  CLI_KEY_LEFT,
  CLI_KEY_HOME,
  CLI_KEY_END,
  CLI_KEY_PAGE_UP,
  CLI_KEY_PAGE_DOWN,
};

/* It starts zeroed. */
typedef struct
{
  char sequence[16]; /* from its escape on */
  guint length;
} CliKeys;

/* Returns the key that the byte completes. An escape that nothing has followed yet is a key. */
int cli_keys_feed (CliKeys *self, char byte, gboolean is_last);
