/* What only the compiler knew, in lines after a cubin or PTX, where the driver passes over them.
 * They go with the image into the cache and to other processes:
 *
 *     //gpuerg kernel _Z4gemmIfLi128EEvPT_ gemm<float, TILE>
 *     //gpuerg file 6c62272e07bb0142 /usr/include/math.h
 */
#ifndef ERGI_BASE_IMAGE_NOTES_H
#define ERGI_BASE_IMAGE_NOTES_H

#include <gpuerg/core.h>

#include <stdio.h>
#include <time.h>

/* Each adds to a stream that starts with the image. */
void ergi_note_kernel(FILE *image, const char *symbol, const char *name);
/* A file that was read by a compiler which started at that time of CLOCK_REALTIME_COARSE. */
void ergi_note_file(FILE *image, const char *path, struct timespec started);

/* The image's notes, which may be "". From malloc(); NULL when memory runs out. */
char *ergi_notes_copy(const void *image, size_t bytes);

bool ergi_notes_have_kernel(const char *notes, const char *symbol, const char *name);
bool ergi_noted_files_are_unchanged(const void *image, size_t bytes);
/* The image's size up to its notes of files, which come last. */
size_t ergi_size_without_noted_files(const void *image, size_t bytes);

#endif
