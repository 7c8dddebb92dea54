/* Where a binary's files may lie. Each offers what it finds to the search. To add a place, write
 * such a function, declare it here, and give it a row in locator.c. */
#pragma once

#include "report/binaries/search.h"

void look_at_recorded_path(struct search *search);
void look_at_top_of_sysroot(struct search *search);
void look_in_build_id_trees(struct search *search);
void look_for_debug_files(struct search *search);

void look_in_given_by_id(struct search *search);
void look_in_given_without_id(struct search *search);
void look_in_given_for_namesakes(struct search *search);
void look_in_given_by_link(struct search *search);

void look_at_given_vmlinux(struct search *search);
void look_for_usual_vmlinux(struct search *search);
void look_for_module_by_name(struct search *search);
void look_at_recorded_vdso(struct search *search);
void look_at_own_vdso(struct search *search);

void look_on_device(struct search *search);
void look_in_debuginfod(struct search *search);

void look_in_store_for_code(struct search *search);
void look_in_store_for_debug(struct search *search);

enum { STORE_SIZE = 1 << 30 };

/* `file` is one of the search's two. */
void store_keep(struct search *search, const struct located_file *file);
