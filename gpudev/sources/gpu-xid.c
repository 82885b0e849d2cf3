/* The Xids of NVIDIA's catalogue. Those that need a reset are the ones that DCGM fails a card for.
 */

#include "gpu-xid-private.h"

typedef struct
{
  guint number;
  GpuXidGravity gravity;
  const char *meaning;
} Xid;

/* In order. A number between two of them does not point at the hardware. */
static const Xid xids[] = {
  { 8, GPU_XID_SOFTWARE, "The GPU stopped processing" },
  { 13, GPU_XID_SOFTWARE, "A program's work raised an exception, most often by a bad access" },
  { 31, GPU_XID_SOFTWARE, "A program touched GPU memory that is not mapped" },
  { 32, GPU_XID_HARDWARE,
    "A stream of commands was corrupt, which points to the PCI Express link" },
  { 38, GPU_XID_HARDWARE, "The driver's firmware failed" },
  { 43, GPU_XID_SOFTWARE, "A program's work was stopped after a fault of its own" },
  { 45, GPU_XID_SOFTWARE,
    "A program's work was ended, because it was killed or after another error" },
  { 48, GPU_XID_NEEDS_RESET, "A memory error could not be corrected; the card needs a reset" },
  { 54, GPU_XID_HARDWARE, "An auxiliary power cable is not connected" },
  { 57, GPU_XID_HARDWARE, "The memory could not be set up" },
  { 58, GPU_XID_HARDWARE, "The memory's interface is unstable" },
  { 61, GPU_XID_HARDWARE, "A microcontroller of the GPU hit a breakpoint" },
  { 62, GPU_XID_HARDWARE, "A microcontroller of the GPU halted" },
  { 63, GPU_XID_HARDWARE, "A bad part of memory was noted, to be taken out of use" },
  { 64, GPU_XID_NEEDS_RESET, "A bad part of memory could not be taken out of use" },
  { 68, GPU_XID_SOFTWARE, "The video decoder raised an exception" },
  { 69, GPU_XID_SOFTWARE, "The graphics engine was given a bad command" },
  { 74, GPU_XID_NEEDS_RESET, "An NVLink had an error" },
  { 79, GPU_XID_NEEDS_RESET, "The GPU has fallen off the bus" },
  { 92, GPU_XID_HARDWARE, "Memory errors are being corrected at a high rate" },
  { 93, GPU_XID_HARDWARE, "The InfoROM, which holds the card's records, is wearing out" },
  { 94, GPU_XID_HARDWARE, "A memory error could not be corrected, and ended one program" },
  { 95, GPU_XID_NEEDS_RESET,
    "A memory error could not be corrected or contained; the card needs a reset" },
  { 109, GPU_XID_SOFTWARE, "A switch between programs timed out" },
  { 110, GPU_XID_HARDWARE, "The hardware found a fault in its own security" },
  { 119, GPU_XID_NEEDS_RESET, "The GPU's system processor did not answer in time" },
  { 120, GPU_XID_NEEDS_RESET, "The GPU's system processor had an error" },
  { 140, GPU_XID_NEEDS_RESET,
    "A memory error could not be recovered from; the card needs a reset" },
  { 143, GPU_XID_HARDWARE, "The GPU could not be started" },
  { 144, GPU_XID_HARDWARE, "An NVLink had an error" },
  { 145, GPU_XID_HARDWARE, "An NVLink had an error" },
  { 146, GPU_XID_HARDWARE, "An NVLink had an error" },
  { 147, GPU_XID_HARDWARE, "An NVLink had an error" },
  { 148, GPU_XID_HARDWARE, "An NVLink had an error" },
  { 149, GPU_XID_HARDWARE, "An NVLink had an error" },
  { 150, GPU_XID_HARDWARE, "An NVLink had an error" },
  { 154, GPU_XID_SOFTWARE, "The driver has changed its advice on recovery" },
  { 156, GPU_XID_HARDWARE, "A bad group of cores was noted, to be replaced" },
  { 157, GPU_XID_HARDWARE, "A bad group of cores could not be replaced" },
  { 158, GPU_XID_HARDWARE, "The GPU timed out for good" },
  { 160, GPU_XID_HARDWARE, "A bad memory channel was noted, to be replaced" },
  { 171, GPU_XID_HARDWARE, "An error in the card's memory could not be corrected" },
  { 172, GPU_XID_HARDWARE, "An error in the chip's own memory could not be corrected" },
};

static const Xid *
find (guint number)
{
  static const Xid other = { 0, GPU_XID_SOFTWARE,
                             "NVIDIA's catalogue of Xids tells what it means" };
  static const Xid newer = {
    0, GPU_XID_HARDWARE, "It is newer than gpudev, so look it up in NVIDIA's catalogue of Xids"
  };

  for (guint i = 0; i < G_N_ELEMENTS (xids); i++)
    if (xids[i].number >= number)
      return xids[i].number == number ? &xids[i] : &other;
  return &newer;
}

GpuXidGravity
gpu_xid_get_gravity (guint xid)
{
  return find (xid)->gravity;
}

const char *
gpu_xid_get_meaning (guint xid)
{
  return find (xid)->meaning;
}
