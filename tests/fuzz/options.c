/* What a user types or a launcher sets. The first line goes to every parser of an option's value,
 * lines of NAME=VALUE are a job's environment, and the whole is a file of tuning options. */
#include "fuzz/command.h"
#include "fuzz/fuzz.h"
#include "fuzz/scratch.h"

#include "bench/kernel_argument.h"
#include "common/arena.h"
#include "common/json.h"
#include "common/text.h"
#include "job/rank.h"
#include "serve/address.h"
#include "tune/request.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void check_units(const char *text) {
    static const cli_parser parsers[] = {cli_parse_number, cli_parse_positive, cli_parse_duration,
                                         cli_parse_fraction};
    char written[32];
    for (size_t i = 0; i < COUNT_OF(parsers); i++) {
        double first, second;
        if (parsers[i](text, &first))
            continue;
        snprintf(written, sizeof written, "%.17g", first);
        EXPECT(isfinite(first) && first >= 0 && !parsers[i](written, &second) && first == second);
    }
    int64_t size, again;
    int whole;
    if (!cli_parse_size(text, &size)) {
        snprintf(written, sizeof written, "%" PRId64, size);
        EXPECT(!cli_parse_size(written, &again) && again == size);
    }
    EXPECT(cli_parse_int(text, &whole) || whole == size);
}

static void check_kernel_argument(const char *text) {
    enum { COUNT = 4 };
    cli_kernel_argument argument;
    if (cli_parse_kernel_argument(text, &argument))
        return;
    EXPECT(argument.count > 0 && argument.count <= PTRDIFF_MAX / argument.element_bytes);
    char *contents = NULL;
    EXPECT(argument.fill != CLI_FILL_STRUCT || !cli_argument_contents(&argument, 0, &contents));
    free(contents);
    if (argument.fill != CLI_FILL_RANDOM)
        return;
    uint64_t state = 1;
    char *elements = xalloc(COUNT * argument.element_bytes);
    cli_random_elements(&argument, &state, elements, COUNT);
    if (argument.number_kind == CLI_UNSIGNED && argument.element_bytes == 1)
        EXPECT(argument.random_limit == 0 || (uint8_t)elements[0] < argument.random_limit);
    free(elements);
}

static void check_address(const char *text) {
    cli_address first = {.host = "localhost"}, second = {0};
    if (cli_parse_address(text, &first))
        return;
    char *written = cli_address_text(&first);
    EXPECT(!cli_parse_address(written, &second));
    EXPECT(first.port == second.port && strcmp(first.host, second.host) == 0);
    free(written);
}

static size_t count_slashes(const char *text) {
    size_t count = 0;
    for (; *text; text++)
        count += *text == '/';
    return count;
}

/* argv holds the pattern of --record, and then the environment. */
static int start_rank(int argc, char **argv) {
    char **real_environment = environ;
    const char *record = argv[0];
    cli_rank rank = {0};
    environ = argv + 1;
    int status = cli_rank_start(&rank, &(cli_arguments){0}, &record);
    environ = real_environment;
    int64_t number = rank.place.rank;
    EXPECT(number == -1 || number < rank.place.rank_count);
    EXPECT(status != CLI_EXIT_OK || count_slashes(record) == count_slashes(argv[0]));
    return status;
}

static int read_request(int argc, char **argv) {
    return cli_tune_request_read(argc, argv, &(cli_tune_request){0});
}

static void check_tuning_options(const char *text, size_t size) {
    char *word = text_format("@%s", fuzz_write_file("options", text, size).text);
    /* Two kernels are refused before anything looks at the paths that the file may name. */
    fuzz_call(read_request, (const char *[]){"tune", "a.cu", "b.cu", word, NULL});
    free(word);
}

void fuzz_options(char *data, size_t size) {
    enum { MOST_LINES = 10 };
    /* That device's name would start the drivers. */
    if (data[0] == '-' && !strstr(data, "efficient"))
        check_tuning_options(data, size);
    const char *lines[MOST_LINES + 1] = {0};
    for (size_t i = 0; i < MOST_LINES; i++)
        lines[i] = fuzz_next_line(&data);
    check_units(lines[0]);
    check_kernel_argument(lines[0]);
    check_address(lines[0]);
    /* getenv() reads two bytes of each entry. */
    for (size_t i = 2; i < MOST_LINES; i++)
        lines[i] = *lines[i] ? lines[i] : "A=";
    if (strchr(lines[1], '='))
        fuzz_call(start_rank, lines);
    arena_release();
}
