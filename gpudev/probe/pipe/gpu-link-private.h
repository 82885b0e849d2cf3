#pragma once

#include "gpu-tables-private.h"

/* A link joins two of gpudev's processes. It is a SOCK_SEQPACKET pair that carries frames, in the
 * machine's own byte order. A long frame goes in several packets. */

/* The descriptor on which the probe talks to the library, and a worker to the supervisor. */
#define GPU_LINK_FD 3

/* The payload of the first frame. The two sides talk only if they have the same. */
#define GPU_LINK_GREETING "gpudev-probe " GPU_VERSION " " GPU_TABLES_DIGEST

/* A read that takes longer means that the card, or its driver, is stuck. */
#define GPU_LINK_READ_LIMIT (5 * G_TIME_SPAN_SECOND)

#define GPU_LINK_MAX_PAYLOAD (16 << 20)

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
  GPU_FRAME_SUBJECT, /* the record of what to read; it comes once, and first */
  GPU_FRAME_ASK,     /* the time at which to read, as a gint64; it replaces the one before */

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
  const guint8 *payload; /* valid until the link's next frame */
  gsize size;
} GpuFrame;

typedef enum
{
  GPU_LINK_FRAME,
  GPU_LINK_WAITING,
  GPU_LINK_CLOSED,
  GPU_LINK_GARBLED,
} GpuLinkStatus;

typedef struct
{
  int fd;
  gboolean blocking;
  GByteArray *in;
  gsize taken;
  GByteArray *out;
} GpuLink;

#define GPU_LINK_NONE ((GpuLink){ .fd = -1 })

/* Makes both ends, above the standard descriptors. Returns FALSE, with errno set, on failure. */
gboolean gpu_link_make_pair (int ends[2]);

/* Takes the descriptor. */
GpuLink gpu_link_open (int fd, gboolean blocking);
void gpu_link_close (GpuLink *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GpuLink, gpu_link_close)

/* Queues a frame. */
void gpu_link_put (GpuLink *self, GpuFrameType type, guint tag, gconstpointer payload, gsize size);
/* Sends what the socket has room for, or all if the link blocks. FALSE if the other side has gone.
 */
gboolean gpu_link_flush (GpuLink *self);
/* Both of those. */
gboolean gpu_link_send (GpuLink *self, GpuFrameType type, guint tag, gconstpointer payload,
                        gsize size);
gboolean gpu_link_has_unsent (const GpuLink *self);

GpuLinkStatus gpu_link_receive (GpuLink *self, GpuFrame *frame);

/* Hand one end of a new link to another process, over a socket that carries nothing else. The
 * first waits a second at most. The second blocks, and gives -1 if the descriptor did not fit into
 * this process. Both return FALSE if the other side has gone. */
gboolean gpu_link_hand_over (int socket, int fd);
gboolean gpu_link_take_over (int socket, int *fd);
