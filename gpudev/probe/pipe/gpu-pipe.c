#include "gpu-pipe-private.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/sockios.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

constexpr int MAX_PACKET = 16384;
#define HAND_OVER_LIMIT G_TIME_SPAN_SECOND

typedef union
{
  struct cmsghdr header;
  char bytes[CMSG_SPACE (sizeof (int))];
} Control;

/* With stdin or stdout closed, a socket takes their numbers, and the program's prints go into it.
 */
static int
lift (int fd)
{
  int lifted;

  if (fd > GPU_PIPE_FD)
    return fd;

  lifted = fcntl (fd, F_DUPFD_CLOEXEC, GPU_PIPE_FD + 1);
  close (fd);
  return lifted;
}

gboolean
gpu_pipe_make_pair (int ends[2])
{
  if (socketpair (AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
    return FALSE;

  ends[0] = lift (ends[0]);
  ends[1] = lift (ends[1]);
  if (ends[0] >= 0 && ends[1] >= 0)
    return TRUE;

  if (MAX (ends[0], ends[1]) >= 0)
    close (MAX (ends[0], ends[1]));
  errno = EMFILE;
  return FALSE;
}

static ino_t
find_inode (int fd)
{
  struct stat status;

  return fstat (fd, &status) == 0 && S_ISSOCK (status.st_mode) ? status.st_ino : 0;
}

GpuPipe
gpu_pipe_open (int fd, gboolean blocking)
{
  return (GpuPipe){ fd, find_inode (fd), blocking, g_byte_array_new (), 0, g_byte_array_new (), 0 };
}

void
gpu_pipe_close (GpuPipe *self)
{
  if (self->fd >= 0 && find_inode (self->fd) == self->inode)
    close (self->fd);
  g_clear_pointer (&self->in, g_byte_array_unref);
  g_clear_pointer (&self->out, g_byte_array_unref);
  *self = GPU_PIPE_NONE;
}

void
gpu_pipe_put (GpuPipe *self, GpuFrameType type, guint tag, gconstpointer payload, gsize size)
{
  GpuFrameHeader header = { size, type, tag };

  g_byte_array_append (self->out, (const guint8 *) &header, sizeof header);
  if (size > 0)
    g_byte_array_append (self->out, payload, size);
}

gboolean
gpu_pipe_flush (GpuPipe *self)
{
  /* Not through GSocket, which ignores SIGPIPE for the whole process. */
  int flags = MSG_NOSIGNAL | (self->blocking ? 0 : MSG_DONTWAIT);
  gssize size = 0;

  while (size >= 0 && self->sent < self->out->len)
    {
      size = TEMP_FAILURE_RETRY (send (self->fd, self->out->data + self->sent,
                                       MIN (self->out->len - self->sent, MAX_PACKET), flags));
      self->sent += MAX (size, 0);
    }

  if (self->sent == self->out->len)
    g_byte_array_set_size (self->out, self->sent = 0);
  return size >= 0 || errno == EAGAIN;
}

gboolean
gpu_pipe_send (GpuPipe *self, GpuFrameType type, guint tag, gconstpointer payload, gsize size)
{
  gpu_pipe_put (self, type, tag, payload, size);
  return gpu_pipe_flush (self);
}

gboolean
gpu_pipe_has_unsent (const GpuPipe *self)
{
  return self->out != NULL && self->out->len > 0;
}

gboolean
gpu_pipe_has_unread (const GpuPipe *self)
{
  int bytes = 0;

  return ioctl (self->fd, SIOCOUTQ, &bytes) == 0 && bytes > 0;
}

static GpuPipeStatus
take_frame (GpuPipe *self, GpuFrame *frame)
{
  gsize left = self->in->len - self->taken;
  GpuFrameHeader header;

  if (left < sizeof header)
    return GPU_PIPE_WAITING;

  memcpy (&header, self->in->data + self->taken, sizeof header);
  if (header.size > GPU_PIPE_MAX_PAYLOAD || header.type < GPU_FRAME_HELLO
      || header.type > GPU_FRAME_BUSY)
    return GPU_PIPE_GARBLED;
  if (left - sizeof header < header.size)
    return GPU_PIPE_WAITING;

  *frame = (GpuFrame){ header.type, header.tag, self->in->data + self->taken + sizeof header,
                       header.size };
  self->taken += sizeof header + header.size;
  return GPU_PIPE_FRAME;
}

GpuPipeStatus
gpu_pipe_receive (GpuPipe *self, GpuFrame *frame)
{
  GpuPipeStatus status;

  while ((status = take_frame (self, frame)) == GPU_PIPE_WAITING)
    {
      guint8 packet[MAX_PACKET];
      gssize size = TEMP_FAILURE_RETRY (
          recv (self->fd, packet, sizeof packet, self->blocking ? 0 : MSG_DONTWAIT));

      /* The other side left something unread. What it had sent still follows. */
      if (size < 0 && errno == ECONNRESET)
        continue;
      if (size <= 0)
        return size < 0 && errno == EAGAIN ? GPU_PIPE_WAITING : GPU_PIPE_CLOSED;

      if (self->taken > 0)
        g_byte_array_remove_range (self->in, 0, self->taken);
      self->taken = 0;
      g_byte_array_append (self->in, packet, size);
    }
  return status;
}

static struct msghdr
new_message (struct iovec *data, Control *control)
{
  return (struct msghdr){
    .msg_iov = data, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof *control
  };
}

gboolean
gpu_pipe_hand_over (int socket, int fd)
{
  gint64 deadline = g_get_monotonic_time () + HAND_OVER_LIMIT;
  struct iovec data = { "", 1 };
  Control control = { .bytes = {} };
  struct msghdr message = new_message (&data, &control);

  control.header.cmsg_len = CMSG_LEN (sizeof fd);
  control.header.cmsg_level = SOL_SOCKET;
  control.header.cmsg_type = SCM_RIGHTS;
  memcpy (CMSG_DATA (&control.header), &fd, sizeof fd);

  while (sendmsg (socket, &message, MSG_NOSIGNAL | MSG_DONTWAIT) < 0)
    {
      if (errno != EAGAIN || g_get_monotonic_time () > deadline)
        return FALSE;
      poll (&(struct pollfd){ socket, POLLOUT, 0 }, 1, 100);
    }
  return TRUE;
}

gboolean
gpu_pipe_take_over (int socket, int *fd)
{
  char byte;
  struct iovec data = { &byte, 1 };
  Control control = { .bytes = {} };
  struct msghdr message = new_message (&data, &control);

  *fd = -1;
  if (TEMP_FAILURE_RETRY (recvmsg (socket, &message, MSG_CMSG_CLOEXEC)) <= 0)
    return FALSE;

  if (control.header.cmsg_type == SCM_RIGHTS && control.header.cmsg_len == CMSG_LEN (sizeof *fd))
    memcpy (fd, CMSG_DATA (&control.header), sizeof *fd);
  return TRUE;
}
