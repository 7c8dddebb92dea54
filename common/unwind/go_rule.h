/* Rules for Go code, from the table that its own runtime unwinds by. */
#pragma once

#include "common/go_table.h"
#include "common/unwind/code/question.h"

/* For a question about `function`. */
struct rule go_rule(const struct go_table *table, const struct go_function *function,
                    const struct question *question);

/* Whether the runtime makes up return addresses into this function, which follow no call. */
bool go_is_returned_into(const struct go_function *function);
