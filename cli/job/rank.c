#include "job/rank.h"

#include "common/arena.h"
#include "common/text.h"
#include "job/environment.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PATTERN_LETTERS "jsrhp"

cli_option cli_all_ranks_option(cli_rank *rank) {
    return (cli_option){.name = "all-ranks",
                        .help = "in a job, report on every rank, not only on rank 0",
                        .parse = cli_parse_flag,
                        .target = &rank->reports_on_all_ranks};
}

/* A value never adds a folder to the path. */
static void print_name(FILE *stream, const char *name) {
    /* Flux writes its ids with either. */
    bool is_flux_id = strncmp(name, "ƒ", strlen("ƒ")) == 0;
    fputs(is_flux_id ? "f" : *name ? "" : "none", stream);
    for (const char *c = name + (is_flux_id ? strlen("ƒ") : 0); *c; c++)
        fputc(isalnum((unsigned char)*c) || strchr("._-", *c) ? *c : '_', stream);
}

static void print_field(FILE *stream, char letter, const run_metadata *place) {
    int64_t rank = place->rank;
    char host[HOST_NAME_MAX + 1] = "";
    switch (letter) {
    case 'j': print_name(stream, place->job); break;
    case 's': print_name(stream, place->step); break;
    case 'r': fprintf(stream, "%" PRId64, rank < 0 ? 0 : rank); break;
    case 'p': fprintf(stream, "%ld", (long)getpid()); break;
    default: gethostname(host, sizeof host - 1); print_name(stream, host);
    }
}

/* Points *path at its expansion. */
static int expand(const run_metadata *place, const char **path, bool *is_per_rank) {
    text_buffer buffer;
    text_buffer_open(&buffer);
    FILE *stream = buffer.stream;
    int status = CLI_EXIT_OK;
    for (const char *c = *path; *c && status == CLI_EXIT_OK; c++) {
        if (*c != '%' || !isalpha((unsigned char)c[1])) {
            fputc(*c, stream);
            c += *c == '%' && c[1] == '%';
        } else if (strchr(PATTERN_LETTERS, *++c)) {
            print_field(stream, *c, place);
            *is_per_rank |= *c == 'r' || *c == 'p';
        } else {
            status =
                cli_usage_error("'%s' has the unknown pattern %%%c; there are %%j (job), %%s "
                                "(step), %%r (rank), %%h (host), %%p (process) and %%%% (a %%)",
                                *path, *c);
        }
    }
    *path = intern_own(text_buffer_close(&buffer));
    return status;
}

int cli_rank_start(cli_rank *rank, cli_arguments *arguments, const char **record) {
    rank->place = metadata_create();
    cli_read_place(&rank->place);
    bool has_own_record = false, has_own_output = false;
    int status = *record ? expand(&rank->place, record, &has_own_record) : CLI_EXIT_OK;
    rank->record = *record;
    if (status == CLI_EXIT_OK && arguments->output)
        status = expand(&rank->place, &arguments->output, &has_own_output);
    rank->is_quiet = rank->place.rank > 0 && !has_own_output && !rank->reports_on_all_ranks;
    /* The file is rank 0's, and its folder need not exist on this host. */
    if (rank->is_quiet)
        arguments->output = NULL;
    return status;
}

int cli_rank_explain_clash(const cli_rank *rank) {
    if (rank->place.rank >= 0 && rank->record && access(rank->record, F_OK) == 0)
        cli_note("each rank of each step needs a file of its own, as in --record "
                 "'job-%%j-%%s-%%r.db'");
    return CLI_EXIT_WRAPPER_FAILURE;
}

void cli_rank_tell_of_budget(const cli_rank *rank, const run_metadata *metadata) {
    int64_t number = rank->place.rank;
    if (number > 0 && warnings_find(metadata->warnings, "budget_reached"))
        cli_note("rank %" PRId64 " reached its budget, and its program was ended", number);
}
