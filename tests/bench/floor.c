/* The least that a program can do with a driver, with no gpudev and no GLib.
 *
 *   bench-floor cuinit       print a line as soon as cuInit returns
 *   bench-floor WORK         make the NVML calls of a command: get, once or facts
 *   bench-floor tick MS      make those of a basic reading at that interval, with a line each
 *   bench-floor relay MS     the same in a child process, whose lines the parent passes on
 *   bench-floor walk MS      read every descriptor of every process at that interval */

#include <dirent.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "bare-nvml.h"

static int
end_tick (long interval_ms)
{
  return write (STDOUT_FILENO, "\n", 1) == 1 && usleep (interval_ms * 1000) == 0;
}

static int
start_cuda (void)
{
  void *library = dlopen ("libcuda.so.1", RTLD_LAZY);

  if (library == NULL || ((int (*) (unsigned)) dlsym (library, "cuInit")) (0) != 0)
    return EXIT_FAILURE;
  puts ("ready");
  return fflush (stdout);
}

/* Returns in the child, whose output then goes through the parent. */
static void
become_child (void)
{
  int ends[2];
  char line;

  if (socketpair (AF_UNIX, SOCK_SEQPACKET, 0, ends) != 0)
    exit (EXIT_FAILURE);
  if (fork () == 0)
    {
      dup2 (ends[1], STDOUT_FILENO);
      close (ends[0]);
      return;
    }

  close (ends[1]);
  while (read (ends[0], &line, 1) == 1 && write (STDOUT_FILENO, &line, 1) == 1)
    continue;
  exit (EXIT_FAILURE);
}

static void
read_descriptors (const char *pid)
{
  const struct dirent *entry;
  char path[4096];
  DIR *folder;

  snprintf (path, sizeof path, "/proc/%s/fd", pid);
  if ((folder = opendir (path)) == NULL)
    return;

  while ((entry = readdir (folder)) != NULL)
    if (entry->d_name[0] != '.'
        && readlinkat (dirfd (folder), entry->d_name, path, sizeof path) < 0)
      break;
  closedir (folder);
}

static int
walk (long interval_ms)
{
  DIR *proc = opendir ("/proc");
  const struct dirent *entry;

  if (proc == NULL)
    return EXIT_FAILURE;
  do
    for (rewinddir (proc); (entry = readdir (proc)) != NULL;)
      if (strtol (entry->d_name, NULL, 10) > 0)
        read_descriptors (entry->d_name);
  while (end_tick (interval_ms));
  closedir (proc);
  return EXIT_SUCCESS;
}

int
main (int argc, char **argv)
{
  const char *mode = argc > 1 ? argv[1] : "";
  long interval_ms = argc > 2 ? strtol (argv[2], NULL, 10) : 0;

  if (strcmp (mode, "walk") == 0)
    return walk (interval_ms);
  if (strcmp (mode, "cuinit") == 0)
    return start_cuda ();
  if (strcmp (mode, "relay") != 0)
    return bare_nvml_run (mode, interval_ms);

  become_child ();
  return bare_nvml_run ("tick", interval_ms);
}
