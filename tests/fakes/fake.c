#include "fake.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char *path;
static GHashTable *groups;
static GSList *old_groups; /* other threads may still be reading them */
static struct stat loaded;
G_LOCK_DEFINE_STATIC (reload);

static GHashTable *
read_groups (void)
{
  GHashTable *all = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GKeyFile) file = g_key_file_new ();
  g_autofree char **names = NULL;

  g_assert_true (g_key_file_load_from_file (file, path, G_KEY_FILE_NONE, NULL));
  names = g_key_file_get_groups (file, NULL);
  for (char **name = names; *name != NULL; name++)
    {
      g_autofree char **keys = g_key_file_get_keys (file, *name, NULL, NULL);
      GHashTable *values = g_hash_table_new (g_str_hash, g_str_equal);

      for (char **key = keys; *key != NULL; key++)
        {
          g_autofree char *value = g_key_file_get_value (file, *name, *key, NULL);

          /* What follows a space in a key is for the reader. */
          (*key)[strcspn (*key, " ")] = '\0';
          g_hash_table_insert (values, *key, g_strcompress (value));
        }
      g_hash_table_insert (all, *name, values);
    }
  return all;
}

void
fake_reload (void)
{
  struct stat now;

  G_LOCK (reload);
  if (stat (path, &now) == 0
      && (now.st_ino != loaded.st_ino || now.st_mtim.tv_nsec != loaded.st_mtim.tv_nsec))
    {
      old_groups = g_slist_prepend (old_groups, groups);
      g_atomic_pointer_set (&groups, read_groups ());
      loaded = now;
    }
  G_UNLOCK (reload);
}

[[gnu::constructor]] static void
load (void)
{
  g_autofree char *library = NULL;
  Dl_info info;

  dladdr (&path, &info);
  library = realpath (info.dli_fname, NULL);
  path = g_strconcat (library, ".ini", NULL);
  fake_reload ();
  fake_enter ("driver", "load");
}

const char *
fake_get (const char *group, const char *key)
{
  GHashTable *values = g_hash_table_lookup (g_atomic_pointer_get (&groups), group);

  return values != NULL ? g_hash_table_lookup (values, key) : NULL;
}

gint64
fake_get_int (const char *group, const char *key, gint64 fallback)
{
  const char *value = fake_get (group, key);

  return value != NULL ? (gint64) g_ascii_strtoull (value, NULL, 0) : fallback;
}

const char *
fake_device (int index)
{
  char name[32];

  g_snprintf (name, sizeof name, "device %d", index);
  return g_intern_string (name);
}

int
fake_count (const char *prefix)
{
  for (int count = 0;; count++)
    {
      char name[32];

      g_snprintf (name, sizeof name, "%s %d", prefix, count);
      if (!g_hash_table_contains (g_atomic_pointer_get (&groups), name))
        return count;
    }
}

static void
log_call (const char *group, const char *call)
{
  const char *log = fake_get ("driver", "log");
  /* Never created here, since a probe that is ending may call after the test has removed it. */
  int fd = log != NULL ? open (log, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;

  if (fd >= 0)
    {
      dprintf (fd, "%s %s\n", call, group);
      close (fd);
    }
}

[[noreturn]] static void
hang (void)
{
  for (;;)
    pause ();
}

/* Writes something like a frame of gpudev's to one of the worker's sockets. */
static void
babble (guint32 seed)
{
  g_autoptr (GRand) dice = g_rand_new_with_seed (seed);
  guint32 size = 4 * g_rand_int_range (dice, 0, 5);
  guint32 words[6] = { size + (g_rand_int_range (dice, 0, 8) == 0),
                       g_rand_int_range (dice, 0, 16) | 1 << 16 };
  int skipped = g_rand_int_range (dice, 0, 2);
  struct stat status;

  for (guint i = 2; i < G_N_ELEMENTS (words); i++)
    words[i] = g_rand_boolean (dice) ? g_rand_int (dice) : 0;
  for (int fd = 4; fd < 16; fd++)
    if (fstat (fd, &status) == 0 && S_ISSOCK (status.st_mode) && skipped-- == 0)
      g_assert_cmpint (write (fd, words, 8 + size), !=, 0);
}

int
fake_enter (const char *group, const char *call)
{
  const char *fault;
  char key[96];

  log_call (group, call);
  g_stpcpy (g_stpcpy (key, "fault."), call);
  fault = fake_get (group, key);
  if (fault == NULL)
    return 0;

  if (g_str_equal (fault, "print") || g_str_equal (fault, "abort"))
    {
      printf ("noise on stdout\n");
      fprintf (stderr, "\033[31mnoise on stderr\n");
    }

  if (g_str_equal (fault, "abort"))
    abort ();
  else if (g_str_equal (fault, "segv") && signal (SIGSEGV, SIG_DFL) != SIG_ERR)
    raise (SIGSEGV);
  else if (g_str_equal (fault, "exit"))
    exit (0);
  else if (g_str_equal (fault, "hang") || (g_str_equal (fault, "fork") && fork () == 0))
    hang ();
  else if (g_str_equal (fault, "scribble"))
    dprintf (3, "a driver's own log line\n");
  else if (g_str_has_prefix (fault, "babble:"))
    babble (g_ascii_strtoull (fault + strlen ("babble:"), NULL, 10));
  else if (g_str_has_prefix (fault, "sleep:"))
    g_usleep (1000 * g_ascii_strtoull (fault + strlen ("sleep:"), NULL, 10));
  return (int) g_ascii_strtoll (fault, NULL, 10);
}

gsize
fake_unhex (const char *text, guint8 *bytes, gsize room)
{
  gsize digits = 0;

  for (; *text != '\0' && digits < 2 * room; text++)
    if (g_ascii_isxdigit (*text))
      {
        bytes[digits / 2] =
            (digits % 2 ? bytes[digits / 2] << 4 : 0) | g_ascii_xdigit_value (*text);
        digits++;
      }
  return digits / 2;
}
