/* Finds the builds of record that came with this report. The caller frees the paths. */
#pragma once

#include "report/device/link.h"

char *recorder_for_this_machine(void);
char *recorder_for_device(struct link *link);
