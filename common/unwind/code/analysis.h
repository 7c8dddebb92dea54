/* Chooses between what the unwind tables say of a pc and what its code shows. */
#pragma once

#include "common/unwind/code/question.h"

struct rule analysis_rule(const struct question *question);
