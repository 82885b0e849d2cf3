#include "cli.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "util/gpu-text-private.h"

void
cli_print (const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  vprintf (format, arguments);
  va_end (arguments);
}

gboolean
cli_on_terminal (void)
{
  return isatty (STDOUT_FILENO) && g_strcmp0 (g_getenv ("TERM"), "dumb") != 0;
}

void
cli_print_styled (CliStyle style, const char *format, ...)
{
  static const int codes[] = { 1, 2, 31, 32, 33 };
  static int colour = -1;
  va_list arguments;

  if (colour < 0)
    colour = cli_on_terminal () && *(g_getenv ("NO_COLOR") ?: "") == '\0';

  if (colour)
    printf ("\033[%dm", codes[style]);
  va_start (arguments, format);
  vprintf (format, arguments);
  va_end (arguments);
  if (colour)
    fputs ("\033[0m", stdout);
}

int
cli_fail (int status, const char *format, ...)
{
  g_autofree char *message = NULL;
  g_autofree char *escaped = NULL;
  va_list arguments;

  va_start (arguments, format);
  message = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  /* An argument or a file's name may be quoted in it. */
  escaped = gpu_text_escape (message);
  fprintf (stderr, "gpudev: %s\n%s", escaped, status == CLI_USAGE ? "Try “gpudev --help”.\n" : "");
  return status;
}

int
cli_nearest_fail (GpuNearest *nearest, int status, const char *what)
{
  g_autofree char *message = gpu_nearest_finish (nearest, what);

  return cli_fail (status, "%s", message);
}

void
cli_print_json_list (const char *members, const char *key, const GPtrArray *objects)
{
  printf ("{%s\"%s\":[", members, key);
  for (guint i = 0; i < objects->len; i++)
    {
      g_autofree char *json = gpu_attributes_to_json (objects->pdata[i]);

      printf ("%s%s", i > 0 ? "," : "", json);
    }
  puts ("]}");
}

char *
cli_format (gpointer object, const char *name)
{
  return gpu_attributes_format (object, name) ?: g_strdup ("-");
}

void
cli_json_drop_commands (char *json)
{
  /* Inside a string, these quotes would be escaped. */
  static const char member[] = ",\"command\":\"";

  for (char *start = strstr (json, member); start != NULL; start = strstr (start, member))
    {
      const char *end = start + strlen (member);

      while (*end != '"')
        end += *end == '\\' ? 2 : 1;
      memmove (start, end + 1, strlen (end));
    }
}
