#include "common/unwind/code/known_code.h"

static uint32_t halfwords_from(uint32_t offset)
{
    return UINT32_MAX << (offset & IN_PIECE) / 2;
}

static bool are_same(const struct rule *a, const struct rule *b)
{
    return a->trust == b->trust && a->base == b->base && a->offset == b->offset &&
           a->return_register == b->return_register && a->return_slot == b->return_slot &&
           a->saved == b->saved && a->lost == b->lost &&
           memcmp(a->slots, b->slots, sizeof a->slots) == 0;
}

uint32_t known_code_add_rule(struct known_code *known, const struct rule *rule, uint32_t likely)
{
    if (likely != NO_ID && are_same(&known->rules.items[likely], rule))
        return likely;
    vec_push(&known->rules, *rule);
    return (uint32_t)known->rules.count - 1;
}

static void add_patch(struct known_code *known, struct patch patch)
{
    struct hash_probe probe =
        hash_index_probe(&known->index, hash_file_offset(patch.object, patch.piece));
    struct patch *alike = NULL;

    while (hash_index_next(&known->index, &probe)) {
        struct patch *other = &known->patches.items[probe.id];
        if (other->piece != patch.piece || other->object != patch.object)
            continue;
        if (other->rule == patch.rule)
            alike = other;
        patch.halfwords &= ~other->halfwords;
    }
    if (alike) {
        alike->halfwords |= patch.halfwords;
    } else if (patch.halfwords) {
        hash_index_add(&known->index, probe.hash, known->patches.count);
        vec_push(&known->patches, patch);
    }
}

void known_code_cover(struct known_code *known, uint32_t start, uint32_t end, uint32_t rule)
{
    uint32_t offset = known->segment_offset + start;

    for (uint32_t left = end - start, size; left; left -= size, offset += size) {
        uint32_t room = PIECE_SIZE - (offset & IN_PIECE);
        size = MIN(left, room);
        uint32_t beyond = size < room ? halfwords_from(offset + size) : 0;
        add_patch(known, (struct patch){known->object, offset & ~(uint32_t)IN_PIECE,
                                        halfwords_from(offset) & ~beyond, rule});
    }
}

void known_code_deinit(struct known_code *known)
{
    vec_deinit(&known->rules);
    vec_deinit(&known->patches);
    hash_index_deinit(&known->index);
}
