/* The page's binaries. In a comparison one stands for both its builds, so that selecting it filters
 * both runs alike, even if its folder, its version or its name has changed. */
#include "common/memory.h"
#include "report/export/html/page.h"
#include "report/names/stable_name.h"

static const char *make_key(struct buffer *key, const struct page *page,
                            const struct binary *binary)
{
    key->size = 0;
    if (page->comparison)
        stable_library_name(key, binary->name);
    else
        buffer_format(key, "%s", binary->path);
    return buffer_text(key);
}

/* Only those with a frame: a recording may tell of every file that any process had mapped. */
static void add_used(struct page *page, const struct profile *profile, struct blob_set *keys)
{
    struct buffer key = {0};
    bool *is_used = xcalloc(profile->binaries.count, sizeof *is_used);
    vec_for_each (const struct frame, frame, &profile->frames)
        is_used[frame->binary] = true;
    vec_for_each (const struct function, function, &profile->functions)
        is_used[function->binary] = true;

    vec_for_each (struct binary *const, each, &profile->binaries)
        if (is_used[(*each)->id] &&
            blob_set_intern_text(keys, make_key(&key, page, *each)) == page->binaries.count)
            vec_push(&page->binaries, (struct page_binary){.first = *each});
    free(is_used);
    buffer_deinit(&key);
}

static void number_by_name(struct page *page)
{
    struct blob_set keys = {0};
    struct buffer key = {0};
    for (int run = 0; run < page->run_count; run++)
        add_used(page, &page->runs[run].analysis->profile, &keys);

    for (int run = 0; run < page->run_count; run++) {
        vec_for_each (struct binary *const, each, &page->runs[run].analysis->profile.binaries) {
            const char *text = make_key(&key, page, *each);
            uint32_t number = blob_set_find(&keys, text, strlen(text));
            if (number != NO_ID && !page->binaries.items[number].in_run[run])
                page->binaries.items[number].in_run[run] = *each;
            page->runs[run].binaries[(*each)->id] = number;
        }
    }
    buffer_deinit(&key);
    blob_set_deinit(&keys);
}

static bool is_file_only_in(const struct page_binary *binary, int run)
{
    return binary->in_run[run] && !binary->in_run[!run] && binary->in_run[run]->kind == BINARY_FILE;
}

/* A file that is gone and one that is new are the same if they have a function in common. */
static void join_renamed(struct page *page)
{
    const struct comparison *comparison = page->comparison;
    const struct page_run *before = &page->runs[BEFORE], *after = &page->runs[AFTER];
    const struct profile *old = &before->analysis->profile, *new = &after->analysis->profile;
    struct page_binary **homes = xcalloc(comparison->names.blobs.count, sizeof(void *));

    for (size_t i = 0; i < old->functions.count; i++)
        homes[comparison->function_names[BEFORE][i]] =
            &page->binaries.items[before->binaries[old->functions.items[i].binary]];

    for (size_t i = 0; i < new->functions.count; i++) {
        uint32_t *number = &after->binaries[new->functions.items[i].binary];
        struct page_binary *home = homes[comparison->function_names[AFTER][i]];
        if (home && is_file_only_in(home, BEFORE) &&
            is_file_only_in(&page->binaries.items[*number], AFTER)) {
            home->in_run[AFTER] = page->binaries.items[*number].in_run[AFTER];
            *number = (uint32_t)(home - page->binaries.items);
        }
    }
    free((void *)homes);
}

void page_number_binaries(struct page *page)
{
    static const struct binary no_code = {.kind = BINARY_LABEL, .path = "", .name = ""};

    number_by_name(page);
    if (page->comparison && page->comparison->events.count)
        join_renamed(page);
    vec_push(&page->binaries, (struct page_binary){.first = &no_code});
}
