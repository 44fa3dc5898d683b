#include "compute/cuda/compiler.h"

#include "compute/cuda/image.h"

#include <stdlib.h>

const char *ergi_option_value(const erg_program_source *source, size_t *index, const char *name) {
    if (!ergi_starts_with(source->options[*index], name))
        return NULL;
    const char *value = source->options[*index] + strlen(name);
    if (!*value)
        return *index + 1 < source->option_count ? source->options[++*index] : NULL;
    size_t gap = strspn(value, "= ");
    bool is_one_letter = strlen(name) == 2;
    return gap || is_one_letter ? value + gap : NULL;
}

const char *ergi_architecture_option(const erg_program_source *source, size_t *index) {
    const char *value = ergi_option_value(source, index, "-arch");
    return value ? value : ergi_option_value(source, index, "--gpu-architecture");
}

erg_status ergi_output_open(ergi_output *output) {
    *output = (ergi_output){0};
    output->stream = open_memstream(&output->data, &output->size);
    return output->stream ? ERG_OK : ERGI_OUT_OF_MEMORY();
}

erg_status ergi_output_open_image(ergi_output *output, const char *image, size_t bytes) {
    ERGI_TRY(ergi_output_open(output));
    bool is_text = ergi_image_kind_of(image, bytes) == ERGI_IMAGE_TEXT;
    fwrite(image, 1, is_text ? strnlen(image, bytes) : bytes, output->stream);
    return ERG_OK;
}

erg_status ergi_output_close(ergi_output *output, erg_status status, ergi_binary *binary) {
    bool is_cut = ferror(output->stream);
    if ((fclose(output->stream) != 0 || is_cut || !output->data) && status == ERG_OK)
        status = ERGI_OUT_OF_MEMORY();
    if (status == ERG_OK)
        *binary = (ergi_binary){output->data, output->size};
    else
        free(output->data);
    return status;
}
