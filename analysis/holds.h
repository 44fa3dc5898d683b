/* A board draws more while its hardware counters are held. This finds how much. */
#ifndef ANALYSIS_HOLDS_H
#define ANALYSIS_HOLDS_H

#include "store/contents.h"

/* Gives each device of the summary its `holds`. */
void holds_find(recording_reader *reader, run_summary *summary);

#endif
