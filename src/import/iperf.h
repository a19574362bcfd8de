/* Reads the text of iperf 2 and iperf3, which share their rows, and iperf 2's CSV. */
#ifndef NETPROOF_IMPORT_IPERF_H
#define NETPROOF_IMPORT_IPERF_H

#include "import/command_line.h"
#include "import/iperf_run.h"

/* Starts zeroed but for `run.paste`. */
struct iperf_reader {
    struct iperf_run run;
    double listening_port;
    bool commanded;     /* the setup is that of a command whose banner is still to come */
    bool announced;     /* a client's banner awaits its rows */
    bool server_report; /* the next row is the receiver's */
};

/* Returns whether it moved `*at` past something that iperf prints. */
bool iperf_read(struct iperf_reader *reader, const char **at);
void iperf_finish(struct iperf_reader *reader);

#endif
