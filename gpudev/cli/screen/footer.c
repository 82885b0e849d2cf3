#include "footer.h"

#include <signal.h>

#include "util/gpu-text-private.h"

void
cli_footer_clear (CliFooter *self)
{
  g_clear_object (&self->asked_about);
  g_clear_pointer (&self->message, g_free);
}

/* Takes the message. */
static void
say (CliFooter *self, CliStyle style, char *message)
{
  cli_footer_clear (self);
  self->message = message;
  self->style = style;
}

static char *
describe (GpuProcess *process)
{
  g_autofree char *user = gpu_attributes_format (GPU_ATTRIBUTES (process), "user");

  return gpu_text_describe_process (gpu_process_get_pid (process), gpu_process_get_name (process),
                                    user);
}

void
cli_footer_ask_to_end (CliFooter *self, GpuProcess *process)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *name = process != NULL ? describe (process) : NULL;

  if (process == NULL)
    say (self, CLI_BOLD, g_strdup ("Choose a process with ↑ and ↓ first."));
  else if (!gpu_process_check_signal (process, &error))
    say (self, CLI_RED, gpu_text_escape (error->message));
  else
    {
      say (self, CLI_YELLOW, g_strdup_printf ("End %s? Unsaved work may be lost.", name));
      self->asked_about = g_object_ref (process);
    }
}

gboolean
cli_footer_take_key (CliFooter *self, int key)
{
  g_autoptr (GpuProcess) process = g_steal_pointer (&self->asked_about);
  g_autoptr (GError) error = NULL;
  g_autofree char *name = process != NULL ? describe (process) : NULL;

  cli_footer_clear (self);
  if (process == NULL || (key != 'y' && key != '9'))
    return process != NULL;

  if (gpu_process_send_signal (process, key == 'y' ? SIGTERM : SIGKILL, &error))
    say (self, CLI_BOLD,
         g_strdup_printf ("Sent %s to %s.", key == 'y' ? "SIGTERM" : "SIGKILL", name));
  else
    say (self, CLI_RED, gpu_text_escape (error->message));
  return TRUE;
}

int
cli_footer_measure (const CliFooter *self, int width)
{
  g_autoptr (GPtrArray) lines = cli_text_wrap (self->message ?: "", width);

  return (int) lines->len + 1;
}

/* Those that do not fit are left out. */
static void
draw_keys (const char *keys, CliCanvas *canvas, CliArea line)
{
  g_auto (GStrv) list = g_strsplit (keys, "\t", -1);
  int x = line.x;

  for (GStrv each = list; *each != NULL && x + cli_text_width (*each) <= line.width; each++)
    {
      g_autofree char *key = g_strndup (*each, strcspn (*each, " "));

      x += cli_canvas_put (canvas, x, line.y, line.width, CLI_CHOSEN, key);
      x += cli_canvas_put (canvas, x, line.y, line.width, CLI_PLAIN, *each + strlen (key));
      x += CLI_TABLE_GAP;
    }
}

void
cli_footer_draw (const CliFooter *self, const char *keys, CliCanvas *canvas, CliArea area)
{
  g_autoptr (GPtrArray) lines = cli_text_wrap (self->message ?: "", area.width);

  for (int i = 0; i < (int) lines->len; i++)
    cli_canvas_put (canvas, area.x, area.y + i, area.width, self->style, lines->pdata[i]);
  draw_keys (self->asked_about != NULL ? "y End it\t9 Kill it at once\tn Cancel" : keys, canvas,
             (CliArea){ area.x, area.y + (int) lines->len, area.width, 1 });
}
