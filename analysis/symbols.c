#include "analysis/symbols.h"

#include "analysis/source_lines.h"
#include "common/arena.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    const char *path;
    Dwfl *session;
    Dwfl_Module *module; /* NULL if it cannot be read */
    double built;        /* in Unix time, rounded up */
} binary;

static int compare_binaries(const void *a, const void *b) {
    return strcmp(((const binary *)a)->path, ((const binary *)b)->path);
}

/* libdw's own search would ask the servers in DEBUGINFOD_URLS while the run waits. */
static int find_no_separate_file(Dwfl_Module *module, void **user, const char *name,
                                 Dwarf_Addr base, const char *file, const char *link, GElf_Word crc,
                                 char **found) {
    (void)module, (void)user, (void)name, (void)base;
    (void)file, (void)link, (void)crc, (void)found;
    return -1;
}

static const binary *binary_at(symbol_files *symbols, const char *path) {
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_no_separate_file};
    binary **found = tfind(&(binary){.path = path}, &symbols->binaries, compare_binaries);
    if (found)
        return *found;
    binary *added = xalloc(sizeof *added);
    added->path = intern(path);
    struct stat status;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode))
        added->session = dwfl_begin(&callbacks);
    if (added->session) {
        added->built = (double)status.st_mtime + 1;
        added->module = dwfl_report_elf(added->session, "", path, -1, 0, true);
        dwfl_report_end(added->session, NULL, NULL);
    }
    if (!tsearch(added, &symbols->binaries, compare_binaries))
        out_of_memory();
    return added;
}

static void close_binary(void *item) {
    dwfl_end(((binary *)item)->session);
    free(item);
}

void symbols_free(symbol_files *symbols) {
    tdestroy(symbols->binaries, close_binary);
}

static Dwarf_Word number_of(Dwarf_Die *entry, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr(entry, name, &attribute), &number) == 0 ? number : 0;
}

static void print_frame(FILE *stream, const char *function, const char *folder, const char *file,
                        Dwarf_Word line) {
    bool is_relative = folder && *file != '/';
    fprintf(stream, "%s\t%s%s%s\t%d", function ? function : "", is_relative ? folder : "",
            is_relative ? "/" : "", file, (int)line);
}

/* Clang writes no table of address ranges, so the units are asked one by one. */
static Dwarf_Die *unit_at(Dwfl_Module *module, Dwarf_Addr address, Dwarf_Addr *bias) {
    Dwarf_Die *unit = dwfl_module_addrdie(module, address, bias);
    if (unit && dwarf_haspc(unit, address - *bias) > 0)
        return unit;
    for (unit = NULL; (unit = dwfl_module_nextcu(module, unit, bias));)
        if (dwarf_haspc(unit, address - *bias) > 0)
            break;
    return unit;
}

/* One address has a frame for each function that was inlined there. Returns whether it has a line.
 */
static bool print_frames(FILE *stream, Dwfl_Module *module, const char *path, Dwarf_Addr address) {
    const char *function = module ? dwfl_module_addrname(module, address) : NULL;
    Dwarf_Addr bias = 0;
    Dwarf_Die *unit = module ? unit_at(module, address, &bias) : NULL;
    Dwarf_Line *line = unit ? dwarf_getsrc_die(unit, address - bias) : NULL;
    const char *file = line ? dwarf_linesrc(line, NULL, NULL) : NULL;
    Dwarf_Files *files;
    int number;
    if (!file || dwarf_lineno(line, &number) != 0 || dwarf_getsrcfiles(unit, &files, NULL) != 0) {
        print_frame(stream, function, NULL, path, 0);
        return false;
    }
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    Dwarf_Die *innermost = NULL, *scopes = NULL;
    int count = dwarf_getscopes(unit, address - bias, &innermost) > 0
                    ? dwarf_getscopes_die(innermost, &scopes)
                    : 0;
    for (int i = count - 1; i >= 0; i--) {
        if (dwarf_tag(&scopes[i]) != DW_TAG_inlined_subroutine)
            continue;
        const char *caller =
            dwarf_filesrc(files, number_of(&scopes[i], DW_AT_call_file), NULL, NULL);
        print_frame(stream, function, caller ? folder : NULL, caller ? caller : path,
                    caller ? number_of(&scopes[i], DW_AT_call_line) : 0);
        fputc('\n', stream);
        function = dwarf_diename(&scopes[i]);
    }
    print_frame(stream, function, folder, file, (Dwarf_Word)number);
    free(innermost);
    free(scopes);
    return true;
}

char *symbols_resolve(symbol_files *symbols, const char *stack, double unix_seconds) {
    text_buffer resolved;
    text_buffer_open(&resolved);
    char *copy = text_format("%s", stack);
    for (char *rest = copy; rest;) {
        char *frame = strsep(&rest, "\n"), *address = strrchr(frame, '\t');
        if (*frame == '\t' && (strstr(frame, "/libcuda.so") || strstr(frame, "/libcupti")))
            break; /* the rest is the driver's and the tracer's */
        if (frame != copy)
            fputc('\n', resolved.stream);
        if (*frame == '\t' && address > frame && strncmp(address, "\t0x", 3) == 0) {
            *address++ = '\0';
            const binary *file = binary_at(symbols, frame + 1);
            /* A source that is newer than its binary may have other lines. */
            if (print_frames(resolved.stream, file->module, frame + 1, strtoull(address, NULL, 16)))
                unix_seconds = fmin(unix_seconds, file->built);
        } else {
            fputs(frame, resolved.stream);
        }
    }
    free(copy);
    char *whole = stack_add_source_lines(text_buffer_close(&resolved), unix_seconds);
    free(resolved.text);
    return whole;
}
