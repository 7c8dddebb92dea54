/* How far the function reaches that a call leads to, which decides whether a frame can be its. */
#pragma once

#include "common/unwind/sites.h"

/* Whether `callee` lies in a function that starts at the return address `site`. */
bool callee_starts_at(struct sites *sites, const struct machine *machine, const struct site *site,
                      const struct site *callee);
/* For a SITE_DIRECT_CALL: whether a quick look shows that `callee` is in the function called. */
bool callee_reach(struct sites *sites, const struct machine *machine, struct site *site,
                  const struct site *callee);
/* Whether the two, which are of one file, are plainly in different functions. */
bool callee_is_apart(struct sites *sites, const struct machine *machine, const struct site *site,
                     const struct site *callee);
/* Turns a SITE_DIRECT_CALL into one of the other two kinds of call. */
void callee_measure(struct sites *sites, const struct machine *machine, struct site *site);
