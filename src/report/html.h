/* What the parts of the HTML page share. */
#ifndef NETPROOF_REPORT_HTML_H
#define NETPROOF_REPORT_HTML_H

#include <stdio.h>

/* Writes `text`, made safe for an element or a quoted attribute, between two pieces of markup. */
void html_put(FILE *out, const char *before, const char *text, const char *after);
/* An entry of a legend; nothing if it has no name. */
void html_put_key(FILE *out, const char *class, const char *name);
void html_write_style(FILE *out);

#endif
