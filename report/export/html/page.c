#include "report/export/html/page.h"

#include "common/memory.h"
#include "report/export/encode.h"

static uint32_t *unnumbered(size_t count)
{
    uint32_t *numbers = xcalloc(count, sizeof *numbers);
    for (size_t i = 0; i < count; i++)
        numbers[i] = NO_ID;
    return numbers;
}

void page_init(struct page *page, struct analysis *analysis, struct comparison *comparison)
{
    *page = (struct page){.run_count = comparison ? RUN_COUNT : 1, .comparison = comparison};
    uint32_t threads = 0;
    for (int run = 0; run < page->run_count; run++) {
        struct analysis *source = comparison ? &comparison->runs[run] : analysis;
        page->runs[run] = (struct page_run){
            .analysis = source,
            .span = time_span_of(source),
            .first_thread = threads,
            .counts_samples =
                source->options->weigh_samples || (comparison && !comparison->has_costs),
            .events = unnumbered(source->profile.events.count),
            .clusters = unnumbered(source->profile.clusters.count + 1),
            .functions = unnumbered(source->profile.functions.count),
            .binaries = unnumbered(source->profile.binaries.count),
            .instructions = unnumbered(source->profile.buckets.count),
        };
        threads += (uint32_t)source->profile.threads.count;
    }
    page_number_events(page);
    page_number_binaries(page);
}

void page_deinit(struct page *page)
{
    for (int run = 0; run < page->run_count; run++) {
        free(page->runs[run].events);
        free(page->runs[run].clusters);
        free(page->runs[run].functions);
        free(page->runs[run].binaries);
        free(page->runs[run].instructions);
    }
    vec_deinit(&page->events);
    key_map_deinit(&page->functions);
    vec_deinit(&page->binaries);
    blob_set_deinit(&page->stacks);
    free(page->stack_places);
    vec_deinit(&page->scratch);
    vec_deinit(&page->wait_stacks);
    blob_set_deinit(&page->reasons);
}

/* Names are interned, so their pointers tell them apart. A comparison goes by name alone. */
static uint32_t add_function(struct page *page, const char *name, uint64_t address, uint32_t binary)
{
    uint64_t place = page->comparison ? 0 : (uint64_t)binary << 32 | (uint32_t)address;
    key_map_add(&page->functions, (uintptr_t)name, place, (struct page_function){name, binary});
    return page->functions.latest;
}

uint32_t page_function(struct page *page, int run, uint32_t function)
{
    uint32_t *number = &page->runs[run].functions[function];
    if (*number == NO_ID) {
        const struct profile *profile = &page->runs[run].analysis->profile;
        const struct function *source = &profile->functions.items[function];
        const struct comparison *comparison = page->comparison;
        const char *name = comparison ? blob_set_text(&comparison->names,
                                                      comparison->function_names[run][function])
                                      : source->name;
        *number =
            add_function(page, name, source->address, page->runs[run].binaries[source->binary]);
    }
    return *number;
}

uint32_t page_thread_name(struct page *page, const char *comm)
{
    return add_function(page, comm, NO_ADDRESS, (uint32_t)page->binaries.count - 1);
}

uint32_t page_find_compared(const struct page *page, const char *name)
{
    return key_set_find(&page->functions.keys, (uintptr_t)name, 0);
}

void page_write_text(struct json *json, const char *key, const char *text)
{
    struct buffer printable = {0};
    json_string(json, key, text ? encode_printable(&printable, text) : NULL);
    buffer_deinit(&printable);
}
