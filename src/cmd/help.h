/* --help, drawn from the tables of commands and options. */
#ifndef NETPROOF_CMD_HELP_H
#define NETPROOF_CMD_HELP_H

#include <stdio.h>

#include "cmd/command.h"

void help_overview(FILE *out);
void help_command(FILE *out, const struct command *command);

#endif
