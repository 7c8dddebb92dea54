/* simpleperf's symbol tables, in all the forms that they have had. */
#pragma once

#include "report/input/perf/file.h"

void simpleperf_apply_files(struct perf_file *file, struct cursor *c);
void simpleperf_apply_protobuf_files(struct perf_file *file, struct cursor *c);
void simpleperf_apply_kallsyms(struct perf_file *file, struct cursor *c);
void simpleperf_apply_binary(struct perf_file *file, struct cursor *c);
void simpleperf_apply_symbol(struct perf_file *file, struct cursor *c);
