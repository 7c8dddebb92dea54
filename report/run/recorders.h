/* Finds the builds of record that came with this report. The caller frees the paths. */
#pragma once

#include "report/device/link.h"

char *recorder_for_this_machine(void);
char *recorder_for_device(struct link *link);
/* After a record could not be set up there: says so if it is built for another processor. */
void recorder_explain_misfit(struct link *link, const char *path);
