/* Fills /proc, until its standard input ends: bench-crowd PROCESSES
 *
 * Each process has 40 descriptors. One in fifty runs between any two ticks, and the others sleep.
 */

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define DESCRIPTORS 40

int
main (int argc, char **argv)
{
  long count = argc > 1 ? strtol (argv[1], NULL, 10) : 0;

  for (int fd = STDERR_FILENO + 1; fd < DESCRIPTORS; fd++)
    if (open (fd % 2 == 0 ? "/dev/null" : "/proc/self/exe", O_RDONLY) < 0)
      return EXIT_FAILURE;

  for (long i = 0; i < count; i++)
    if (fork () == 0)
      {
        while (poll (&(struct pollfd){ STDIN_FILENO, POLLIN, 0 }, 1, i % 50 == 0 ? 200 : -1) == 0)
          continue;
        return EXIT_SUCCESS;
      }

  puts ("ready");
  fflush (stdout);
  while (wait (NULL) > 0)
    continue;
  return EXIT_SUCCESS;
}
