/* Numbers with either decimal mark, and with or without their thousands grouped. */
#ifndef STORE_CARBON_NUMBERS_H
#define STORE_CARBON_NUMBERS_H

#include <stdbool.h>

/* Empty, or a word for that such as "N/A", or a spreadsheet's error such as "#DIV/0!". */
bool cli_is_missing_number(const char *text);

/* NaN unless it is a number from 0 with that decimal mark, '.' or ','. */
double cli_parse_decimal(const char *text, char mark);

#endif
