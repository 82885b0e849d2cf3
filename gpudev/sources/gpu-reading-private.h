#pragma once

#include "gpu-wants-private.h"
#include "record/gpu-problem-record-private.h"

/* What an engine of a card does. */
typedef enum
{
  GPU_WORK_GPU,
  GPU_WORK_VIDEO, /* where encoding and decoding can't be told apart */
  GPU_WORK_ENCODER,
  GPU_WORK_DECODER,
  GPU_N_WORKS,
} GpuWork;

typedef enum
{
  GPU_COUNTER_ENERGY,        /* microjoules */
  GPU_COUNTER_BUSY,          /* nanoseconds for which an engine worked */
  GPU_COUNTER_POWERED_DOWN,  /* nanoseconds for which a part of the chip was off */
  GPU_COUNTER_CLIENT_TIME,   /* nanoseconds for which an engine worked for a client */
  GPU_COUNTER_CLIENT_CYCLES, /* the same in cycles, where the clock counts cycles too */

  /* Says that all work of its sort is in the clients' counters. The value is their number. */
  GPU_COUNTER_CLIENTS,
} GpuCounterKind;

/* A number that only grows. Each monitor turns two of them into a rate over its own span. */
typedef struct
{
  guint64 value;
  guint64 clock; /* when it had that value, in nanoseconds of the monotonic clock */
  guint64 client;
  guint32 channel;  /* tells the engines or sensors of one kind apart */
  guint32 capacity; /* the number of engines that share the counter; at least 1 */
  guint32 pid;      /* of the process that the work is shown for, or 0 */
  guint16 kind;
  guint16 work;
} GpuCounter;

/* A process, an event or a part. A process's key is its start time above its number, which a later
 * process may get too. An event's is the time at which the probe learnt of it. */
typedef struct
{
  guint64 key;
  GpuRecord *record;
} GpuEntry;

static inline GpuEntry *
gpu_entry_at (const GArray *entries, guint position)
{
  return &g_array_index (entries, GpuEntry, position);
}

static inline guint64
gpu_entry_make_process_key (guint pid, guint64 started)
{
  return started << 32 | pid;
}

/* Appends copies. */
void gpu_entries_copy (GArray *to, const GArray *from);

/* The flag that asks for an event. */
GpuReadings gpu_entry_get_flag (const GpuEntry *event);

/* The time between the two samples of a rate, where only one result is wanted. */
#define GPU_RATE_SPAN (100 * G_TIME_SPAN_MILLISECOND)

/* The PID namespace that a reading's processes have their numbers from. */
typedef enum
{
  GPU_PID_ORIGIN_OWN,     /* the caller's */
  GPU_PID_ORIGIN_UNKNOWN, /* a driver gave them, and may have meant the host's */
  GPU_PID_ORIGIN_HOST,    /* the probe's, which runs outside the caller's sandbox */
} GpuPidOrigin;

/* One tick's values for one card. */
typedef struct
{
  gint64 started, finished;
  GpuRecord *record;  /* a monitor's */
  GpuRecord *problem; /* or NULL */
  GArray *processes;
  GpuPidOrigin pid_origin;
  GArray *events;   /* the latest ones, oldest first */
  GpuRecord *facts; /* a card's, where those were asked for; or NULL */
  GArray *parts;    /* with the facts, a card's record for each GPU that the card stands for */

  /* These stay in the probe. */
  GpuWants wants; /* a source reads no more than it must for these */
  GArray *counters;
  gboolean partial; /* a rate that is wanted has had no earlier sample */
  gboolean held;    /* something keeps the card awake, however idle it is */
} GpuReading;

GpuReading *gpu_reading_new (GpuMonitorState state);
GpuReading *gpu_reading_copy (const GpuReading *self);
void gpu_reading_free (GpuReading *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GpuReading, gpu_reading_free)

GpuMonitorState gpu_reading_get_state (const GpuReading *self);
void gpu_reading_set_state (GpuReading *self, GpuMonitorState state);

/* Drops all but the events, since none of it can be trusted. Takes the problem, which may be NULL.
 */
void gpu_reading_fail (GpuReading *self, GpuMonitorState state, GpuRecord *problem);

/* A `lost` reading. Takes the problem. */
GpuReading *gpu_reading_new_lost (GpuRecord *problem);

/* Returns the new process's record, for the caller to fill further. With @named FALSE, the
 * number may be another namespace's, and /proc is not asked about it. */
GpuRecord *gpu_reading_add_process (GpuReading *self, guint pid, gboolean named);

/* Returns the new event's record, for the caller to fill further. */
GpuRecord *gpu_reading_add_event (GpuReading *self, GpuEventKind kind, const char *message);

/* Returns the new part's record, for the caller to fill. */
GpuRecord *gpu_reading_add_part (GpuReading *self);

/* A clock of 0 stands for now, and a capacity of 0 for 1. */
void gpu_reading_add_counter (GpuReading *self, GpuCounter counter);

static inline gboolean
gpu_reading_wants (const GpuReading *self, guint row)
{
  return gpu_wants_row (&self->wants, row);
}

/* Whether the list of processes is wanted, and not just the loads that follow from it. */
static inline gboolean
gpu_reading_wants_processes (const GpuReading *self)
{
  return gpu_wants_rows (&self->wants, GPU_MONITOR_ROW_PROCESSES,
                         GPU_MONITOR_ROW_PROCESSES_COMPLETE);
}
