#pragma once

#include <sys/types.h>

#include "util/gpu-wait-private.h"

/* The supervisor's one place to wait. Each round, its parts say what they wait for, and then look
 * at what is ready. */
typedef struct _Loop Loop;

/* Takes the caller's pidfd. Its number is used only where that is -1. */
Loop *loop_new (pid_t caller, int caller_fd);

/* Call this in the process that will start the workers. */
void loop_adopt_children (Loop *self);

/* What the next call below waits for. */
GpuWait *loop_get_wait (Loop *self);

/* Also ends when a child does. Returns FALSE if the caller has gone, or has closed its pipe. */
gboolean loop_wait (Loop *self);

/* The same, whatever becomes of the pipe. */
gboolean loop_wait_while_caller_lives (Loop *self);

gboolean loop_is_ready (const Loop *self, int fd);
gboolean loop_child_has_ended (const Loop *self);

/* Waits for a child to end, and for nothing else. Returns FALSE once the time has come. */
gboolean loop_wait_for_child (Loop *self, gint64 until);

/* Has the kernel send a signal, to a process or with a minus sign to a group, whenever the
 * descriptor gets input or its other end is closed. */
void loop_signal_on_input (int fd, pid_t receiver, int signal);
