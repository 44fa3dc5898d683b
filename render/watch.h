/* What `gpuerg watch` shows. */
#ifndef RENDER_WATCH_H
#define RENDER_WATCH_H

#include "render/format.h"
#include "render/watch_frame.h"

/* Lines for a pipe or a file. */
void render_watch_header(FILE *stream, output_format format);
void render_watch_lines(FILE *stream, output_format format, const watch_frame *frame);

/* The devices of the live view. */
void render_watch_screen(FILE *stream, const watch_frame *frame, int columns);

/* Unless `told` is NULL, only those that it lacks, which it then has. */
void render_watch_warnings(FILE *stream, const watch_frame *frame, warning_list *told);

#endif
