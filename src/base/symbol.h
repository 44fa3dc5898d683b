/* C++ names and their symbols, in the Itanium ABI. */
#ifndef ERGI_BASE_SYMBOL_H
#define ERGI_BASE_SYMBOL_H

#include <gpuerg/core.h>

enum { ERGI_FULL_NAME_SIZE = 4096 };

/* "blas::scale" for "_ZN4blas5scaleIfEEvPT_"; any other symbol as it is. From malloc(). */
char *ergi_plain_name(const char *symbol);

/* "blas::scale<float>". False for a symbol that is not mangled, and for template arguments other
 * than numbers, named types, and pointers to those. */
bool ergi_full_name(const char *symbol, char name[ERGI_FULL_NAME_SIZE]);

/* The types of a kernel's parameters, such as "float const*", each followed by a line break. The
 * list ends before one that cannot be read. */
void ergi_parameter_list(const char *symbol, char list[ERGI_FULL_NAME_SIZE]);

/* From worse to better. */
typedef enum {
    ERGI_MATCH_NONE,
    ERGI_MATCH_UNQUALIFIED, /* outer namespaces are left out */
    ERGI_MATCH_NAME,        /* with or without its template arguments */
    ERGI_MATCH_SYMBOL,
} ergi_name_match;

/* How well what a user typed names the symbol. `notes` are those of its image (image_notes.h). */
ergi_name_match ergi_match_name(const char *symbol, const char *typed, const char *notes);

#endif
