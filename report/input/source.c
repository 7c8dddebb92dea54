#include "report/input/source.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <zlib.h>

#include "common/memory.h"
#include "report/host/host.h"

enum { CHUNK_SIZE = 64 << 10, GZIP_WINDOW_BITS = 16 + MAX_WBITS, GZIP_FIRST_BYTE = 0x1f };
enum { LARGE_FILE = 64 << 20 };

/* The bytes as they are stored. */
struct stored {
    FILE *file; /* NULL for memory, and for a feed. */
    struct feed feed;
    FILE *temporary;  /* Ours, and then also `file`. */
    struct span held; /* The start: all of the memory, or what is remembered of a pipe. */
    struct buffer remembered;
    bool is_pipe, remembering;
    uint64_t size;   /* Unless it is a pipe. */
    uint64_t offset; /* Of the next read. */
};

struct gzip {
    z_stream stream;
    bool in_member, ended;
    uint8_t input[CHUNK_SIZE];
};

struct source {
    struct stored stored;
    struct gzip *gzip; /* NULL if plain. */
    uint64_t offset;
    char problem[128];
};

static size_t set_problem(struct source *source, const char *context, const char *cause)
{
    (void)snprintf(source->problem, sizeof source->problem, "%s%s", context, cause);
    return 0;
}

static ptrdiff_t read_pipe(void *pipe, void *bytes, size_t size)
{
    enum { GLANCE_MILLISECONDS = 100 };
    return host_wait_readable(pipe, GLANCE_MILLISECONDS) ? host_read(pipe, bytes, size) : FEED_IDLE;
}

struct feed feed_of_pipe(FILE *pipe)
{
    return (struct feed){read_pipe, pipe};
}

static ptrdiff_t read_more(const struct stored *stored, void *bytes, size_t size)
{
    if (!stored->is_pipe)
        return host_read_at(stored->file, stored->offset, bytes, size);

    ptrdiff_t count = stored->file ? host_read(stored->file, bytes, size) : FEED_IDLE;
    while (count == FEED_IDLE)
        count = stored->feed.read(stored->feed.context, bytes, size);
    return count;
}

static size_t read_file(struct source *source, void *bytes, size_t size)
{
    struct stored *stored = &source->stored;
    ptrdiff_t count = read_more(stored, bytes, size);

    if (count < 0)
        return set_problem(source, "", strerror(errno));
    if (stored->remembering) {
        buffer_put(&stored->remembered, bytes, (size_t)count);
        stored->held = buffer_span(&stored->remembered);
    }
    return (size_t)count;
}

static size_t read_stored(struct source *source, void *bytes, size_t size)
{
    struct stored *stored = &source->stored;
    size_t count = 0;

    if (stored->offset < stored->held.size) {
        count = MIN(size, stored->held.size - (size_t)stored->offset);
        memcpy(bytes, stored->held.data + stored->offset, count);
    } else if (stored->file || stored->feed.read) {
        count = read_file(source, bytes, size);
    }
    stored->offset += count;
    return count;
}

/* As gzip(1) does, this joins members and ignores what follows the last. */
static void inflate_some(struct source *source)
{
    struct gzip *gzip = source->gzip;
    z_stream *stream = &gzip->stream;

    if (!gzip->in_member) {
        gzip->ended = stream->next_in[0] != GZIP_FIRST_BYTE;
        if (gzip->ended)
            return;
        inflateReset(stream);
    }
    int result = inflate(stream, Z_SYNC_FLUSH);
    gzip->in_member = result != Z_STREAM_END;
    if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR) {
        set_problem(source, "the gzip data is damaged: ", stream->msg ? stream->msg : "no memory");
        gzip->ended = true;
    }
}

static size_t read_gzip(struct source *source, void *bytes, size_t size)
{
    struct gzip *gzip = source->gzip;
    z_stream *stream = &gzip->stream;
    uInt room = (uInt)MIN(size, UINT_MAX);

    stream->next_out = bytes;
    stream->avail_out = room;
    while (stream->avail_out == room && !gzip->ended) {
        /* Even with no input left, zlib may hold output. */
        if (stream->avail_in || gzip->in_member)
            inflate_some(source);
        if (stream->avail_out == room && !stream->avail_in && !gzip->ended) {
            stream->next_in = gzip->input;
            stream->avail_in = (uInt)read_stored(source, gzip->input, sizeof gzip->input);
            gzip->ended = !stream->avail_in;
        }
    }
    return room - stream->avail_out;
}

size_t source_read(struct source *source, void *bytes, size_t size)
{
    size_t count = source->gzip ? read_gzip(source, bytes, size) : read_stored(source, bytes, size);
    source->offset += count;
    return count;
}

static size_t read_all(struct source *source, uint8_t *bytes, size_t size)
{
    size_t done = 0;
    for (size_t count = 1; count && done < size; done += count)
        count = source_read(source, bytes + done, size - done);
    return done;
}

