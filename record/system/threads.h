/* record's own threads. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* With a small stack, and leaving signals to the main thread. */
bool thread_start(pthread_t *thread, void *(*work)(void *), void *context);
