/* Calibrations and rankings as text and CSV. */
#ifndef RENDER_CALIBRATION_TEXT_H
#define RENDER_CALIBRATION_TEXT_H

#include "render/format.h"

extern const json_views calibration_views;

#endif
