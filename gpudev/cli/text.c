/* Text, measured in a terminal's cells. */

#include "cli.h"

int
cli_character_width (const char *text)
{
  gunichar c = g_utf8_get_char (text);

  return c < 0x80 ? 1 : g_unichar_iszerowidth (c) ? 0 : 1 + g_unichar_iswide (c);
}

int
cli_text_width (const char *text)
{
  int width = 0;

  for (; *text != '\0'; text = g_utf8_next_char (text))
    width += cli_character_width (text);
  return width;
}

char *
cli_text_shorten (const char *text, int width)
{
  const char *end = text;

  if (cli_text_width (text) <= width)
    return g_strdup (text);

  for (; cli_character_width (end) < width; end = g_utf8_next_char (end))
    width -= cli_character_width (end);
  return g_strdup_printf ("%.*s…", (int) (end - text), text);
}

/* The last space that the width reaches, or else as much of one long word as fits. */
static const char *
find_break (const char *text, int width)
{
  const char *space = NULL;
  const char *end = text;

  for (; *end != '\0'; end = g_utf8_next_char (end))
    {
      if (*end == ' ')
        space = end;
      width -= cli_character_width (end);
      if (width < 0 && end > text)
        return space ?: end;
    }
  return end;
}

GPtrArray *
cli_text_wrap (const char *text, int width)
{
  GPtrArray *lines = g_ptr_array_new_with_free_func (g_free);

  while (*text != '\0')
    {
      const char *end = find_break (text, width);

      g_ptr_array_add (lines, g_strndup (text, end - text));
      text = end + strspn (end, " ");
    }
  return lines;
}
