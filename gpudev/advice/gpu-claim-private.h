#pragma once

#include <glib.h>

/* A claim is the lock on one device of a hold: a name in the abstract namespace of Unix sockets.
 * That is open to every user, and a name goes with its socket. */

#define GPU_CLAIM_VARIABLE "GPUDEV_HELD"

/* The name by which this process would claim the device. Inside a job that holds the device, which
 * sets @own, that is a name of the job's, so that jobs within it keep clear of each other. */
char *gpu_claim_make_name (const char *device_id, gboolean *own);

/* Looking takes nothing. The second tells who has the name, for people, or gives NULL. */
gboolean gpu_claim_is_held (const char *name);
char *gpu_claim_describe_holder (const char *name);

/* A new name for a hold itself. While that is taken, the hold's GPU_CLAIM_VARIABLE counts. */
char *gpu_claim_make_token (void);

/* GPU_CLAIM_VARIABLE's value for a job that is started with these devices. */
char *gpu_claim_make_variable (const char *token, const GPtrArray *device_ids);

/* Takes all of the names or none, and returns their sockets, which the array closes. On failure
 * errno is set, and @failed is the position of the name. */
GArray *gpu_claim_take_all (const GPtrArray *names, guint *failed);
