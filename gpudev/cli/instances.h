/* MIG instances, as the commands show them under their card. */

#pragma once

#include "cli.h"

/* Has the monitor read only what is the instance's own, so that no total counts a value twice. */
void cli_instance_choose_fields (GpuMonitor *monitor);

/* Takes one reading of each instance of the monitors' cards, side by side. Returns the monitors. */
GPtrArray *cli_sample_instances (const GPtrArray *monitors);

/* Whether the first monitor reads an instance of the second's card. */
gboolean cli_is_instance_of (GpuMonitor *monitor, GpuMonitor *other);

/* The monitor's processes, less those that one of @others lists for an instance of its card. */
GPtrArray *cli_list_own_processes (GpuMonitor *monitor, const GPtrArray *others);
