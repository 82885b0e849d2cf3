/* gpudev-probe APIS TIMEOUT_MS [LIBCUDART]: loads the drivers so that the library's caller need
 * not, and answers on descriptor 3. */

#include "probe.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

int
main (int argc, char **argv)
{
  g_autoptr (GArray) workers = NULL;
  guint64 apis, timeout_ms;
  struct rlimit limit;
  pid_t child;

  if (argc < 3 || !g_ascii_string_to_unsigned (argv[1], 10, 0, GPU_API_ALL, &apis, NULL)
      || !g_ascii_string_to_unsigned (argv[2], 10, 1, G_MAXINT, &timeout_ms, NULL)
      || fcntl (GPU_WIRE_FD, F_SETFL, O_NONBLOCK) != 0)
    {
      g_printerr (GPU_WIRE_GREETING "\nThe gpudev library starts this program. Run gpudev.\n");
      return 2;
    }

  closefrom (GPU_WIRE_FD + 1);

  /* The library reaps this first process at once, so the application's wait() meets no stranger. */
  child = fork ();
  if (child != 0)
    _exit (child < 0 ? EXIT_FAILURE : EXIT_SUCCESS);

  signal (SIGPIPE, SIG_IGN);
  setrlimit (RLIMIT_CORE, &(struct rlimit){ 0, 0 });
  if (getrlimit (RLIMIT_NOFILE, &limit) == 0)
    setrlimit (RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });

  workers = g_array_new (FALSE, TRUE, sizeof (Worker));
  probe_find_drivers (workers, apis, argv[3]);
  probe_supervise (workers, (int) timeout_ms);
  _exit (EXIT_SUCCESS);
}
