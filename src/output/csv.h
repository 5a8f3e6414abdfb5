#ifndef OUTPUT_CSV_H
#define OUTPUT_CSV_H

#include <stdio.h>

#include "base/base.h"

/* Writes a cell, empty for NULL, and the comma or line end after it. */
void csv_cell(FILE *out, const char *text, bool is_number, bool is_last);

#endif
