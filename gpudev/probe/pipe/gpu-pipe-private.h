#pragma once

#include <sys/types.h>

#include "gpu-tables-private.h"

/* A pipe joins two of gpudev's processes. It is a SOCK_SEQPACKET pair that carries frames, in the
 * machine's own byte order. A long frame goes in several packets. */

/* The descriptor on which the probe talks to the library, and a worker to the supervisor. */
#define GPU_PIPE_FD 3

/* Raise this with any change of the frames, of their payloads or of the probe's arguments. */
#define GPU_PIPE_FORMAT "2"

/* The payload of the first frame. The two sides talk only if they have the same. It leaves the
 * release out, so that programs go on monitoring through an upgrade that only mends faults. */
#define GPU_PIPE_GREETING "gpudev-probe " GPU_PIPE_FORMAT " " GPU_TABLES_DIGEST

/* A read that takes longer means that the card, or its driver, is stuck. */
#define GPU_PIPE_READ_LIMIT (5 * G_TIME_SPAN_SECOND)

#define GPU_PIPE_MAX_PAYLOAD (32 << 20)

typedef enum
{
  /* The probe's first packet has these two. */
  GPU_FRAME_HELLO = 1,
  GPU_FRAME_PID, /* the supervisor's, as a pid_t */

  /* In a scan, where the tag numbers the driver. */
  GPU_FRAME_RECORD,
  GPU_FRAME_LOG,  /* a line that the driver printed */
  GPU_FRAME_DONE, /* the driver has no more */
  GPU_FRAME_END,  /* no driver has */

  /* On a monitor's own pipe. The supervisor takes the first, and hands the pipe to the card's
   * station, or else turns it away. */
  GPU_FRAME_TARGET,   /* the record of what to read, in a packet of its own */
  GPU_FRAME_QUESTION, /* a GpuQuestion, which replaces the one before */
  GPU_FRAME_READING,  /* it has the tag of the question that it answers */
  GPU_FRAME_PROBLEM,  /* the record of why the monitor is turned away */

  /* From a station to the supervisor. */
  GPU_FRAME_LIMIT,  /* how long its work may take from now on, as a gint64 */
  GPU_FRAME_MOVED,  /* the card now needs the library that the payload names, or none */
  GPU_FRAME_FAILED, /* it got no thread or no descriptor; the tag is the errno */

  /* A keeper has its sockets; and it is to close them. */
  GPU_FRAME_KEPT,
  GPU_FRAME_RELEASE,

  /* From the supervisor to the library: a read is slow, and is being timed. */
  GPU_FRAME_BUSY,
} GpuFrameType;

typedef struct
{
  guint32 size;
  guint16 type;
  guint16 tag;
} GpuFrameHeader;

typedef struct
{
  GpuFrameType type;
  guint tag;
  const guint8 *payload; /* valid until the pipe's next frame */
  gsize size;
} GpuFrame;

typedef enum
{
  GPU_PIPE_FRAME,
  GPU_PIPE_WAITING,
  GPU_PIPE_CLOSED,
  GPU_PIPE_GARBLED,
} GpuPipeStatus;

typedef struct
{
  int fd;
  ino_t inode;
  gboolean blocking;
  GByteArray *in;
  gsize taken;
  GByteArray *out;
  gsize sent;
} GpuPipe;

#define GPU_PIPE_NONE ((GpuPipe) { .fd = -1 })

/* Makes both ends, above the standard descriptors. Returns FALSE, with errno set, on failure. */
gboolean gpu_pipe_make_pair (int ends[2]);

/* Takes the descriptor. */
GpuPipe gpu_pipe_open (int fd, gboolean blocking);

/* Leaves the descriptor alone if it is another file by now, as in a daemon that has closed all. */
void gpu_pipe_close (GpuPipe *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GpuPipe, gpu_pipe_close)

/* Queues a frame. */
void gpu_pipe_put (GpuPipe *self, GpuFrameType type, guint tag, gconstpointer payload, gsize size);
/* Sends what the socket has room for, or all if the pipe blocks. FALSE if the other side has gone.
 */
gboolean gpu_pipe_flush (GpuPipe *self);
/* Both of those. */
gboolean gpu_pipe_send (GpuPipe *self, GpuFrameType type, guint tag, gconstpointer payload,
                        gsize size);
gboolean gpu_pipe_has_unsent (const GpuPipe *self);

/* Whether the other side has yet to take some of what was sent. */
gboolean gpu_pipe_has_unread (const GpuPipe *self);

GpuPipeStatus gpu_pipe_receive (GpuPipe *self, GpuFrame *frame);

/* Hand a descriptor to another process, over a socket that carries nothing else. The
 * first waits a second at most. The second blocks, and gives -1 if the descriptor did not fit into
 * this process. Both return FALSE if the other side has gone. */
gboolean gpu_pipe_hand_over (int socket, int fd);
gboolean gpu_pipe_take_over (int socket, int *fd);
