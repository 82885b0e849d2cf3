/* The build gives these names to the main() of each program. */

#pragma once

int command_main (int argc, char **argv);
int probe_main (int argc, char **argv);
