/* Programs with different versions of gpudev meet here, so the names must not change. */

#include "gpu-claim-private.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "util/gpu-proc-private.h"
#include "util/gpu-text-private.h"

static int
open_socket (void)
{
  return socket (AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

/* Returns the address's length. */
static socklen_t
make_address (const char *name, struct sockaddr_un *address)
{
  *address = (struct sockaddr_un){ AF_UNIX };
  g_snprintf (address->sun_path + 1, sizeof address->sun_path - 1, "gpudev-hold/%s", name);
  return offsetof (struct sockaddr_un, sun_path) + 1 + strlen (address->sun_path + 1);
}

/* The kernel tells who made the socket listen, and so names the job, not its keeper. The number is
 * 0 for a process in another PID namespace, and the user is -1 if the kernel tells nothing. */
static gboolean
find_holder (const char *name, struct ucred *holder)
{
  struct sockaddr_un address;
  socklen_t length = make_address (name, &address);
  int fd = open_socket ();
  gboolean held;

  *holder = (struct ucred){ .uid = (uid_t) -1 };
  if (fd < 0)
    return FALSE;

  /* The queue of a keeper that was stopped fills up. */
  held = connect (fd, (struct sockaddr *) &address, length) == 0 || errno == EAGAIN;
  getsockopt (fd, SOL_SOCKET, SO_PEERCRED, holder, &(socklen_t){ sizeof *holder });
  close (fd);

  /* A keeper outlives its job by a moment. */
  return held && (holder->pid == 0 || kill (holder->pid, 0) == 0 || errno != ESRCH);
}

gboolean
gpu_claim_is_held (const char *name)
{
  return find_holder (name, &(struct ucred){ 0 });
}

char *
gpu_claim_describe_holder (const char *name)
{
  g_auto (GpuProcStat) stat = { NULL };
  g_autofree char *user = NULL;
  struct ucred holder;

  if (!find_holder (name, &holder))
    return NULL;
  if (holder.uid == (uid_t) -1)
    return g_strdup ("another job");

  user = gpu_proc_dup_user_name (holder.uid) ?: g_strdup_printf ("%u", holder.uid);
  if (holder.pid != 0)
    stat = gpu_proc_read_stat (holder.pid);
  return gpu_text_describe_process (holder.pid, stat.name, user);
}

char *
gpu_claim_make_token (void)
{
  /* Not GLib's shared generator, whose next numbers forked children have in common. */
  guint64 number;

  if (getrandom (&number, sizeof number, GRND_NONBLOCK) != sizeof number)
    number = (guint64) g_get_real_time () << 22 | getpid ();
  return g_strdup_printf ("%016" G_GINT64_MODIFIER "x", number);
}

/* The variable lists DEVICE/TOKEN, which are names themselves, from the innermost job outwards. */

char *
gpu_claim_make_name (const char *device_id, gboolean *own)
{
  g_auto (GStrv) names = g_strsplit (g_getenv (GPU_CLAIM_VARIABLE) ?: "", ",", -1);
  g_autofree char *prefix = g_strconcat (device_id, "/", NULL);

  *own = TRUE;
  for (GStrv name = names; *name != NULL; name++)
    if (g_str_has_prefix (*name, prefix) && gpu_claim_is_held (*name + strlen (prefix)))
      return g_strdup (*name);

  *own = FALSE;
  return g_strdup (device_id);
}

char *
gpu_claim_make_variable (const char *token, const GPtrArray *device_ids)
{
  const char *outer = g_getenv (GPU_CLAIM_VARIABLE) ?: "";
  GString *value = g_string_new (NULL);

  for (guint i = 0; i < device_ids->len; i++)
    g_string_append_printf (value, "%s%s/%s", i > 0 ? "," : "", (char *) device_ids->pdata[i],
                            token);
  if (*outer != '\0')
    g_string_append_printf (value, ",%s", outer);
  return g_string_free (value, FALSE);
}

static void
close_socket (gpointer fd)
{
  int code = errno;

  close (*(int *) fd);
  errno = code;
}

GArray *
gpu_claim_take_all (const GPtrArray *names, guint *failed)
{
  g_autoptr (GArray) sockets = g_array_new (FALSE, FALSE, sizeof (int));

  g_array_set_clear_func (sockets, close_socket);
  for (*failed = 0; *failed < names->len; ++*failed)
    {
      struct sockaddr_un address;
      socklen_t length = make_address (names->pdata[*failed], &address);
      int fd = open_socket ();

      if (fd < 0)
        return NULL;
      g_array_append_val (sockets, fd);
      if (bind (fd, (struct sockaddr *) &address, length) != 0)
        return NULL;
    }

  /* Only now do they look held, so a try that fails turns nobody away. */
  for (*failed = 0; *failed < sockets->len; ++*failed)
    if (listen (g_array_index (sockets, int, *failed), SOMAXCONN) != 0)
      return NULL;
  return g_steal_pointer (&sockets);
}
