/* What the parts of the HTML page share. */
#ifndef NETPROOF_REPORT_HTML_H
#define NETPROOF_REPORT_HTML_H

#include <stdio.h>

/* Writes `text`, made safe for an element or a quoted attribute, between two pieces of markup. */
void html_put(FILE *out, const char *before, const char *text, const char *after);
void html_write_style(FILE *out);

#endif
