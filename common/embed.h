/* Files of the source tree as one text, which the assembler puts into the program. */
#ifndef COMMON_EMBED_H
#define COMMON_EMBED_H

#define EMBEDDED_FILE(path) ".incbin \"" path "\"\n"
#define EMBED(symbol, files)                                                                       \
    __asm__(".pushsection .rodata\n.global " #symbol "\n.hidden " #symbol "\n" #symbol ":\n" files \
            ".byte 0\n.popsection");                                                               \
    extern const char(symbol)[]

#endif
