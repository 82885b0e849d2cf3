#include "gpu-text-private.h"

#include <string.h>

/* GLib makes its C locale at the first number that it parses. A second thread that waits for that
 * is left with errno set, and GLib then refuses that thread's good number. */
[[gnu::constructor]] static void
parse_first_number (void)
{
  g_ascii_string_to_unsigned ("0", 10, 0, 0, NULL, NULL);
}

char *
gpu_text_from_bytes (const char *bytes, gsize length)
{
  if (length == 0)
    return g_strdup ("");
  return g_strstrip (g_utf8_make_valid (bytes, (gssize) strnlen (bytes, length)));
}

static gboolean
acts_on_terminal (gunichar c)
{
  /* DEL and C1; line separators and the marks that reorder text. */
  return (c >= 0x7f && c <= 0x9f) || (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

static char *
escape (const char *text, guchar lowest_plain)
{
  g_autofree char *valid = g_utf8_make_valid (text, -1);
  GString *escaped = g_string_sized_new (strlen (valid));
  const char *copied = valid;

  for (const char *at = valid; *at != '\0'; at = g_utf8_next_char (at))
    {
      guchar byte = *at;

      if (byte < lowest_plain || (byte >= 0x7f && acts_on_terminal (g_utf8_get_char (at))))
        {
          g_string_append_len (escaped, copied, at - copied);
          g_string_append_printf (escaped, "\\u%04x", g_utf8_get_char (at));
          copied = g_utf8_next_char (at);
        }
    }
  return g_string_free (g_string_append (escaped, copied), FALSE);
}

char *
gpu_text_escape (const char *text)
{
  return escape (text, ' ');
}

char *
gpu_text_escape_json (const char *json)
{
  return escape (json, 0);
}

gboolean
gpu_text_has_word (const char *list, const char *word)
{
  gsize length = strlen (word);

  if (list == NULL || length == 0)
    return FALSE;

  for (const char *at = strstr (list, word); at != NULL; at = strstr (at + 1, word))
    if ((at == list || at[-1] == ' ') && (at[length] == ' ' || at[length] == '\0'))
      return TRUE;
  return FALSE;
}

const char *
gpu_text_from_double (char buffer[G_ASCII_DTOSTR_BUF_SIZE], double number)
{
  g_ascii_formatd (buffer, G_ASCII_DTOSTR_BUF_SIZE, "%.15g", number);
  if (g_ascii_strtod (buffer, NULL) != number)
    g_ascii_dtostr (buffer, G_ASCII_DTOSTR_BUF_SIZE, number);
  return buffer;
}

/* Reads digits alone, with no sign, space or 0x, and moves past them. */
static gboolean
take_number (const char **text, guint base, guint32 *number)
{
  const char *start = *text;
  guint64 value = 0;

  for (; (guint) g_ascii_xdigit_value (**text) < base; (*text)++)
    {
      value = value * base + g_ascii_xdigit_value (**text);
      if (value > G_MAXUINT32)
        return FALSE;
    }
  *number = value;
  return *text != start;
}

gboolean
gpu_text_parse_version (const char *text, guint *major, guint *minor)
{
  return text != NULL && take_number (&text, 10, major) && *text++ == '.'
         && take_number (&text, 10, minor);
}

gboolean
gpu_text_version_at_least (const char *text, guint major, guint minor)
{
  guint has_major, has_minor;

  return gpu_text_parse_version (text, &has_major, &has_minor)
         && (has_major > major || (has_major == major && has_minor >= minor));
}

char *
gpu_text_from_version (guint32 version)
{
  return g_strdup_printf ("%u.%u.%u", version >> 22, (version >> 12) & 0x3ff, version & 0xfff);
}

char *
gpu_text_from_uuid (const guint8 bytes[16])
{
  static const guint8 zero[16];
  GString *text;

  if (memcmp (bytes, zero, sizeof zero) == 0)
    return NULL;

  text = g_string_sized_new (36);
  for (guint i = 0; i < 16; i++)
    g_string_append_printf (text, i >= 4 && i <= 10 && i % 2 == 0 ? "-%02x" : "%02x", bytes[i]);
  return g_string_free (text, FALSE);
}

char *
gpu_text_from_pci_address (guint32 domain, guint bus, guint device, guint function)
{
  if (bus > 0xff || device > 0x1f || function > 7)
    return NULL;
  return g_strdup_printf ("%04x:%02x:%02x.%x", domain, bus, device, function);
}

char *
gpu_text_normalize_pci_address (const char *text)
{
  guint32 domain = 0, bus, device, function;

  if (!take_number (&text, 16, &bus) || *text++ != ':' || !take_number (&text, 16, &device))
    return NULL;

  if (*text == ':')
    {
      text++;
      domain = bus;
      bus = device;
      if (!take_number (&text, 16, &device))
        return NULL;
    }

  if (*text++ != '.' || !take_number (&text, 16, &function) || *text != '\0')
    return NULL;
  return gpu_text_from_pci_address (domain, bus, device, function);
}

char *
gpu_text_describe_process (guint pid, const char *name, const char *user)
{
  g_autoptr (GString) text = g_string_new (pid != 0 ? "process" : "a process");

  if (pid != 0)
    g_string_append_printf (text, " %u", pid);
  if (name != NULL)
    g_string_append_printf (text, " (%s)", name);
  if (user != NULL)
    g_string_append_printf (text, " of user %s", user);
  return gpu_text_escape (text->str);
}
