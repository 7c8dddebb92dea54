/* The page's stacks. Sorted, each gives only what differs from the one before, and the page's walks
 * down the call tree stay within the cache. */
#include "common/memory.h"
#include "report/export/html/page.h"

uint32_t page_stack(struct page *page, int run, const char *comm, struct stack stack)
{
    const struct profile *profile = &page->runs[run].analysis->profile;

    page->scratch.count = 0;
    if (comm)
        vec_push(&page->scratch, page_thread_name(page, comm));
    for (size_t i = stack.depth; i-- > 0;)
        vec_push(&page->scratch,
                 page_function(page, run, profile->frames.items[stack.frames[i]].function));
    return blob_set_intern(&page->stacks, page->scratch.items,
                           page->scratch.count * sizeof(uint32_t));
}

/* Any order will do that brings equal beginnings together. */
static int compare_stacks(const void *left, const void *right)
{
    const struct span *a = *(const struct span *const *)left;
    const struct span *b = *(const struct span *const *)right;
    int order = memcmp(a->data, b->data, MIN(a->size, b->size));
    return order ? order : ORDER(a->size, b->size);
}

void page_put_stacks(struct page *page, struct buffer *columns)
{
    VEC(const struct span *) sorted = {0};
    size_t frame_count = 0;
    vec_for_each (const struct span, blob, &page->stacks.blobs) {
        vec_push(&sorted, blob);
        frame_count += blob->size / sizeof(uint32_t);
    }
    vec_sort(&sorted, compare_stacks);

    page->stack_places = xcalloc(sorted.count, sizeof *page->stack_places);
    struct stack last = {0};
    buffer_put_uleb(columns, sorted.count);
    buffer_put_uleb(columns, frame_count);
    for (uint32_t place = 0; place < sorted.count; place++) {
        const struct span *blob = sorted.items[place];
        struct stack stack = {(const void *)blob->data, blob->size / sizeof(uint32_t)};
        size_t shared = 0;
        while (shared < last.depth && shared < stack.depth &&
               stack.frames[shared] == last.frames[shared])
            shared++;
        buffer_put_uleb(columns, shared);
        buffer_put_uleb(columns, stack.depth - shared);
        for (size_t i = shared; i < stack.depth; i++)
            buffer_put_uleb(columns, stack.frames[i]);
        page->stack_places[blob - page->stacks.blobs.items] = place;
        last = stack;
    }
    vec_deinit(&sorted);
}
