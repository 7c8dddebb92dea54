/* What annotate shows, and its three formats. */
#pragma once

#include "report/disassembly/listing.h"
#include "report/output/output.h"

struct annotation {
    const struct profile *profile;
    const struct listings *listings; /* Hottest first. */
    bool fold;                       /* Text leaves out cold stretches. */
    bool full_names;
};

void annotation_write_text(const struct annotation *annotation, struct output *out);
void annotation_write_json(const struct annotation *annotation, struct output *out);
void annotation_write_csv(const struct annotation *annotation, struct output *out);

static inline const struct function *annotation_function(const struct annotation *annotation,
                                                         const struct listing *listing)
{
    return &annotation->profile->functions.items[listing->function];
}

static inline const struct binary *annotation_binary(const struct annotation *annotation,
                                                     const struct listing *listing)
{
    return annotation->profile->binaries.items[annotation_function(annotation, listing)->binary];
}
