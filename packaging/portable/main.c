/* The portable command starts itself as its probe, and knows that by the greeting. */

#include <glib.h>

#include "mains.h"

int
main (int argc, char **argv)
{
  /* Another version's greeting counts too, so that the probe can refuse it. */
  if (argc < 2 || !g_str_has_prefix (argv[1], "gpudev-probe "))
    return command_main (argc, argv);
  return probe_main (argc, argv);
}
