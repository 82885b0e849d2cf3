#include <gpudev/util/gpu-file.h>

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "gpu-text-private.h"

/* As many as the kernel follows. */
constexpr int MAX_LINKS = 40;

#define ACL_ATTRIBUTE "system.posix_acl_access"

static gboolean
fail (const char *filename, GFileError code, const char *cause, GError **error)
{
  g_autofree char *escaped = gpu_text_escape (filename);

  g_set_error (error, G_FILE_ERROR, code, "%s: %s", escaped, cause);
  return FALSE;
}

static gboolean
fail_with_errno (const char *filename, GError **error)
{
  return fail (filename, g_file_error_from_errno (errno), g_strerror (errno), error);
}

/* The descriptor of this process that the path stands for, as /dev/stdout does; or -1. */
static int
find_own_descriptor (const char *path)
{
  g_autofree char *folder = g_path_get_dirname (path);
  g_autofree char *name = g_path_get_basename (path);
  g_autofree char *real = realpath (folder, NULL);
  g_autofree char *own = realpath ("/proc/self/fd", NULL);
  guint64 fd;

  if (real == NULL || g_strcmp0 (real, own) != 0
      || !g_ascii_string_to_unsigned (name, 10, 0, G_MAXINT, &fd, NULL))
    return -1;
  return (int) fd;
}

/* Follows links to a path that is none, or is a descriptor's. It need not exist. */
static char *
follow_links (const char *filename)
{
  g_autofree char *path = g_strdup (filename);

  for (guint i = 0; i < MAX_LINKS; i++)
    {
      g_autofree char *target = g_file_read_link (path, NULL);
      g_autofree char *folder = g_path_get_dirname (path);

      if (target == NULL || find_own_descriptor (path) >= 0)
        return g_steal_pointer (&path);

      g_free (path);
      path = g_path_is_absolute (target) ? g_steal_pointer (&target)
                                         : g_build_filename (folder, target, NULL);
    }

  errno = ELOOP;
  return NULL;
}

static gboolean
write_all (int fd, const char *text)
{
  for (gsize left = strlen (text); left > 0;)
    {
      gssize size = TEMP_FAILURE_RETRY (write (fd, text, left));

      if (size < 0)
        return FALSE;
      text += size;
      left -= size;
    }
  return TRUE;
}

static gboolean
copy_access (const char *path, const struct stat *old, int fd)
{
  g_autofree char *acl = g_malloc (XATTR_SIZE_MAX);
  gssize acl_size = getxattr (path, ACL_ATTRIBUTE, acl, XATTR_SIZE_MAX);
  struct stat made;

  if (fstat (fd, &made) != 0)
    return FALSE;
  if ((made.st_uid != old->st_uid || made.st_gid != old->st_gid)
      && fchown (fd, old->st_uid, old->st_gid) != 0)
    return FALSE;

  /* The folder may have given the new file a list that the old one does not have. */
  if (acl_size < 0)
    fremovexattr (fd, ACL_ATTRIBUTE);
  else if (fsetxattr (fd, ACL_ATTRIBUTE, acl, acl_size, 0) != 0)
    return FALSE;
  return fchmod (fd, old->st_mode & ALLPERMS) == 0;
}

/* @old is NULL if there is no file yet. */
static gboolean
replace (const char *filename, const char *path, const struct stat *old, const char *text,
         GError **error)
{
  g_autofree char *folder = g_path_get_dirname (path);
  g_autofree char *draft = g_build_filename (folder, ".gpudev-XXXXXX", NULL);
  int fd = g_mkstemp_full (draft, O_WRONLY | O_CLOEXEC, old != NULL ? 0600 : 0666);
  gboolean saved = FALSE;

  if (fd < 0)
    return fail_with_errno (filename, error);

  if (old != NULL && !copy_access (path, old, fd))
    fail (
        filename, G_FILE_ERROR_PERM,
        "a new file could not be given its owner and permissions; save as its owner, or remove it",
        error);
  else if (!write_all (fd, text) || fsync (fd) != 0 || rename (draft, path) != 0)
    fail_with_errno (filename, error);
  else
    saved = TRUE;

  close (fd);
  if (!saved)
    unlink (draft);
  return saved;
}

/**
 * gpu_save_text:
 * @filename: (type filename): the file to make or replace
 * @text: its new contents
 * @error: return location for an error
 *
 * Saves a file as gpudev saves snapshots and metrics: it holds either its old contents or all of
 * the new, and keeps its owner and permissions. Where it could not keep those, this fails.
 *
 * A symbolic link is followed, even to a file that is not there yet. A name for one of this
 * process's descriptors, such as `/dev/stdout`, has the text written to that descriptor. Anything
 * else that is not a regular file is refused.
 *
 * Returns: whether it was saved
 *
 * Since: 0.2
 */
gboolean
gpu_save_text (const char *filename, const char *text, GError **error)
{
  g_autofree char *path = NULL;
  struct stat old;
  int fd;

  g_return_val_if_fail (filename != NULL && text != NULL, FALSE);

  path = follow_links (filename);
  if (path == NULL)
    return fail_with_errno (filename, error);

  fd = find_own_descriptor (path);
  if (fd >= 0)
    return write_all (fd, text) || fail_with_errno (filename, error);

  if (stat (path, &old) != 0)
    return errno == ENOENT ? replace (filename, path, NULL, text, error)
                           : fail_with_errno (filename, error);
  if (!S_ISREG (old.st_mode))
    return fail (filename, G_FILE_ERROR_INVAL, "not a regular file", error);
  return replace (filename, path, &old, text, error);
}
