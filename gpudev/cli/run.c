/* gpudev run. */

#include "cli.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

/* Any status may be the job's too, so these are ones that programs seldom have: EX_TEMPFAIL, and
 * those of env and timeout. */
enum
{
  TOO_FEW = 75,
  OWN_FAILURE = 125,
  CANNOT_START = 126,
  NOT_FOUND = 127,
};

static int
refuse_program (const char *program, int code)
{
  return cli_fail (code == ENOENT ? NOT_FOUND : CANNOT_START, "“%s” could not be started: %s",
                   program, g_strerror (code));
}

/* So that a slip shows now, and not after hours of waiting. Returns 0, or an errno. */
static int
check_program (const char *program)
{
  g_autofree char *path = g_find_program_in_path (program);

  if (path != NULL)
    return 0;
  if (strchr (program, '/') == NULL)
    return ENOENT;
  return access (program, F_OK) == 0 ? EACCES : errno;
}

static GpuHold *
take_hold (const CliOptions *options, const char *const *requirements, GError **error)
{
  GpuHoldFlags flags = options->share ? GPU_HOLD_FLAGS_SHARE : GPU_HOLD_FLAGS_NONE;
  guint n = options->count ?: 1;

  /* Someone who watches is told what is waited for. A log has only the job's own output. */
  if (options->wait && isatty (STDERR_FILENO))
    {
      GpuHold *hold = gpu_hold_new (options->registry, n, requirements, flags, error);

      if (!g_error_matches (*error, G_IO_ERROR, G_IO_ERROR_BUSY))
        return hold;

      cli_print_notes ((*error)->message);
      cli_print_notes ("Waiting…");
      g_clear_error (error);
    }

  return gpu_hold_new (options->registry, n, requirements,
                       options->wait ? flags | GPU_HOLD_FLAGS_WAIT : flags, error);
}

int
cli_run (const CliOptions *options, char **words)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GpuHold) hold = NULL;
  g_auto (GStrv) variables = NULL;
  g_auto (GStrv) environment = g_get_environ ();
  int code = check_program (options->job[0]);

  if (code != 0)
    return refuse_program (options->job[0], code);

  hold = take_hold (options, (const char *const *) words, &error);
  if (hold == NULL)
    return cli_explain_no_pick (options->registry, error, TOO_FEW, OWN_FAILURE);

  cli_print_notes (gpu_hold_get_caveats (hold));
  variables = gpu_hold_dup_environment (hold);
  for (GStrv variable = variables; *variable != NULL; variable++)
    {
      g_auto (GStrv) parts = g_strsplit (*variable, "=", 2);

      environment = g_environ_setenv (environment, parts[0], parts[1], TRUE);
    }

  signal (SIGPIPE, options->first_pipe_handler);
  execvpe (options->job[0], options->job, environment);
  return refuse_program (options->job[0], errno);
}
