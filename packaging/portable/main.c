/* The portable command starts itself as its probe, and knows that by the greeting. */

#include <glib.h>
#include <sys/prctl.h>

#include "mains.h"

int
main (int argc, char **argv)
{
  /* Another version's greeting counts too, so that the probe can refuse it. */
  if (argc < 2 || !g_str_has_prefix (argv[1], "gpudev-probe "))
    return command_main (argc, argv);

  /* Lists of a card's processes leave out a probe by this name. */
  prctl (PR_SET_NAME, "gpudev-probe");
  return probe_main (argc, argv);
}
