/* The two programs of netperf, with their own command lines and exit codes. */
#ifndef NETPROOF_CMD_NETPERF_PROGRAMS_H
#define NETPROOF_CMD_NETPERF_PROGRAMS_H

int netperf_main(int argc, char **argv);
int netserver_main(int argc, char **argv);

#endif
