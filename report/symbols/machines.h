#pragma once

#include "common/machine/table.h"

#define machine_by_number machine_of_elf
