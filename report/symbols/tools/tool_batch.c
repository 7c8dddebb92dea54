#include "report/symbols/tools/tool_batch.h"

#include <stdarg.h>

#include "common/diag.h"
#include "common/memory.h"
#include "common/text.h"
#include "report/host/progress.h"

enum { LONGEST_OPTION = 200, LONGEST_COMPLAINT = 300 };

struct running_batch {
    struct tool_batch *batch;
    struct host_tool *tools;
    size_t done;
    const char *activity;
    tool_finished *finished;
    void *context;
};

static void add_word(struct tool_batch *batch, const char *word)
{
    struct tool_run *run = vec_last(&batch->runs);
    vec_push(&run->arguments, arena_copy(&batch->text, word, strlen(word)));
}

void tool_batch_add(struct tool_batch *batch, const struct tool *tool, void *subject)
{
    vec_push(&batch->runs, (struct tool_run){.subject = subject});
    vec_for_each (char *, word, &tool->words)
        add_word(batch, *word);
}

void tool_batch_argument(struct tool_batch *batch, const char *format, ...)
{
    char option[LONGEST_OPTION];
    va_list values;
    va_start(values, format);
    (void)vsnprintf(option, sizeof option, format, values);
    va_end(values);
    add_word(batch, option);
}

void tool_batch_file(struct tool_batch *batch, const char *path)
{
    /* Binutils read more options from the file behind an `@`. */
    char *safe = xformat("%s%s", path[0] == '-' || path[0] == '@' ? "./" : "", path);
    add_word(batch, safe);
    free(safe);
}

struct buffer *tool_batch_input(struct tool_batch *batch)
{
    return &vec_last(&batch->runs)->input;
}

static void show_command(const struct tool_run *run)
{
    struct buffer command = {0};
    vec_for_each (const char *, word, &run->arguments)
        buffer_format(&command, " %s", *word);
    detail("running%s", buffer_text(&command));
    buffer_deinit(&command);
}

static void finish_run(void *context, size_t index)
{
    struct running_batch *running = context;
    struct host_tool *tool = &running->tools[index];

    running->finished(running->context, running->batch->runs.items[index].subject, tool);
    buffer_deinit(&tool->output);
    buffer_deinit(&tool->errors);
    running->done++;
    if (running->activity)
        progress_show(running->activity,
                      (double)running->done / (double)running->batch->runs.count);
}

void tool_batch_run(struct tool_batch *batch, const char *activity, tool_finished *finished,
                    void *context)
{
    if (!batch->runs.count)
        return;

    struct host_tool *tools = xcalloc(batch->runs.count, sizeof *tools);
    for (size_t i = 0; i < batch->runs.count; i++) {
        struct tool_run *run = &batch->runs.items[i];
        if (activity)
            show_command(run);
        vec_push(&run->arguments, NULL);
        tools[i].arguments = run->arguments.items;
        tools[i].input = buffer_span(&run->input);
    }

    struct running_batch running = {batch, tools, 0, activity, finished, context};
    host_run_tools(tools, batch->runs.count, finish_run, &running);

    free(tools);
    vec_for_each (struct tool_run, run, &batch->runs) {
        vec_deinit(&run->arguments);
        buffer_deinit(&run->input);
    }
    vec_deinit(&batch->runs);
    arena_deinit(&batch->text);
}

bool tool_succeeded(const struct host_tool *result)
{
    return !result->start_error && result->status == 0;
}

char *tool_describe_failure(const struct host_tool *result)
{
    const char *program = result->arguments[0];
    if (result->start_error)
        return xformat("%s cannot be started: %s", program, strerror(result->start_error));

    struct span errors = buffer_span(&result->errors), line;
    while (text_take_line(&errors, &line)) {
        if (text_take_prefix(&line, program))
            text_take_prefix(&line, ":");
        text_take_blanks(&line);
        if (line.size)
            return xformat("%s says \"%.*s\"", program, (int)MIN(line.size, LONGEST_COMPLAINT),
                           (const char *)line.data);
    }
    if (result->status < 0)
        return xformat("%s was killed", program);
    if (result->status == 0)
        return xformat("%s printed nothing of use", program);
    return xformat("%s ended with status %d", program, result->status);
}
