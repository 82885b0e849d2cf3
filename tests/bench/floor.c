/* The least that a program can do with a driver, with no gpudev and no GLib.
 *
 *   bench-floor cuinit       print a line as soon as cuInit returns
 *   bench-floor memory       print the first card's free memory, from NVML
 *   bench-floor nvml MS      make the calls of a basic reading at that interval, with a line each
 * time bench-floor relay MS     the same in a child process, whose lines the parent passes on
 *   bench-floor walk MS      read every descriptor of every process at that interval */

#include <dirent.h>
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static void *library;

typedef int (*Call) (uintptr_t, uintptr_t, uintptr_t);

#define FIND(name) ((Call) dlsym (library, name))
#define CALL(call, a, b, c) (call) ((uintptr_t) (a), (uintptr_t) (b), (uintptr_t) (c))

static int
end_tick (long interval_ms)
{
  return write (STDOUT_FILENO, "\n", 1) == 1 && usleep (interval_ms * 1000) == 0;
}

/* With an interval of 0, it makes the first call alone, and once. */
static int
poll_nvml (long interval_ms)
{
  static unsigned answer[8];
  static unsigned memory[10] = { 0x2000028 }, temperature[3] = { 0x100000c };
  static unsigned fields[30] = { [0] = 82, [10] = 3, [20] = 4 };
  const struct
  {
    Call call;
    void *second, *third;
  } calls[] = {
    { FIND ("nvmlDeviceGetMemoryInfo_v2"), memory },
    { FIND ("nvmlDeviceGetUtilizationRates"), answer },
    { FIND ("nvmlDeviceGetEncoderUtilization"), answer, answer + 1 },
    { FIND ("nvmlDeviceGetDecoderUtilization"), answer, answer + 1 },
    { FIND ("nvmlDeviceGetTemperatureV"), temperature },
    { FIND ("nvmlDeviceGetPowerUsage"), answer },
    { FIND ("nvmlDeviceGetEnforcedPowerLimit"), answer },
    { FIND ("nvmlDeviceGetClockInfo"), (void *) 0, answer },
    { FIND ("nvmlDeviceGetClockInfo"), (void *) 2, answer },
    { FIND ("nvmlDeviceGetCurrentClocksEventReasons"), answer },
    { FIND ("nvmlDeviceGetFieldValues"), (void *) 3, fields },
    { FIND ("nvmlDeviceGetClockInfo"), (void *) 3, answer },
    { FIND ("nvmlDeviceGetPerformanceState"), answer },
  };
  void *device = NULL;

  if (CALL (FIND ("nvmlInit_v2"), 0, 0, 0) != 0
      || CALL (FIND ("nvmlDeviceGetHandleByIndex_v2"), 0, &device, 0) != 0)
    return EXIT_FAILURE;

  if (interval_ms == 0)
    {
      CALL (calls[0].call, device, memory, NULL);
      printf ("%llu\n", (unsigned long long) memory[7] << 32 | memory[6]);
      return EXIT_SUCCESS;
    }

  do
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
      CALL (calls[i].call, device, calls[i].second, calls[i].third);
  while (end_tick (interval_ms));
  return EXIT_SUCCESS;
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
  if (strcmp (mode, "relay") == 0)
    become_child ();

  library = dlopen (strcmp (mode, "cuinit") == 0 ? "libcuda.so.1" : "libnvidia-ml.so.1", RTLD_LAZY);
  if (library == NULL)
    return EXIT_FAILURE;
  if (strcmp (mode, "cuinit") != 0)
    return poll_nvml (interval_ms);

  if (CALL (FIND ("cuInit"), 0, 0, 0) != 0)
    return EXIT_FAILURE;
  puts ("ready");
  return fflush (stdout);
}
