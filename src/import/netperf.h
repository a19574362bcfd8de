/* Reads netperf's banners, classic tables and interim lines. */
#ifndef NETPROOF_IMPORT_NETPERF_H
#define NETPROOF_IMPORT_NETPERF_H

#include "import/command_line.h"
#include "import/selectors.h"

enum table_layout { LAYOUT_UNKNOWN, LAYOUT_STREAM, LAYOUT_RR, LAYOUT_UDP };

/* Starts zeroed but for `paste`. */
struct netperf_reader {
    struct paste *paste;
    struct command_line command;
    struct parsed_test
        setup; /* what the command and the banner say; holds for every row below them */
    struct parsed_test parsed;
    struct selected_values selection;
    enum table_layout layout;
    struct phrase unit; /* from the table's heading */
    bool announced;     /* a banner or a heading awaits its result */
    bool has_row;
    double asked_width;
    const char *banner_end;
};

/* Returns whether it moved `*at` past something that netperf prints. */
bool netperf_read(struct netperf_reader *reader, const char **at);
void netperf_finish(struct netperf_reader *reader);

#endif
