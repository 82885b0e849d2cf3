#pragma once

#include "gpu-tables-private.h"

/* A pipe joins two of gpudev's processes. It is a SOCK_SEQPACKET pair that carries frames, in the
 * machine's own byte order. A long frame goes in several packets. */

/* The descriptor on which the probe talks to the library, and a worker to the supervisor. */
#define GPU_PIPE_FD 3

/* The payload of the first frame. The two sides talk only if they have the same. */
#define GPU_PIPE_GREETING "gpudev-probe " GPU_VERSION " " GPU_TABLES_DIGEST

/* A read that takes longer means that the card, or its driver, is stuck. */
#define GPU_PIPE_READ_LIMIT (5 * G_TIME_SPAN_SECOND)

#define GPU_PIPE_MAX_PAYLOAD (16 << 20)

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

  /* From a monitor to the supervisor, and from there to a card's thread in a worker. */
  GPU_FRAME_TARGET, /* the record of what to read; it comes once, and first */
  GPU_FRAME_ASK,    /* the time at which to read, as a gint64; it replaces the one before */

  /* The other way. A reading has the tag of the question that it answers. */
  GPU_FRAME_READING,
  GPU_FRAME_STARTING, /* a driver starts, which may take long */
  GPU_FRAME_STARTED,
  GPU_FRAME_MOVED, /* the card now needs the library that the payload names, or none */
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
  gboolean blocking;
  GByteArray *in;
  gsize taken;
  GByteArray *out;
} GpuPipe;

#define GPU_PIPE_NONE ((GpuPipe){ .fd = -1 })

/* Makes both ends, above the standard descriptors. Returns FALSE, with errno set, on failure. */
gboolean gpu_pipe_make_pair (int ends[2]);

/* Takes the descriptor. */
GpuPipe gpu_pipe_open (int fd, gboolean blocking);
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

GpuPipeStatus gpu_pipe_receive (GpuPipe *self, GpuFrame *frame);

/* Hand one end of a new pipe to another process, over a socket that carries nothing else. The
 * first waits a second at most. The second blocks, and gives -1 if the descriptor did not fit into
 * this process. Both return FALSE if the other side has gone. */
gboolean gpu_pipe_hand_over (int socket, int fd);
gboolean gpu_pipe_take_over (int socket, int *fd);
