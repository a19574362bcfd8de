/* Signals that ask for an orderly end. Each arrival breaks one wait in net/io.h. */
#ifndef NETPROOF_NET_INTERRUPT_H
#define NETPROOF_NET_INTERRUPT_H

#include <stdbool.h>

/* Makes this signal an interrupt. A forked child must call it again. */
void interrupt_on(int signal_number);
/* Whether one has arrived, ever. */
bool interrupted(void);
/* Readable while an arrival has not been taken; -1 before interrupt_on. */
int interrupt_fd(void);
/* Returns whether there was an arrival to take. */
bool interrupt_take(void);

#endif
