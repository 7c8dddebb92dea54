#include "record/symbols/listing.h"

#include "common/containers/sorted.h"

enum { LIST_SIZE_GOAL = 16384, STORED_NAME_MAX = 32768 };

bool listing_knows(const struct listing *listing, uint64_t address)
{
    size_t place = sorted_count_up_to(listing->known, end, address);
    return place < listing->known->count && listing->known->items[place].start <= address;
}

void listing_add_function(struct listing *listing, struct function function, uint64_t bias)
{
    address_ranges *known = listing->known;
    size_t place = sorted_count_up_to(known, end, function.start);
    if (place < known->count && known->items[place].start < function.end)
        return;

    vec_reserve(known, known->count + 1);
    memmove(known->items + place + 1, known->items + place,
            (known->count++ - place) * sizeof *known->items);
    known->items[place] = (struct address_range){function.start, function.end};
    if (function.name)
        listing_add(listing,
                    &(struct extension_symbol){function.name, function.start - bias,
                                               function.end - function.start, function.start});
}

void listing_add(struct listing *listing, const struct extension_symbol *symbol)
{
    if (strnlen(symbol->name, STORED_NAME_MAX) == STORED_NAME_MAX)
        return;
    if (!listing->is_open) {
        listing->start = extension_begin(listing->out, EXTENSION_SYMBOLS);
        extension_put_binary(listing->out, &listing->binary);
        listing->is_open = true;
    }
    extension_put_symbol(listing->out, symbol);
    if (listing->out->size - listing->start > LIST_SIZE_GOAL)
        listing_close(listing);
}

void listing_close(struct listing *listing)
{
    if (listing->is_open)
        extension_end_list(listing->out, listing->start);
    listing->is_open = false;
}
