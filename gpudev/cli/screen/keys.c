#include "keys.h"

#include "util/gpu-text-private.h"

static int
find_key (const char *sequence)
{
  static const struct
  {
    const char *sequences;
    int key;
  } keys[] = {
    { "[A OA", CLI_KEY_UP },    { "[B OB", CLI_KEY_DOWN },         { "[C OC", CLI_KEY_RIGHT },
    { "[D OD", CLI_KEY_LEFT },  { "[H OH [1~ [7~", CLI_KEY_HOME }, { "[F OF [4~ [8~", CLI_KEY_END },
    { "[5~", CLI_KEY_PAGE_UP }, { "[6~", CLI_KEY_PAGE_DOWN },
  };

  for (guint i = 0; i < G_N_ELEMENTS (keys); i++)
    if (gpu_text_has_word (keys[i].sequences, sequence))
      return keys[i].key;
  return CLI_KEY_NONE;
}

int
cli_keys_feed (CliKeys *self, char byte, gboolean is_last)
{
  gboolean ends = self->length == 1 ? byte != '[' && byte != 'O' : byte >= '@';

  if (byte == CLI_KEY_ESCAPE)
    {
      *self = (CliKeys){ { byte }, is_last ? 0 : 1 };
      return is_last ? CLI_KEY_ESCAPE : CLI_KEY_NONE;
    }
  if (self->length == 0)
    return (guchar) byte;

  if (self->length < sizeof self->sequence - 1)
    self->sequence[self->length++] = byte;
  if (!ends)
    return CLI_KEY_NONE;

  self->length = 0;
  return find_key (self->sequence + 1);
}
