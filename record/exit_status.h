/* record passes on its command's status, so its own are those that env(1) and timeout(1) use. */
#pragma once

enum {
    EXIT_RECORD_FAILED = 125,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
    EXIT_SIGNAL_BASE = 128,
};
