/* A line on standard error, if that is a terminal, for work that takes longer than a second. */
#pragma once

void progress_enable(void);
/* Cheap enough for every few thousand samples. `done` is from 0 to 1, or negative if unknown. */
void progress_show(const char *activity, double done);
void progress_clear(void);
