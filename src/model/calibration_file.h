/* A calibration as text. Pure functions, the same in any locale. */
#ifndef ERGI_MODEL_CALIBRATION_FILE_H
#define ERGI_MODEL_CALIBRATION_FILE_H

#include <gpuerg/calibration.h>

/* Holds any text that is written here. */
enum { ERGI_CALIBRATION_TEXT_SIZE = 4096 };

typedef struct {
    char key[ERG_NAME_SIZE]; /* names the device and its driver */
    erg_calibration figures;
} ergi_calibration_file;

erg_calibration ergi_unknown_calibration(void);

/* Takes any bytes. ERG_ERROR_UNSUPPORTED for a later version, ERG_ERROR_IO for damage. */
erg_status ergi_calibration_parse(const char *text, size_t bytes, ergi_calibration_file *file);

/* A figure that the parser would refuse is written as unknown. */
erg_status ergi_calibration_format(const ergi_calibration_file *file,
                                   char text[ERGI_CALIBRATION_TEXT_SIZE]);

#endif
