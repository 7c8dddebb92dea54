#include "report/symbols/namer.h"

#include <inttypes.h>

#include "common/memory.h"
#include "report/symbols/lookup.h"
#include "report/symbols/missing_names.h"
#include "report/symbols/source_lines.h"

/* A frame whose function waits for c++filt. */
struct mangled_frame {
    uint32_t frame;
    struct function function;
};

struct namer {
    struct profile *profile;
    struct name_library library;
    VEC(struct mangled_frame) mangled;
    struct buffer text;
    size_t frames_seen, frames_named, frames_with_lines;
};

struct namer *namer_create(struct profile *profile, struct locator *locator,
                           const struct symbol_settings *settings)
{
    struct namer *namer = xcalloc(1, sizeof *namer);
    namer->profile = profile;
    namer->library = (struct name_library){.profile = profile,
                                           .locator = locator,
                                           .settings = settings,
                                           .toolbox = toolbox_create(settings)};
    return namer;
}

void namer_destroy(struct namer *namer)
{
    if (!namer)
        return;
    name_library_deinit(&namer->library);
    toolbox_destroy(namer->library.toolbox);
    vec_deinit(&namer->mangled);
    buffer_deinit(&namer->text);
    free(namer);
}

void namer_add_recording(struct namer *namer, const struct recording_info *recording)
{
    vec_push(&namer->library.recordings, recording);
}

/* The offset is one in the file, so the name is the same whether or not that is at hand. */
static const char *stand_in_name(struct namer *namer, const struct binary *binary, uint64_t start)
{
    if (binary->kind == BINARY_MODULE && start >= binary->anchor_address)
        start -= binary->anchor_address;
    namer->text.size = 0;
    buffer_format(&namer->text, "%s+0x%" PRIx64, binary->name, start);
    return buffer_text(&namer->text);
}

/* A packed recording has the answer of its day. Only one without a name is worth improving. */
static struct placement find_placement(struct namer *namer, struct name_sources *sources,
                                       uint64_t location)
{
    const struct packed_place *packed =
        name_library_packed(&namer->library, sources->binary, location);
    const char *name = packed && packed->steps[0].function[0] ? packed->steps[0].function : NULL;
    struct placement found = {0};

    if (packed)
        sources->packed_origin = MAX(sources->packed_origin, packed->origin);
    if (!name)
        found = lookup_location(&namer->library, sources, location);
    if (!packed || found.name)
        return found;
    return (struct placement){packed->address, name, packed->bounded, packed->offset, packed->size};
}

static void name_frame(struct namer *namer, uint32_t id)
{
    struct frame *frame = &namer->profile->frames.items[id];
    struct name_sources *sources = namer->library.of_binary.items[frame->binary];

    /* A call may be the last instruction of its function. */
    uint64_t back = frame->is_return && frame->location ? 1 : 0;
    struct placement place = find_placement(namer, sources, frame->location - back);
    uint64_t offset = place.bounded ? place.offset + back : 0;
    bool has_address = place.address != NO_ADDRESS;

    frame->address = has_address ? place.address + back : NO_ADDRESS;
    struct function function = {
        .name = place.name ? place.name
                           : stand_in_name(namer, sources->binary, frame->location - offset),
        .binary = frame->binary,
        .named = place.name != NULL,
        .address = has_address ? frame->address - offset : NO_ADDRESS,
        .size = place.size,
    };

    const char *mangled =
        function.named ? demangler_add(&namer->library.demangler, function.name) : NULL;
    if (mangled) {
        function.name = mangled;
        vec_push(&namer->mangled, (struct mangled_frame){id, function});
    } else {
        frame->function = profile_function(namer->profile, function);
    }
}

static void name_mangled_frames(struct namer *namer)
{
    struct profile *profile = namer->profile;

    name_library_demangle(&namer->library);
    vec_for_each (struct mangled_frame, waiting, &namer->mangled) {
        waiting->function.name =
            demangler_result(&namer->library.demangler, waiting->function.name);
        profile->frames.items[waiting->frame].function =
            profile_function(profile, waiting->function);
    }
    namer->mangled.count = 0;
}

static void want_new_frames(struct namer *namer)
{
    const struct profile *profile = namer->profile;
    for (; namer->frames_seen < profile->frames.count; namer->frames_seen++)
        if (profile->frames.items[namer->frames_seen].function == NO_ID)
            name_library_want(&namer->library, &profile->frames.items[namer->frames_seen]);
}

void namer_look_ahead(struct namer *namer)
{
    want_new_frames(namer);
    name_library_look_ahead(&namer->library);
}

bool namer_name_frames(struct namer *namer)
{
    struct profile *profile = namer->profile;

    want_new_frames(namer);
    bool ok = name_library_load(&namer->library);

    for (; namer->frames_named < profile->frames.count; namer->frames_named++)
        if (profile->frames.items[namer->frames_named].function == NO_ID)
            name_frame(namer, (uint32_t)namer->frames_named);
    name_mangled_frames(namer);
    return ok;
}

void namer_name_places(struct namer *namer, struct named_place *places, size_t count)
{
    for (struct named_place *place = places; place < places + count; place++) {
        struct name_sources *sources = namer->library.of_binary.items[place->binary];
        struct placement found = find_placement(namer, sources, place->location);
        if (!found.name && found.bounded)
            found.name = stand_in_name(namer, sources->binary, place->location - found.offset);
        place->name = found.name ? profile_string(namer->profile, found.name) : NULL;
        place->offset = found.offset;
        if (place->name)
            demangler_add(&namer->library.demangler, place->name);
    }

    name_library_demangle(&namer->library);
    for (struct named_place *place = places; place < places + count; place++)
        if (place->name)
            place->name = profile_string(namer->profile,
                                         demangler_result(&namer->library.demangler, place->name));
}

bool namer_find_lines(struct namer *namer, bool inlined)
{
    bool ok = source_lines_find(namer->profile, &namer->library, namer->frames_with_lines, inlined);
    namer->frames_with_lines = namer->profile->frames.count;
    return ok;
}

enum name_origin namer_origin(const struct namer *namer, uint32_t binary)
{
    const struct name_sources *sources =
        binary < namer->library.of_binary.count ? namer->library.of_binary.items[binary] : NULL;
    return sources ? missing_names_origin(sources) : ORIGIN_NONE;
}

char *namer_describe_missing(const struct namer *namer)
{
    return missing_names_describe(&namer->library);
}
