#include "report/symbols/tools/symbol_runs.h"

#include "common/memory.h"
#include "common/text.h"

/* A run is full when its symbols take a few times as long as starting it, or when its paths near
 * the 8191 characters that Windows allows a batch file. */
enum { MOST_SYMBOLS = 8192, MOST_PATH_BYTES = 6000 };

struct run_file {
    const char *path;
    void *subject;
};

struct symbol_run {
    const struct tool *objdump;
    bool with_exports;
    size_t symbol_count, path_bytes;
    VEC(struct run_file) files;
};

struct session {
    struct symbol_runs *again;
    tool_finished *finished;
    void *context;
};

static struct symbol_run *begin_run(struct symbol_runs *runs, const struct tool *objdump,
                                    bool with_exports)
{
    struct symbol_run *run = xmalloc(sizeof *run);

    *run = (struct symbol_run){.objdump = objdump, .with_exports = with_exports};
    vec_push(&runs->runs, run);
    return run;
}

/* Most programs only import, and GNU's objdump takes -T for an error in a static one. */
static bool exports_code(const struct elf *elf, const struct elf_symbols *symbols)
{
    for (size_t i = 1; i < symbols->count; i++) {
        struct elf_symbol symbol = elf_symbol_at(elf, symbols, i);
        if (symbol.section && symbol.type != SYMBOL_OBJECT)
            return true;
    }
    return false;
}

void symbol_runs_add(struct symbol_runs *runs, const struct tool *objdump,
                     const struct located_file *file, void *subject)
{
    struct elf_symbols dynamic = elf_symbols(&file->elf, SECTION_DYNSYM);
    size_t symbols = dynamic.count + elf_symbols(&file->elf, SECTION_SYMTAB).count;
    /* A file that has no sections may well fail, so it shares no run. */
    bool with_exports = !file->elf.section_count || exports_code(&file->elf, &dynamic);
    if (!file->elf.section_count)
        symbols = MOST_SYMBOLS + 1;

    struct symbol_run *run = NULL;
    for (size_t i = runs->runs.count; i-- > 0 && !run;)
        if (runs->runs.items[i]->objdump == objdump &&
            runs->runs.items[i]->with_exports == with_exports)
            run = runs->runs.items[i];
    if (!run || run->symbol_count + symbols > MOST_SYMBOLS || run->path_bytes > MOST_PATH_BYTES)
        run = begin_run(runs, objdump, with_exports);
    run->symbol_count += symbols;
    run->path_bytes += strlen(file->path) + strlen(" \"\"");
    vec_push(&run->files, (struct run_file){file->path, subject});
}

/* `PATH:     file format elf32-littlearm`, behind an empty line. Tools respell some paths. */
static bool is_file_heading(struct span line)
{
    line.size = text_find_last(line, ' ');
    if (!text_ends_with(line, "file format"))
        return false;
    line = span_from(line, text_find_last(line, ':'));
    return text_take_prefix(&line, ":") && text_take_blanks(&line) &&
           text_equals(line, "file format");
}

/* False, with nothing handed out, unless the run went well and has a part for each file. */
static bool hand_out_parts(const struct session *session, const struct symbol_run *run,
                           const struct host_tool *result)
{
    VEC(size_t) starts = {0};
    struct span text = buffer_span(&result->output);

    for (struct span line, before = {0}; text_take_line(&text, &line); before = line)
        if (!before.size && is_file_heading(line))
            vec_push(&starts, (size_t)(line.data - result->output.data));
    bool is_whole = tool_succeeded(result) && starts.count == run->files.count;
    vec_push(&starts, result->output.size);
    for (size_t i = 0; is_whole && i + 1 < starts.count; i++) {
        struct host_tool part = *result;
        part.output = (struct buffer){result->output.data + starts.items[i],
                                      .size = starts.items[i + 1] - starts.items[i]};
        session->finished(session->context, run->files.items[i].subject, &part);
    }
    vec_deinit(&starts);
    return is_whole;
}

static bool refuses_exports(const struct host_tool *result)
{
    struct span errors = buffer_span(&result->errors), line;

    return result->status > 0 && text_take_line(&errors, &line) &&
           text_take_until(&line, '\'').size && text_starts_with(line, "-T'");
}

/* Nothing tells which of several files a complaint is about, so each then gets a run of its own. */
static void take_result(void *context, void *subject, const struct host_tool *result)
{
    const struct session *session = context;
    struct symbol_run *run = subject;

    if (run->with_exports && refuses_exports(result)) {
        struct symbol_run *again = begin_run(session->again, run->objdump, false);
        vec_for_each (const struct run_file, file, &run->files)
            vec_push(&again->files, *file);
    } else if (run->files.count == 1) {
        session->finished(session->context, run->files.items[0].subject, result);
    } else if (!hand_out_parts(session, run, result)) {
        vec_for_each (const struct run_file, file, &run->files) {
            struct symbol_run *alone = begin_run(session->again, run->objdump, run->with_exports);
            vec_push(&alone->files, *file);
        }
    }
    vec_deinit(&run->files);
    free(run);
}

void symbol_runs_finish(struct symbol_runs *runs, const char *activity, tool_finished *finished,
                        void *context)
{
    while (runs->runs.count) {
        struct tool_batch batch = {0};
        vec_for_each (struct symbol_run *, run, &runs->runs) {
            tool_batch_add(&batch, (*run)->objdump, *run);
            tool_batch_argument(&batch, "-t");
            if ((*run)->with_exports)
                tool_batch_argument(&batch, "-T");
            tool_batch_argument(&batch, "-C");
            vec_for_each (const struct run_file, file, &(*run)->files)
                tool_batch_file(&batch, file->path);
        }
        vec_deinit(&runs->runs);
        tool_batch_run(&batch, activity, take_result, &(struct session){runs, finished, context});
    }
}

bool symbol_run_had_exports(const struct host_tool *result)
{
    for (const char *const *argument = result->arguments; *argument; argument++)
        if (strcmp(*argument, "-T") == 0)
            return true;
    return false;
}
