#pragma once

#include <glib.h>

/* The whole life of a worker that reads cards. It is handed one pipe for each card, and gives each
 * a station of its own, so that a card which is stuck holds up no other. */
void card_threads_serve (gconstpointer unused);
