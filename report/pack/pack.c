/* `report pack`: a recording that needs no other file. The names go first in it but are known last,
 * so the records wait in a temporary file. */
#include <errno.h>

#include "common/text.h"
#include "report/export/encode.h"
#include "report/host/progress.h"
#include "report/pack/body.h"
#include "report/pack/preamble.h"
#include "report/view.h"

enum { CHUNK_SIZE = 1 << 20 };

struct pack {
    struct analysis analysis;
    const struct recording_info *info;
    FILE *records;
    uint64_t idle_fields;
    struct buffer chunk;
    struct output out;
    bool compresses;
};

static bool fail_to_hold(void)
{
    return fail("cannot hold the samples in a temporary file: %s; set TMPDIR to a folder with room",
                strerror(errno));
}

static bool hold_chunk(struct pack *pack)
{
    size_t size = pack->chunk.size;

    pack->chunk.size = 0;
    return !size || fwrite(pack->chunk.data, 1, size, pack->records) == size || fail_to_hold();
}

static bool read_entries(struct pack *pack, struct recording *recording)
{
    struct analysis *analysis = &pack->analysis;
    struct body *body =
        body_create(&analysis->profile, analysis->locator, analysis->unwinder, pack->info);
    bool ok = (pack->records = host_open_temporary()) || fail_to_hold();

    for (const struct entry *entry; ok && (entry = recording_next(recording));) {
        body_put_entry(body, entry, &pack->chunk);
        if (pack->chunk.size >= CHUNK_SIZE) {
            progress_show("packing", recording_progress(recording));
            ok = hold_chunk(pack);
        }
    }
    ok = ok && !recording_failed(recording) &&
         (pack->info->events.count || fail("%s has no events to pack", pack->info->path));
    if (ok)
        body_put_end(body, &pack->chunk);
    pack->idle_fields = body_idle_fields(body);
    body_destroy(body);
    return ok && hold_chunk(pack) && (host_seek(pack->records, 0) || fail_to_hold());
}

/* Gzip's members can simply follow each other. */
static void write_chunk(struct pack *pack)
{
    if (pack->compresses)
        encode_deflate(&pack->out, buffer_span(&pack->chunk), WRAPPER_GZIP);
    else
        output_bytes(&pack->out, pack->chunk.data, pack->chunk.size);
    pack->chunk.size = 0;
}

static void read_chunk(struct pack *pack)
{
    uint8_t record[UINT16_MAX];
    struct record_header header;

    while (pack->chunk.size < CHUNK_SIZE && fread(&header, sizeof header, 1, pack->records) == 1) {
        size_t rest = header.size - sizeof header;
        if (header.size < sizeof header || fread(record, 1, rest, pack->records) != rest)
            break;
        body_put_trimmed(header, record, pack->idle_fields, &pack->chunk);
    }
}

static bool write_all(struct pack *pack, size_t frame_count)
{
    preamble_put_header(pack->info, pack->idle_fields, &pack->chunk);
    preamble_put_places(&pack->analysis.profile, pack->analysis.namer, frame_count, &pack->chunk);
    while (pack->chunk.size) {
        write_chunk(pack);
        read_chunk(pack);
    }
    return !ferror(pack->records) || fail_to_hold();
}

static bool pack_file(struct pack *pack, struct options *options)
{
    struct recording *recording = analysis_open(&pack->analysis, options->files.items[0]);

    if (!recording)
        return false;
    pack->info = recording_info(recording);
    if (!read_entries(pack, recording))
        return false;
    size_t frame_count = pack->analysis.profile.frames.count;
    if (!analysis_finish(&pack->analysis))
        return false;

    /* Lines are a bonus: without addr2line, there are none. */
    options->symbols.tools_optional = true;
    return namer_find_lines(pack->analysis.namer, true) &&
           output_begin(&pack->out, options->output) &&
           output_end(&pack->out, write_all(pack, frame_count));
}

static enum exit_status run(struct options *options)
{
    if (options->files.count > 1 || !options->output)
        return fail_usage("pack takes one recording, and writes another: report pack FILE -o OUT");
    if (strcmp(options->output, "-") == 0 && host_terminal_columns(stdout))
        return fail_usage("standard output is a terminal; give -o a file");
    if (options->join)
        warn("pack ignores --join, since a packed recording holds no guesses");

    options->inline_frames = false; /* They are always packed, and each view has the choice. */
    struct pack pack = {.compresses = text_ends_with(text_of(options->output), ".gz")};
    bool ok = analysis_begin(&pack.analysis, options, NEED_STACKS) && pack_file(&pack, options);
    if (ok)
        analysis_print_notes(&pack.analysis);
    if (pack.records)
        (void)fclose(pack.records);
    buffer_deinit(&pack.chunk);
    analysis_deinit(&pack.analysis);
    return ok ? STATUS_OK : STATUS_FAILED;
}

const struct view pack_view = {
    .name = "pack",
    .summary = "a small copy of a recording that needs no other file",
    .operands = "FILE -o OUT",
    .examples = "report pack perf.data -o baseline.data\n"
                "report pack perf.data -o for-a-colleague.data.gz\n",
    .takes = TAKES_BINARIES | TAKES_LINES,
    .formats = FORMAT_TEXT,
    .run = run,
};