bool source_append(struct source *source, uint64_t size, struct buffer *out)
{
    while (size) {
        size_t wanted = (size_t)MIN(size, CHUNK_SIZE);
        size_t count = read_all(source, buffer_extend(out, wanted), wanted);
        out->size -= wanted - count;
        if (count < wanted)
            return false;
        size -= count;
    }
    return true;
}

static void restart(struct source *source)
{
    source->offset = source->stored.offset = 0;
    source->problem[0] = '\0';
    if (source->gzip) {
        source->gzip->stream.avail_in = 0;
        source->gzip->in_member = source->gzip->ended = false;
    }
}

bool source_seek(struct source *source, uint64_t offset)
{
    if (source_can_reread(source)) {
        source->offset = source->stored.offset = MIN(offset, source->stored.size);
        return source->offset == offset;
    }
    if (offset < source->offset)
        restart(source);
    uint8_t unwanted[CHUNK_SIZE];
    while (source->offset < offset)
        if (!source_read(source, unwanted, (size_t)MIN(offset - source->offset, CHUNK_SIZE)))
            return false;
    return true;
}

static struct source *source_create(struct stored stored)
{
    struct source *source = xcalloc(1, sizeof *source);
    uint8_t magic[3];

    source->stored = stored;
    if (read_all(source, magic, sizeof magic) == sizeof magic && magic[0] == GZIP_FIRST_BYTE &&
        magic[1] == 0x8b && magic[2] == Z_DEFLATED) {
        source->gzip = xcalloc(1, sizeof *source->gzip);
        inflateInit2(&source->gzip->stream, GZIP_WINDOW_BITS); /* inflate() tells if it failed. */
    }
    restart(source);
    return source;
}

struct source *source_of_file(FILE *file)
{
    struct stored stored = {.file = file};
    stored.is_pipe = stored.remembering = !host_file_size(file, &stored.size);
    if (!stored.is_pipe && stored.size >= LARGE_FILE)
        host_prepare_for_large_job();
    return source_create(stored);
}

struct source *source_of_feed(struct feed feed)
{
    return source_create((struct stored){.feed = feed, .is_pipe = true, .remembering = true});
}

struct source *source_of_memory(struct span bytes)
{
    return source_create((struct stored){.held = bytes, .size = bytes.size});
}

void source_destroy(struct source *source)
{
    if (source->gzip)
        inflateEnd(&source->gzip->stream);
    if (source->stored.temporary)
        (void)fclose(source->stored.temporary);
    buffer_deinit(&source->stored.remembered);
    free(source->gzip);
    free(source);
}

void source_stream(struct source *source)
{
    source->stored.remembering = false;
}

bool source_spool(struct source *source)
{
    struct stored *stored = &source->stored;
    if (!stored->is_pipe)
        return true;

    uint64_t resume_at = stored->offset;
    uint8_t chunk[CHUNK_SIZE];
    stored->remembering = false;
    stored->offset = 0;
    stored->temporary = host_open_temporary();
    bool written = stored->temporary;
    for (size_t count; written && (count = read_stored(source, chunk, sizeof chunk));)
        written = fwrite(chunk, 1, count, stored->temporary) == count;
    if (!written || fflush(stored->temporary) != 0)
        return set_problem(source, "no room for a temporary copy: ", strerror(errno));

    stored->file = stored->temporary;
    stored->is_pipe = false;
    stored->size = stored->offset;
    stored->offset = resume_at;
    return true;
}

uint64_t source_offset(const struct source *source)
{
    return source->offset;
}

bool source_can_reread(const struct source *source)
{
    return !source->gzip && !source->stored.is_pipe;
}

bool source_reread(struct source *source, uint64_t offset, void *bytes, size_t size)
{
    uint64_t resume_at = source->offset;
    bool whole = source_seek(source, offset) && read_all(source, bytes, size) == size;

    source->offset = source->stored.offset = resume_at;
    return whole;
}

bool source_peek(const struct source *source, uint64_t offset, void *bytes, size_t size)
{
    const struct stored *stored = &source->stored;

    return stored->file && offset + size <= stored->size &&
           host_read_at(stored->file, offset, bytes, size) == (ptrdiff_t)size;
}

const char *source_problem(const struct source *source)
{
    return source->problem[0] ? source->problem : NULL;
}

bool source_is_torn(const struct source *source)
{
    return source->gzip && source->gzip->ended && source->gzip->in_member;
}

bool source_is_gzipped(const struct source *source)
{
    return source->gzip;
}

double source_progress(const struct source *source)
{
    const struct stored *stored = &source->stored;
    return stored->is_pipe ? -1 : MIN(1, (double)stored->offset / (double)MAX(stored->size, 1));
}
