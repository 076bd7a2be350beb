#include "batch.h"

#include <errno.h>
#include <string.h>

#include "io/input.h"
#include "io/output.h"
#include "report/listing.h"

bool journal_open(struct journal *journal, const struct options *options, struct progress *progress,
                  struct failure *failure)
{
    *journal = (struct journal){options, progress, .start = seconds_now()};
    if (!options->report || options->dry_run)
        return true;
    journal->report = output_open_directly(options->report);
    return journal->report || fail_errno(failure, options->report, "write", errno);
}

static void add_string(struct buffered_writer *line, const char *before, const char *text)
{
    buffered_print(line, "%s\"", before);
    buffered_add_escaped(line, ESCAPE_JSON, text);
    buffered_print(line, "\"");
}

/* A message about another file, such as the mask or the output, names it. */
static void add_message(struct buffered_writer *line, const char *before, const struct entry *entry,
                        const char *file, const char *message)
{
    buffered_print(line, "%s\"", before);
    if (file && strcmp(file, input_name(entry->input)) != 0) {
        buffered_add_escaped(line, ESCAPE_JSON, file);
        buffered_print(line, ": ");
    }
    buffered_add_escaped(line, ESCAPE_JSON, message);
    buffered_print(line, "\"");
}

static void write_report(struct journal *journal, const struct entry *entry)
{
    static const char *const words[OUTCOMES] = {[OUTCOME_DONE] = "done",
                                                [OUTCOME_SKIPPED] = "skipped",
                                                [OUTCOME_IGNORED] = "ignored",
                                                [OUTCOME_FAILED] = "failed"};
    const struct failure *failure = entry->failure;
    struct buffered_writer line;
    buffered_start_on(&line, journal->report);
    add_string(&line, "{\"file\": ", entry->input);
    add_string(&line, ", \"status\": ", words[entry->outcome]);
    if (entry->output)
        add_string(&line, ", \"output\": ", entry->output);
    if (failure->cause)
        add_message(&line, ", \"error\": ", entry, failure->file, explain(failure).text);
    bool has_warnings = false;
    for (unsigned i = 0; !failure->cause && i < failure->warning_count; i++) {
        const struct warning *warning = &failure->warnings[i];
        if (!warning->is_note)
            add_message(&line, has_warnings ? ", " : ", \"warnings\": [", entry, warning->file,
                        warning->message);
        has_warnings |= !warning->is_note;
    }
    buffered_print(&line, has_warnings ? "]}\n" : "}\n");
    buffered_flush(&line);
    if ((fflush(journal->report) != 0 || line.failed) && !journal->report_error)
        journal->report_error = errno;
}

static void print_dry_run(const struct entry *entry)
{
    static const char *const words[OUTCOMES] = {
        [OUTCOME_SKIPPED] = "skip   ", [OUTCOME_IGNORED] = "ignore "};
    if (entry->outcome == OUTCOME_FAILED)
        return;
    fputs(words[entry->outcome] ? words[entry->outcome]
          : entry->output       ? "write  "
                                : "read   ",
          stdout);
    print_escaped(stdout, ESCAPE_TERMINAL, entry->input);
    if (entry->output) {
        fputs(" -> ", stdout);
        print_escaped(stdout, ESCAPE_TERMINAL, entry->output);
    }
    fputc('\n', stdout);
}

static void print_messages(const struct journal *journal, const struct entry *entry)
{
    const struct failure *failure = entry->failure;
    const char *input = input_name(entry->input);
    bool names_it = failure->file && (strcmp(failure->file, input) == 0 ||
                                      (entry->output && strcmp(failure->file, entry->output) == 0));
    if (!failure->cause)
        report_warnings(failure, journal->options->quiet);
    else if (names_it || !entry->is_one_of_many)
        report(failure->file, "%s", explain(failure).text);
    else
        report(input, "%s%s%s", failure->file ? failure->file : "", failure->file ? ": " : "",
               explain(failure).text);
}

void journal_record(struct journal *journal, const struct entry *entry)
{
    const struct failure *failure = entry->failure;
    journal->totals[entry->outcome]++;
    journal->cause = failure->cause ? failure->cause : journal->cause;
    if (journal->options->dry_run)
        print_dry_run(entry);
    bool prints = failure->cause || failure->warning_count > 0 || journal->report == stdout;
    if (prints) {
        progress_pause(journal->progress);
        print_messages(journal, entry);
    }
    if (journal->report)
        write_report(journal, entry);
    if (prints)
        progress_resume(journal->progress);
}

void journal_note_stop(struct journal *journal, const char *input, const struct failure *failure)
{
    if (journal->report)
        write_report(journal,
                     &(struct entry){input, .outcome = OUTCOME_FAILED, .failure = failure});
}

void journal_summarize(const struct journal *journal)
{
    static const char *const words[OUTCOMES] = {"to do", "done", "skipped", "passed over",
                                                "failed"};
    enum outcome first = journal->options->dry_run ? OUTCOME_PENDING : OUTCOME_DONE;
    char text[256];
    int length = snprintf(text, sizeof text, "%s %s %s", count_as_text(journal->totals[first]).text,
                          journal->totals[first] == 1 ? "file" : "files", words[first]);
    for (enum outcome outcome = OUTCOME_SKIPPED; outcome < OUTCOMES; outcome++) {
        if (journal->totals[outcome] > 0)
            length += snprintf(text + length, sizeof text - (size_t)length, ", %s %s",
                               count_as_text(journal->totals[outcome]).text, words[outcome]);
    }
    fflush(stdout);
    if (journal->options->dry_run)
        report(NULL, "%s", text);
    else
        report(NULL, "%s, in %s", text, duration_as_text(seconds_now() - journal->start).text);
}

void journal_close(struct journal *journal, struct failure *failure)
{
    if (journal->report && journal->report != stdout && fclose(journal->report) != 0 &&
        !journal->report_error)
        journal->report_error = errno;
    journal->report = NULL;
    if (journal->report_error)
        fail_errno(failure, output_name(journal->options->report), "write", journal->report_error);
}
