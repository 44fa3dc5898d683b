/* The text that compilers write: the output of `ptxas -v`, PTX, and the names of kernels. */
#include "fuzz/fuzz.h"
#include "fuzz/images.h"

#include "analysis/names.h"
#include "base/symbol.h"
#include "common/text.h"

#include <stdlib.h>
#include <string.h>

static void check_names(const char *symbol) {
    char *plain = ergi_plain_name(symbol);
    EXPECT(plain && !*plain == !*symbol);
    EXPECT(strstr(symbol, "_Z") || strcmp(plain, symbol) == 0);
    free(plain);
    char full[ERGI_FULL_NAME_SIZE];
    EXPECT(!ergi_full_name(symbol, full) || (*full && strlen(full) < sizeof full));
    ergi_match_name(symbol, "k<float, 1u>", symbol);

    char *shortened = name_shorten(symbol);
    EXPECT(strlen(shortened) <= strlen(symbol) && !*shortened == !*symbol);
    free(shortened);
    free(name_of_symbol(symbol));

    char *harmless = text_harmless(symbol), *again = text_harmless(harmless);
    EXPECT(strcmp(harmless, again) == 0 && text_width(harmless) <= strlen(harmless));
    free(again);
    free(harmless);
}

void fuzz_compiler_text(char *data, size_t size) {
    fuzz_check_listing(data, size);
    fuzz_check_image(data, size);
    check_names(fuzz_next_line(&data));
}
