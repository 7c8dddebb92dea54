#include "report/input/perf/late_chains.h"

/* It ends a chain, with the cookie behind it. No tid equals it, so it also serves in keys. */
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)

static void add(struct late_chains *late, uint64_t owner, uint64_t number, struct cursor *c)
{
    struct span stored = cursor_take_array(c, cursor_u64(c), 8);
    struct buffer chain = {0};
    if (c->overrun)
        return;

    buffer_put_u64(&chain, CONTEXT_USER);
    for (struct cursor words = cursor_over(stored, c->swap);
         cursor_left(&words) && chain.size < RECORD_SIZE_MAX;)
        buffer_put_u64(&chain, cursor_u64(&words));

    *key_map_at(&late->chain_of_key, owner, number, 0) =
        blob_set_intern(&late->chains, chain.data, chain.size);
    late->expected = true;
    buffer_deinit(&chain);
}

void late_chains_add_timed(struct late_chains *late, int32_t tid, uint64_t time, struct cursor *c)
{
    add(late, (uint32_t)tid, time, c);
}

void late_chains_add_deferred(struct late_chains *late, struct cursor *body)
{
    uint64_t cookie = cursor_u64(body);
    add(late, CONTEXT_USER_DEFERRED, cookie, body);
}

static bool has_user_part(const struct sample *sample)
{
    for (size_t i = 0; i < sample->chain.count; i++)
        if (words_at(sample->chain, i) == CONTEXT_USER)
            return true;
    return sample->user_stack.size != 0;
}

void late_chains_complete(const struct late_chains *late, struct sample *sample,
                          struct buffer *chain)
{
    size_t count = sample->chain.count;
    const uint32_t *found = NULL;

    if (count >= 2 && words_at(sample->chain, count - 2) == CONTEXT_USER_DEFERRED) {
        found = key_map_find(&late->chain_of_key, CONTEXT_USER_DEFERRED,
                             words_at(sample->chain, count - 1));
        sample->chain.count -= 2;
    } else if (!has_user_part(sample)) {
        found = key_map_find(&late->chain_of_key, (uint32_t)sample->tid, sample->time);
    }
    if (!found)
        return;

    struct span user_part = late->chains.blobs.items[*found];
    chain->size = 0;
    buffer_put(chain, sample->chain.data, 8 * sample->chain.count);
    buffer_put(chain, user_part.data, user_part.size);
    sample->chain = (struct words){chain->data, chain->size / 8};
}

void late_chains_deinit(struct late_chains *late)
{
    key_map_deinit(&late->chain_of_key);
    blob_set_deinit(&late->chains);
}
